"""Whole models with random weights, which need neither training nor torch."""

import numpy as np

from allennlp_budget.core.budget import Budget
from allennlp_budget.core.cutting import Cutting
from allennlp_budget.core.dials import Dials
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.core.ngrams import NgramModel
from allennlp_budget.core.parts import LINEAR, WORD_NETWORK, Parts
from allennlp_budget.core.scorer import FirstWords
from allennlp_budget.core.splitter import spell_forms
from allennlp_budget.core.tables.network import TableNetwork
from allennlp_budget.core.tables.weights import KINDS
from allennlp_budget.core.vocabulary import VocabularyOrder
from allennlp_budget.inference.cascade import Cascade, Step, together
from allennlp_budget.inference.engine import Engine
from allennlp_budget.inference.stages.kinds import stages_at
from allennlp_budget.inference.stages.linear import LinearStage
from allennlp_budget.inference.stages.network import NetworkStage
from allennlp_budget.schema.records import Record
from allennlp_budget.schema.settings import Settings
from allennlp_budget.schema.tasks.classification import Classification
from allennlp_budget.schema.tasks.multilabel import Multilabel
from allennlp_budget.schema.tasks.regression import Regression
from tests.core.random_networks import UNKNOWN, rounded_network

WORDS = ["ab", "cd", "ef", "gh", "a", "b", "<", "&", "i", "é"]
TASKS = [
    Classification(["a", "b"]),
    Classification(["a", "b", "c"]),
    Multilabel(["a", "b", "c"]),
    Regression(["value"], mean=[1.0], scale=[2.0]),
    Regression(["x", "y"], mean=[0.0, 0.0], scale=[1.0, 1.0]),
]


def random_engine(draw, task):
    rows, outputs = 2 + len(WORDS), len(task.names)
    runs = ~np.unique(spell_forms(("new", "xxxxx", "b1"))[0]).astype(np.int64)
    keys = np.concatenate([np.arange(2, rows), [2 << 21 | 3, 3 << 21 | 3], runs])
    columns = 1 if outputs == 2 and task.has_classes else outputs
    weights = np.float32([[draw.gauss(0, 1) for _ in range(columns)] for _ in keys])
    linear = NgramModel(keys, weights, weights[0], gives_one_number=outputs == 1)
    layers = rounded_network(draw, [draw.choice(KINDS)], rows, outputs=outputs, sizes=[3])
    dials = Dials(
        scorers={"words": FirstWords()},
        quantiles={"words": np.zeros(2, "f")},
        selector="words",
        budget=Budget(),
        cutting=Cutting(),
        vocabulary=VocabularyOrder.by(-np.arange(rows, dtype="f")),
        vocab_size=None,
        unknown_row=UNKNOWN,
        usual_share=0.9 if task.has_classes else None,
    )
    lexicon = Lexicon({word: row for row, word in enumerate(WORDS, start=2)}, UNKNOWN)
    parts = Parts(linear, TableNetwork(layers, UNKNOWN))
    return Engine(lexicon, dials, parts, task, {LINEAR: 0.7, WORD_NETWORK: 0.4})


def check_whole_texts(draw, engine, texts):
    """Compare the compiled loop with the stages, under each kind of policy that it takes."""
    linear, network = LinearStage(engine.parts.linear), NetworkStage(engine.parts.word_network, 1)
    policies = [
        (engine.policy_at(1), None),
        (together(stages_at(1, engine.parts, [LINEAR]), [1.0]), None),
        (together(stages_at(1, engine.parts, [WORD_NETWORK]), [1.0]), None),
    ]
    if engine.task.has_classes:
        policies += [([Step(linear, [1.3])], "auto"), ([Step(network, [0.8])], "auto")]
        policies += [([Step(linear, [1.3], draw.random()), Step(network, [0.7, 0.4])], "auto")]
    batch = engine.read([Record((text,)) for text in texts])
    for policy, budget in policies:
        settings = Settings(budget, max_words=draw.choice([None, None, 6]))
        cascade = Cascade(policy, engine.task, engine.lexicon, engine.dials, settings)
        with_spans = draw.random() < 0.7
        assert cascade.whole_texts is not None
        assert cascade.answer(tuple(texts), with_spans) == cascade.run(batch, with_spans), texts
