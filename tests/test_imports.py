import subprocess
import sys

LIGHT = """
import importlib, pkgutil, sys
for name in "text", "selection", "files", "evaluation":
    package = importlib.import_module("allennlp_budget." + name)
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_light_packages_need_no_torch_and_no_allennlp():
    run = subprocess.run([sys.executable, "-c", LIGHT], capture_output=True, text=True, check=True)
    modules = set(run.stdout.split())
    assert "allennlp_budget.selection.cut" in modules
    assert not modules & {"torch", "allennlp"}
