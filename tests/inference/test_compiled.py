"""What the compiled path promises beside its speed."""

import copy
import pickle
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import allennlp_budget
from allennlp_budget import InputError, Prediction, load
from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cut import cut
from allennlp_budget.core.packed import Packed
from allennlp_budget.core.words import splitter_of
from allennlp_budget.inference.exported import load_engine
from allennlp_budget.schema.settings import Settings
from tests.corpus import planted, write_lines
from tests.inference.random_engines import TASKS, random_engine
from tests.manual import ROOT

TEXTS = ["", "SUPERB<br />ﬁlm, E\u0301 好 👍🏽", *(each["text"] for each in planted(30, seed=3))]


def test_the_tests_run_on_compiled_code_that_is_no_older_than_its_source():
    package = Path(allennlp_budget.__file__).parent
    sources = [f for f in package.rglob("*.py") if "\nimport cython\n" in f.read_text("utf-8")]
    assert sources
    for source in sources:
        built = [f for f in source.parent.glob(f"{source.stem}.*") if f.suffix in (".so", ".pyd")]
        assert any(f.stat().st_mtime >= int(source.stat().st_mtime) for f in built), "run make test"


def test_without_a_compiler_the_answers_are_the_same_and_it_says_so_once(
    run, export_path, tmp_path
):
    built = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__", "releases")
    for folder in "allennlp_budget", "tests":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    lines = [{"text": text, "budget": budget} for text in TEXTS for budget in ("auto", 0.3, 1)]
    args = ["classify", str(export_path), write_lines(tmp_path / "a.jsonl", lines), "--spans"]
    code = (
        f"from allennlp_budget.commands.main import main; main({args}); "
        "from scripts.unicode_tables import has_sources; from tests.core import fuzz; "
        "fuzz.run(25 * has_sources())"
    )
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    plain = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert plain.returncode == 0, plain.stderr
    assert plain.stderr.count(b"without a C compiler") == 1
    assert plain.stdout.decode() == run(*args)


def test_the_loops_let_other_threads_run(export_path):
    engine, texts = load_engine(export_path), ("w1 superb w2 " * 50_000,)
    rows = engine.lexicon.read(texts)
    scores, budget = Packed(np.float32(rows.values), rows.lengths), Budget(0.5)
    looked_up = random_engine(random.Random(0), TASKS[0])
    words = looked_up.lexicon.read(texts)
    usual = sys.getswitchinterval()
    for loop in (
        lambda: splitter_of().split(texts),
        lambda: engine.parts.linear.logits(rows),
        lambda: cut(scores, budget),
        lambda: looked_up.parts.word_network.kernel.logits(words.values, words.lengths),
        lambda: looked_up.cascade(Settings()).whole_texts.run(("ab cd " * 900,) * 20),
    ):
        loop()
        go, went = threading.Event(), threading.Event()
        other = threading.Thread(target=lambda go=go, went=went: go.wait() and went.set())
        other.start()
        sys.setswitchinterval(100)  # So Python itself never hands the GIL over.
        try:
            go.set()
            assert any(loop() is not None and went.is_set() for _ in range(1000))
        finally:
            sys.setswitchinterval(usual)
            other.join()


def test_threads_can_share_a_model_and_a_pickle_answers_the_same(export_path):
    model, texts = load(export_path, threads=1), [e["text"] for e in planted(400, seed=4)]
    jobs = [(texts[n : n + 200], ["auto", 0.2][n % 2]) for n in range(16)]
    wanted = [model.predict(*job) for job in jobs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: model.predict(*job), jobs)) == wanted
    assert pickle.loads(pickle.dumps(model)).predict(*jobs[0]) == wanted[0]


def test_a_prediction_is_an_ordinary_dataclass(export_path):
    first, second = predictions = load(export_path).predict(["superb w1", "hollow"], "auto")
    fields = {"words_read": 0, "words_total": 2, "label": "pos", "spans": [], "stage": first.stage}
    assert first == Prediction(**fields, probs=first.probs) != second
    assert asdict(first) == dict.fromkeys(asdict(second)) | fields | {"probs": first.probs}
    assert pd.DataFrame(predictions)["label"].tolist() == ["pos", "neg"]
    assert repr(first).startswith("Prediction(label='pos', probs={'pos': ")
    assert pickle.loads(pickle.dumps(first)) == copy.deepcopy(first) == replace(first) == first
    first.probs["pos"], first.label = 2, None
    assert (first.probs["pos"], first.label, second.label) == (2, None, "neg")
    assert second.probs["pos"] < 0.5


def test_remembered_settings_do_not_let_a_bad_one_through(export_path):
    model = load(export_path)
    model.predict(["w1"], 1, max_words=1)
    for bad in {"budget": True}, {"budget": [1]}, {"max_words": True}, {"selector": {}}:
        with pytest.raises(InputError, match="must be"):
            model.predict(["w1"], **{"budget": 1, "max_words": 1} | bad)
    with pytest.raises(InputError, match=r"texts\[1\] must be a string"):
        model.predict(["w1", b"w2"])
