"""Store this version's formats in a new folder here: `python -m tests.releases.keep`.

Run it when a format changes. A released folder is never edited.
"""

import json
import os
import pickle
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from allennlp_budget import BudgetClassifier, __version__, load, load_word_list
from allennlp_budget.commands.main import main
from tests.commands import CONFIGS, allennlp
from tests.corpus import planted, planted_pairs, tagged, tickets, write_lines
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


def keep_more(folder):
    """A regression, pairs, and pickles. It calls only public names, so any release can run it."""
    rated = [each | {"label": {"x": len(each["text"]), "y": 5}} for each in planted(60, seed=0)]
    small = {"min_batches_per_epoch": 5, "model.embedder.embedding_dim": 4}
    small |= {"model.encoder.hidden_size": 4, "model.selectors.we.embedder.embedding_dim": 2}
    numbers = {"dataset_reader.base_reader.task": "regression", "validation_data_path": None}
    pairs = {"model.model_name": save_tiny(Path("pair_bert")), "model.pairs": True}
    runs = {
        "regression": (rated, "lstm_dag", small | numbers),
        "pairs": (planted_pairs(60, 0), "transformer_dag", pairs | {"validation_data_path": None}),
    }
    wanted = {}
    for name, (records, config, overrides) in runs.items():
        overrides |= {"train_data_path": write_lines(Path("a.jsonl"), records)}
        allennlp("train", CONFIGS / f"{config}.jsonnet", "-s", name, "-o", overrides)
        archive = shutil.copy(f"{name}/model.tar.gz", folder / f"{name}.tar.gz")
        assert main(["export", str(archive), "-o", str(folder / name)]) == 0
        texts = list(zip(TEXTS, TEXTS[::-1], strict=True)) if name == "pairs" else TEXTS
        for path in archive, folder / name:
            wanted[path.name] = [texts, list(map(asdict, load(path).predict(texts, 0.5)))]
    assert main(["words", "regression", "-o", "words.txt"]) == 0
    records, model = planted(60, seed=0), load(folder / "regression")
    estimator = BudgetClassifier(0.5, config="lstm_dag", overrides=small)
    estimator.fit([each["text"] for each in records], [each["label"] for each in records])
    words = load_word_list("words.txt")
    wanted |= {"probs": estimator.predict_proba(TEXTS).tolist()}
    wanted |= {"fragments": words.fragments(TEXTS, 0.3)}
    objects = model, model.predict(TEXTS, 0.5), words, estimator
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))
    (folder / "more_answers.json").write_text(json.dumps(wanted) + "\n")


def keep_cascades(folder):
    """What `allennlp-budget train` gives: joins, frontiers, several labels, and both teachers."""
    short = {"model.embedder.embedding_dim": 8}
    tuned = {f"{each}.optimizer.lr": 5e-3 for each in ("warm_start_trainer", "trainer")}
    tuned |= {"model.student.embedder.embedding_dim": 8}
    runs = {
        "tags": (tagged, short | {"model.hidden_size": 4}, []),
        "frozen": (planted, short | {"model.num_filters": 4}, ["--encoder", "bert", "--frozen"]),
        "taught": (planted, tuned, ["--encoder", "bert"]),
    }
    texts, wanted = [*TEXTS, "w1 goal w2 soup", "zzz qqq superb xxx"], {}
    for name, (make, overrides, flags) in runs.items():
        data, valid = (write_lines(Path(f"{seed}.jsonl"), make(300, seed)) for seed in (0, 1))
        flags += ["--valid", valid, "--overrides", json.dumps(overrides), "-o", name]
        assert main(["train", data, *flags]) == 0
        archive = folder / f"{name}.tar.gz"
        shutil.copy(Path(name, "model.tar.gz"), archive)
        assert main(["export", str(archive), "-o", str(folder / name), "--precision=float"]) == 0
        for path in archive, folder / name:
            wanted[path.name] = [
                [each, list(map(asdict, load(path).predict(texts, **each)))]
                for each in ({"budget": 0.5}, {"max_drop": 0}, {"max_drop": 5}, {"max_error": 5})
            ]
    (folder / "cascades.json").write_text(json.dumps({"texts": texts, "models": wanted}) + "\n")


def keep_folders(folder):
    """The folders that `train` itself leaves, with their fingerprints and every promise."""
    data, valid = (write_lines(Path(f"{seed}.jsonl"), tickets(400, seed)) for seed in (0, 1))
    small = json.dumps({"model.embedder.embedding_dim": 8, "model.hidden_size": 4})
    records, wanted = tickets(400, seed=0), {}
    texts = [*TEXTS, *(each["text"] for each in tickets(8, seed=2))]
    settings = [{}, {"budget": 0.5}, {"vocab_size": 20}, {"max_drop": 5}, {"max_error": 20}]
    settings += [{"min_recall": {"billing": 80}}]
    for name, flags in ("linear", ["--linear"]), ("default", ["--overrides", small]):
        assert main(["train", data, "--valid", valid, "-o", name, *flags]) == 0
        model = load(shutil.copytree(Path(name, "model"), folder / name))
        wanted[name] = [[e, list(map(asdict, model.predict(texts, **e)))] for e in settings]
    estimator = BudgetClassifier(0.5, config="linear")
    estimator.fit([each["text"] for each in records], [each["label"] for each in records])
    (folder / "linear.pickle").write_bytes(pickle.dumps(estimator))
    stored = {"texts": texts, "models": wanted, "seen": records[:5]}
    stored["probs"] = estimator.predict_proba(texts).tolist()
    (folder / "folders.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(__version__)
    target.mkdir()
    with TemporaryDirectory() as work:
        os.chdir(work)
        keep(target)
        keep_more(target)
        keep_cascades(target)
        keep_folders(target)
