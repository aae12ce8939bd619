"""Compiles the hot loops. Without a compiler the build goes on, and they run as plain Python."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py


class WithStartup(build_py):
    """Python reads a .pth file only beside the packages. An editable install skips `build_lib`."""

    def run(self) -> None:
        super().run()
        installed = self.get_finalized_command("install").install_lib
        folder = installed if self.editable_mode else self.build_lib
        self.copy_file("allennlp_budget_startup.pth", folder)
        if not self.editable_mode:  # Not through the link, which some checkouts make a plain file.
            self.copy_tree(
                "training_configs", str(Path(folder, "allennlp_budget/training_configs"))
            )


KERNEL = Path("allennlp_budget/core/tables")
sources = [
    file
    for file in sorted(Path("allennlp_budget").rglob("*.py"))
    if "\nimport cython\n" in file.read_text(encoding="utf-8")
]
# A fused multiply and add would round otherwise than plain Python does. Without traps, a loop
# that clamps floats can be vectorised, and gives the same values.
flags = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math"]
extensions = cythonize(
    [
        Extension(
            ".".join(file.with_suffix("").parts),
            [str(file)],
            include_dirs=[str(KERNEL)],
            depends=[str(header) for header in KERNEL.glob("*.h")],
            extra_compile_args=flags,
        )
        for file in sources
    ],
    build_dir="build/cython",
    compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
)
for extension in extensions:
    extension.optional = True

setup(ext_modules=extensions, cmdclass={"build_py": WithStartup})
