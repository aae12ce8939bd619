import sys

import pytest

from allennlp_budget import extras
from tests.manual import ROOT


@pytest.mark.parametrize(
    ("version", "missing", "ending"),
    [
        ((3, 12), {"allennlp"}, f"need AllenNLP; run: {extras.ALLENNLP_LINE}"),
        ((3, 11), {"allennlp", "torch"}, f"'.[train]'; then run: {extras.ALLENNLP_LINE}"),
        ((3, 10), {"allennlp"}, "pip install '.[train]'"),
    ],
)
def test_a_forgotten_install_prints_its_line(run, monkeypatch, version, missing, ending):
    monkeypatch.setattr(extras, "find_spec", lambda name: name not in missing)
    with monkeypatch.context() as patch:
        patch.setattr(extras, "sys", type(sys)("sys"))
        extras.sys.version_info = version
        run("train", "a.csv", "-o", "run", "--config", "cnn_dag", status=1)
    assert run.errors.endswith(ending + "\n")
    assert run.errors.count("\n") == 1


def test_serve_names_its_extra(run, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    run("serve", "model", status=1)
    assert "pip install '.[serve]'" in run.errors


def test_the_readme_and_the_makefile_have_that_same_line():
    assert extras.ALLENNLP_LINE in (ROOT / "README.md").read_text(encoding="utf-8")
    assert extras.ALLENNLP_LINE.partition("install ")[2] in (ROOT / "Makefile").read_text()
