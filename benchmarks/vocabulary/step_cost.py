"""What VVD adds to a training step, with 50,000 words."""

import time
from collections.abc import Callable
from statistics import median

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model

from benchmarks.table import markdown_table
from benchmarks.vocabulary.plan import TASKS, config

WORDS = 50_000
BATCH_SIZE = 32
STEPS = 200
TEXT_LENGTHS = {"ag_news": 45, "snips": 9}


def step_cost_table() -> str:
    torch.set_num_threads(1)
    rows = []
    for data, length in TEXT_LENGTHS.items():
        steps = _timed_step(data, "plain", length), _timed_step(data, "vvd", length)
        times = [[step() for step in steps] for _ in range(STEPS)]
        plain, vvd = (1000 * median(column) for column in zip(*times, strict=True))
        title = f"{TASKS[data].library}, texts of {length} words"
        rows.append([title, f"{plain:.1f}", f"{vvd:.1f}", f"{vvd / plain:.2f}x"])
    return markdown_table(["One training step", "Plain, ms", "VVD, ms", "Ratio"], rows)


def _timed_step(data: str, variant: str, length: int) -> Callable[[], float]:
    torch.manual_seed(0)
    words = [str(number) for number in range(WORDS)]
    vocab = Vocabulary(tokens_to_add={"tokens": words, "labels": ["a", "b"]})
    model = Model.from_params(config(data, variant, seed=0)["model"], vocab=vocab).train()
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> float:
        # Uniform words are VVD's worst case: nearly every one has its own row to draw.
        tokens = {"tokens": {"tokens": torch.randint(2, WORDS, [BATCH_SIZE, length])}}
        label = torch.randint(2, [BATCH_SIZE])
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = model(tokens=tokens, label=label)["loss"] + (model.get_regularization_penalty() or 0)
        loss.backward()
        optimizer.step()
        return time.perf_counter() - start

    return step
