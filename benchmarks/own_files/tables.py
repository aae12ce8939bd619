import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from allennlp_budget.api import open_engine
from allennlp_budget.commands.main import main
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.settings import Settings
from benchmarks import ROOT
from benchmarks.harness.data import Example, texts_of
from benchmarks.harness.models import ARCHIVE, exported
from benchmarks.harness.peers import tfidf_pipeline
from benchmarks.harness.result import Rows
from benchmarks.harness.run import Run
from benchmarks.harness.scores import accuracy, over_seeds
from benchmarks.harness.timing import COMMAND
from benchmarks.own_files.draws import Draw, draws, with_typos
from benchmarks.own_files.peers import MINILM, lsa_labels, model2vec_labels, regression_labels

SVM, OURS, LINEAR = "Word-and-character SVM", "Ours", "Our linear stage alone"
_UNLABELLED = 2000
_SECONDS = "seconds.txt"


def all_rows(run: Run) -> Rows:
    [draw], test = draws(run, None), run.held_out()
    archive = _trained(run, draw, is_timed=True)
    engine = open_engine(archive)
    rows = {SVM: _svm(draw, test), OURS: _figures(engine, test) | _seconds(archive)}
    rows[LINEAR] = _figures(replace(engine, weights={"linear": 1.0}), test)
    rows |= {f"Ours, budget {budget}": _figures(engine, test, budget) for budget in (0.5, 0.2)}
    return rows


def few_labels(run: Run, count: int) -> Rows:
    test = run.held_out()
    return _means(
        [
            {SVM: _svm(draw, test), OURS: _figures(open_engine(_trained(run, draw)), test)}
            for draw in draws(run, count)
        ]
    )


def unlabelled(run: Run) -> Rows:
    test = run.held_out()
    return _means(
        [
            {
                "LSA and an SVM": {
                    "accuracy": accuracy(lsa_labels(run, draw, texts_of(test)), test)
                },
                OURS: _figures(open_engine(_trained(run, draw)), test),
            }
            for draw in draws(run, 40, _UNLABELLED)
        ]
    )


def frozen(run: Run, count: int) -> Rows:
    """Compare ways to use MiniLM with `count` labels. The draws share their encoded texts."""
    test, found = run.held_out(), []
    shared = json.dumps({"teacher.states_folder": str(run.cache.folder / "states")})
    flags = "--encoder", MINILM, "--frozen", "--overrides", shared
    peers = {
        "MiniLM and a logistic regression": regression_labels,
        "model2vec's classifier": model2vec_labels,
    }
    for draw in draws(run, count, None):
        archive = _trained(run, draw, *flags)
        rows = {SVM: _svm(draw, test)}
        for name, labels in peers.items():
            rows[name] = {"accuracy": accuracy(labels(run, draw, texts_of(test)), test)}
        rows["Ours, light export"] = _figures(
            open_engine(exported(run.cache, archive, light=True)), test
        )
        whole = _figures(open_engine(exported(run.cache, archive)), test, has_typos=False)
        found.append(rows | {"Ours, with the encoder": whole})
    return _means(found)


def _trained(run: Run, draw: Draw, *flags: str, is_timed: bool = False) -> Path:
    """A timed command has a process of its own. The others save the time that it takes to start."""

    def make(folder: Path) -> None:
        with TemporaryDirectory() as work:
            given = "train", *draw.files(Path(work)), *flags, "--seed", draw.seed, "-o", f"{work}/o"
            args, start, log = list(map(str, given)), time.perf_counter(), StringIO()
            folder.mkdir()
            if is_timed:
                subprocess.run([*COMMAND, *args], cwd=ROOT, check=True)
                (folder / _SECONDS).write_text(str(time.perf_counter() - start))
            else:
                with redirect_stdout(log), redirect_stderr(log):
                    status = main(args)
                if status:
                    raise SystemExit(log.getvalue())
            (folder / ARCHIVE).write_bytes(Path(work, "o", ARCHIVE).read_bytes())

    name = f"own {draw.name} {draw.seed} {'frozen' * bool(flags)}"
    return run.cache.file("archives", name, make) / ARCHIVE


def _seconds(archive: Path) -> dict[str, float]:
    path = archive.with_name(_SECONDS)
    return {"seconds": float(path.read_text())} if path.exists() else {}


def _figures(
    engine: Engine, test: Sequence[Example], budget: float = 1.0, has_typos: bool = True
) -> dict[str, float]:
    answers = engine.answer(texts_of(test), Settings(budget), with_spans=False)
    figures = {
        "accuracy": accuracy([each.label for each in answers], test),
        "confidence": 100 * fmean(max((each.probs or {}).values()) for each in answers),
    }
    if has_typos:
        answers = engine.answer(with_typos(texts_of(test)), Settings(budget), with_spans=False)
        figures["typos"] = accuracy([each.label for each in answers], test)
    return figures


def _svm(draw: Draw, test: Sequence[Example]) -> dict[str, float]:
    predict, texts = tfidf_pipeline(draw.labelled, with_characters=True).predict, texts_of(test)
    given = {"accuracy": texts, "typos": with_typos(texts)}
    return {name: accuracy(predict(each), test) for name, each in given.items()}


def _means(found: Sequence[Rows]) -> Rows:
    means: Rows = defaultdict(dict)
    for name, figures in found[0].items():
        for key in figures:
            means[name] |= over_seeds(key, [rows[name][key] for rows in found])
    return dict(means)
