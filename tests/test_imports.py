import subprocess
import sys

LIGHT = """
import importlib, pkgutil, sys
for name in "text selection files evaluation runtime serving commands fitting".split():
    package = importlib.import_module("allennlp_budget." + name)
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_light_packages_need_no_torch_and_no_allennlp():
    run = subprocess.run([sys.executable, "-c", LIGHT], capture_output=True, text=True, check=True)
    modules = set(run.stdout.split())
    assert "allennlp_budget.selection.cut" in modules
    assert not modules & {"torch", "allennlp", "starlette", "uvicorn", "ray", "tokenizers"}


def test_inspect_imports_nothing_that_is_slow(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\ngood film,pos\n")
    code = (
        "import sys; from allennlp_budget.commands.main import main; "
        f"main(['inspect', {str(tmp_path / 'a.csv')!r}]); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "1 rows" in run.stdout
    assert not set(run.stdout.split()) & {"torch", "allennlp", "sklearn", "numpy", "nltk"}
