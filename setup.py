"""Compiles the hot loops. Without a compiler the build goes on, and they run as plain Python."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# It is setuptools' own copy, now that setuptools has been imported.
from distutils.command.install_data import install_data  # isort: skip


class BesideThePackages(install_data):
    """Python reads a .pth file only there. This holds for a wheel and for an editable install."""

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_lib", "install_dir"))
        super().finalize_options()


sources = [
    file
    for file in sorted(Path("allennlp_budget").rglob("*.py"))
    if "\nimport cython\n" in file.read_text(encoding="utf-8")
]
# A fused multiply and add would round otherwise than plain Python does.
flags = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]
extensions = cythonize(
    [
        Extension(".".join(file.with_suffix("").parts), [str(file)], extra_compile_args=flags)
        for file in sources
    ],
    build_dir="build/cython",
    compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
)
for extension in extensions:
    extension.optional = True

setup(
    ext_modules=extensions,
    data_files=[("", ["allennlp_budget_startup.pth"])],
    cmdclass={"install_data": BesideThePackages},
)
