"""How long and how fast a network trains, wherever its config leaves that open."""

import math
from dataclasses import dataclass

AUTO = "auto"
MOST_EPOCHS = 12
_SMALL_CORPUS = 2e6  # In words.
_FOR_LONG_TEXTS = 0.1, 0.15, 0.2, 0.3, 1.0
_FOR_A_FEW_SENTENCES = 0.1, 0.2, 0.3, 0.5, 1.0
# Of so few words a fifth is one or two, and a network that sees little else forgets whole texts.
_FOR_A_FEW_WORDS = 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0


@dataclass(frozen=True)
class Workload:
    """All that a schedule depends on."""

    texts: int
    words: float
    """In a text, on average."""
    labels: int
    """A regression counts as two."""
    is_pretrained: bool = False
    is_joined: bool = False
    """Whether the linear stage answers beside the network."""
    has_pairs: bool = False
    is_student: bool = False
    has_lazy_vectors: bool = False
    """Whether "lazy_adam" moves the word vectors, which then need higher rates."""
    knows_linear_stage: bool = False
    """Whether the word vectors start from it."""
    copies: int = 1
    """How many fragments of each text an epoch has."""
    workers: int = 1


@dataclass(frozen=True)
class Pace:
    """The schedule of one phase."""

    epochs: int
    rate: float
    group_rate: float
    """Of a parameter group. In the shipped configs that is the word vectors."""


@dataclass(frozen=True)
class Schedule:
    batch_size: int
    min_batches: int
    """An epoch reads a small corpus several times over, until it has this many."""
    budgets: tuple[float, ...]
    """Of the training fragments."""
    first: Pace
    """Of the warm start, or else of the only phase."""
    after_warm_start: Pace


def schedule_for(
    work: Workload, batch_size: int | None = None, min_batches: int | None = None
) -> Schedule:
    """Decide it. A `batch_size` or `min_batches` that the config gives is kept."""
    batch_size = batch_size or (32 if work.texts < 8000 or work.words >= 100 else 64)
    budgets: tuple[float, ...]
    if work.is_joined:
        min_batches = min_batches or _clamped(math.ceil(work.texts / 16), 10, 100)
        budgets = _FOR_A_FEW_SENTENCES if work.words < 100 else _FOR_LONG_TEXTS
        return Schedule(batch_size, min_batches, budgets, *_beside_linear_stage(work))

    one_reading = math.ceil(work.texts * work.copies / work.workers / batch_size)
    min_batches = min_batches or min(50 if work.is_pretrained else 100, 5 * one_reading)
    batches = one_reading * math.ceil(min_batches / one_reading)
    if work.is_pretrained:
        first = Pace(_clamped(8 * work.labels / batches, 1, min(4, MOST_EPOCHS)), 1e-4, 1e-4)
    else:
        first = _alone(work, batches)
    later = Pace(1 if work.is_pretrained else 2, first.rate / 2, first.group_rate / 2)
    budgets = _FOR_A_FEW_WORDS if work.words < 20 else _FOR_LONG_TEXTS
    return Schedule(batch_size, min_batches, budgets, first, later)


def _alone(work: Workload, batches: int) -> Pace:
    """Each label needs steps of its own, and few words can afford to be read again."""
    epochs = (300 + 30 * work.labels) / batches
    # The gradient that sets a label apart is weaker among many.
    rate = round(min(6e-3, 2e-3 * (work.labels / 2) ** 0.25), 4)
    if work.knows_linear_stage:
        return Pace(_clamped(epochs, 1, MOST_EPOCHS), rate, rate)
    # Pairs have no linear stage to teach them, and so have twice as far to go.
    effort = 2 if work.has_pairs else 1
    readings = min(4 * effort, 3e6 / (work.texts * work.words + 1))
    vectors_rate = 1.5 * effort * rate
    return Pace(_clamped(max(epochs, readings / work.copies), 1, MOST_EPOCHS), rate, vectors_rate)


def _beside_linear_stage(work: Workload) -> tuple[Pace, Pace]:
    """The network has only to add to what the linear stage knows, and so needs less training."""
    words = work.texts * work.words + 1
    fewest = 2 if work.is_student else 1
    epochs = min(MOST_EPOCHS, _clamped(8e6 / words, fewest, 3 if work.texts < 20_000 else 2))
    if not work.has_lazy_vectors:
        return Pace(epochs, 2e-3, 6e-3 if words < _SMALL_CORPUS else 2e-3), Pace(2, 1e-3, 1e-3)
    vectors_rate = 8e-3 if words < _SMALL_CORPUS else 4e-3
    # Three epochs of so few texts are too few steps. On fewer still, the network has little say.
    if 1000 < work.texts < 8000 and words < _SMALL_CORPUS and not work.is_student:
        epochs = min(MOST_EPOCHS, 6)
    later_epochs = 2 if work.texts < 20_000 else 1
    return Pace(epochs, 6e-3, vectors_rate), Pace(later_epochs, 3e-3, vectors_rate / 2)


def _clamped(value: float, least: int, most: int) -> int:
    return max(least, min(most, math.floor(value + 0.5)))
