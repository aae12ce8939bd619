import re
import subprocess
import sys

from tests.manual import ROOT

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
    assert "allennlp_budget.core.cut" in modules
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


def test_imports_point_the_way_that_the_manual_says():
    table = (ROOT / "docs/how-it-works.md").read_text(encoding="utf-8").partition("| Package")[2]
    order = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)))
    against = set()
    for file in (ROOT / "allennlp_budget").glob("*/*.py"):
        named = re.findall(r"from allennlp_budget\.(\w+)[. ]", file.read_text(encoding="utf-8"))
        later = set(named) & set(order[order.index(file.parent.name) + 1 :])
        against |= {(f"{file.parent.name}/{file.stem}", each) for each in later}
    assert against == {
        ("runtime/opening", "predictors"),
        ("selectors/joint_objective", "models"),
        ("selectors/stage", "models"),
    }
