"""Store this version's formats in a new folder here: `python -m tests.releases.keep`.

Run it when a format changes. A released folder is never edited.
"""

import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget import __version__, load, load_word_list
from allennlp_budget.commands.main import main
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, write_lines
from tests.tiny_transformers import save_tiny

TEXTS = ["", "Superb!<br />It’s 好, w1. Then w2 w3.", *(e["text"] for e in planted(3, seed=9))]
SETTINGS = [{"budget": 1}, {"budget": 0.2}, {"budget": 0.5, "selector": "first"}]
_SMALL = {f"model.{each}.hidden_size": 8 for each in ("encoder", "integrator")}
_OVERRIDES = {
    "bcn": ("bcn_dag", _SMALL | {"model.embedder.embedding_dim": 8}),
    "transformer": (
        "transformer_dag",
        {"model.model_name": "bert", "warm_start_trainer.optimizer.lr": 5e-3},
    ),
}


def answers(path, more):
    model = load(path)
    return [[each, list(map(asdict, model.predict(TEXTS, **each)))] for each in SETTINGS + more]


def keep(folder):
    """In the working folder, so that no file holds a path."""
    save_tiny(Path("bert"))
    data = {"train_data_path": write_lines(Path("train.jsonl"), planted(400, seed=0))}
    data["validation_data_path"] = valid = write_lines(Path("valid.jsonl"), planted(200, seed=1))
    wanted = {}
    for name, (config, overrides) in _OVERRIDES.items():
        allennlp("train", CONFIGS / f"{config}.jsonnet", "-s", name, "-o", data | overrides)
        archive = shutil.copy(f"{name}/model.tar.gz", folder / f"{name}.tar.gz")
        flags = "-o", str(folder / name), "--valid", valid, "--max-drop", "3"
        assert main(["export", str(archive), *flags]) == 0
        more = [{"vocab_size": 20}] if name == "bcn" else []
        wanted[archive.name] = answers(archive, more)
        wanted[name] = answers(folder / name, [*more, {"budget": "auto"}])
    assert main(["words", str(folder / "bcn"), "-o", str(folder / "words.txt")]) == 0
    fragments = load_word_list(folder / "words.txt").fragments(TEXTS, 0.2)
    stored = {"texts": TEXTS, "fragments": fragments, "models": wanted}
    (folder / "answers.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(__version__)
    target.mkdir()
    with TemporaryDirectory() as work:
        os.chdir(work)
        keep(target)
