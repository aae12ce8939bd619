"""The compiled loop for whole texts must answer exactly as the cascade's stages do."""

import json
import random
import tracemalloc
from dataclasses import replace

import pytest

from allennlp_budget.schema.json_lines import JsonWriter
from allennlp_budget.schema.prediction import output_line
from allennlp_budget.schema.settings import Settings
from tests.inference.random_engines import TASKS, WORDS, check_whole_texts, random_engine

LONG_TEXTS = ["ab " * 2001, "ab " * 2000, "q" * 40_000, "ﷺ" * 9000, "x" * 30 + " ﷺ" * 1999]


@pytest.mark.parametrize("task", TASKS)
def test_it_gives_the_cascade_s_answers_and_leaves_it_the_longest_texts(task):
    for seed in range(8):
        draw = random.Random(seed)
        texts = [" ".join(draw.choices([*WORDS, "new", "A&amp;b"], k=size)) for size in range(11)]
        check_whole_texts(draw, random_engine(draw, task), [*texts, *LONG_TEXTS[seed : seed + 1]])


@pytest.mark.parametrize(
    "settings", [Settings(0.5), Settings(vocab_size=3), Settings(explain=True)], ids=str
)
def test_it_is_not_used_where_it_would_answer_otherwise(settings):
    engine = random_engine(random.Random(0), TASKS[0])
    assert engine.cascade(Settings()).whole_texts is not None
    assert engine.cascade(settings).whole_texts is None


def test_a_server_s_many_settings_share_their_memory():
    engine = random_engine(random.Random(0), TASKS[0])
    engine.answer(["ab"], Settings(), with_spans=False)
    tracemalloc.start()
    for most in range(1, 30):
        engine.answer(["ab"], Settings(max_words=most), with_spans=False)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_000_000


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("settings", [Settings(), Settings(0.5, top_k=2, explain=True)], ids=str)
def test_the_json_writer_writes_the_output_lines(task, settings):
    names = ['a "b"', "ü\n", "c,d"][: len(task.names)]
    engine = random_engine(random.Random(1), replace(task, names=names))
    settings = settings if task.has_classes else Settings()
    answers = engine.answer(("ab cd", "", "ef " * 2001, "gh"), settings, with_spans=True)
    ids = [7, None, {"a": ["é"]}, "x\ty"]
    written = JsonWriter().text(answers, ids).splitlines()
    wanted = list(map(output_line, answers, ids))
    assert [list(json.loads(line).items()) for line in written] == [list(e.items()) for e in wanted]
