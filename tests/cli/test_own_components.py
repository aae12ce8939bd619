"""A user's own selector and word model, as the manual shows them, in a package of the user's."""

import json
import sys

import pytest

from tests.commands import CONFIGS, predict_lines
from tests.corpus import planted, write_lines
from tests.manual import blocks_in

BLOCKS = *blocks_in("docs/guides/selector.md"), *blocks_in("docs/reference/plugin.md")
SOURCE = "\n".join(code for _, code in BLOCKS if ".register(" in code)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Gives the name of a module that only this test has, and of its two components."""
    name = f"mine_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(SOURCE.replace('register("', f'register("{name}_'))
    model = {"type": f"{name}_mean_vector", "selector": "long"}
    selectors = {"long": {"type": f"{name}_longest_words"}}
    (tmp_path / "mine.jsonnet").write_text(
        f"(import '{CONFIGS}/dag.libsonnet') + "
        f"{{ min_batches_per_epoch: 20, model+: {json.dumps(model | {'selectors': selectors})} }}"
    )
    write_lines(tmp_path / "a.jsonl", planted(200, seed=0))
    monkeypatch.chdir(tmp_path)
    yield name
    sys.modules.pop(name, None)


@pytest.mark.parametrize("is_flag", [True, False])
def test_the_commands_find_them_by_the_flag_or_the_file(run, home, tmp_path, is_flag):
    command = "train", "a.jsonl", "--config", "mine.jsonnet", "-o", "run"
    run(*command, status=1)
    assert f"{home}_mean_vector" in run.errors
    flags = ["--include-package", home] if is_flag else []
    if not is_flag:
        (tmp_path / ".allennlp_plugins").write_text(f"allennlp_budget.plugin\n{home}\n")
    run(*command, *flags)
    lines = [{"text": "w1 w2 dreadful w3", "budget": 0.25}]
    texts = write_lines(tmp_path / "b.jsonl", lines)
    answer = json.loads(run("classify", "run", texts, "--spans", *flags))
    assert (answer["label"], answer["spans"]) == ("neg", [[6, 14]])
    assert predict_lines("run/model.tar.gz", tmp_path, lines)[0]["label"] == "neg"


def test_a_package_that_is_not_there_is_named(run, archive_path, tmp_path):
    texts = write_lines(tmp_path / "b.jsonl", [{"text": "w1"}])
    run("classify", archive_path, texts, "--include-package", "no_such_package", status=1)
    assert 'could not import "no_such_package"' in run.errors
