"""Each 8-bit form of a whole transformer, with its fused attention and its padding."""

import numpy as np
import pytest
from allennlp.data import Vocabulary

from allennlp_budget import load
from allennlp_budget.components.models.fine_tuned import BudgetedFineTuned
from allennlp_budget.export.int8 import Rounding
from allennlp_budget.export.run import ExportOptions
from allennlp_budget.export.transformer import TransformerGraphs
from tests.commands import export
from tests.corpus import FILLER, planted
from tests.tiny_transformers import save_tiny

TEXTS = ["", "w1", "superb w2", "W3, new. w9!", *(each["text"] for each in planted(12, seed=2))]


def test_in_every_form_a_text_gets_the_same_answer_alone_and_in_a_batch(tmp_path, monkeypatch):
    vocab = Vocabulary(tokens_to_add={"tokens": FILLER, "labels": ["POSITIVE", "NEGATIVE"]})
    model = BudgetedFineTuned(vocab, save_tiny(tmp_path / "bert", head=True)).eval()
    # A random model may stray in 8 bits, which is not the question here.
    monkeypatch.setattr("allennlp_budget.export.check._INT8_MEAN_GAP", np.inf)
    best, makers = TransformerGraphs.best, []

    def with_one_trace(graphs, *args):
        makers.append(graphs)
        return best(makers[0], *args)

    monkeypatch.setattr(TransformerGraphs, "best", with_one_trace)
    answers = set()
    for rounding in Rounding:
        monkeypatch.setattr("allennlp_budget.export.transformer._FORMS", [("int8", rounding)])
        export(model, tmp_path / rounding.name, ExportOptions())
        exported = load(tmp_path / rounding.name)
        together = [each.probs["POSITIVE"] for each in exported.predict(TEXTS, 1)]
        alone = [exported.predict([text], 1)[0].probs["POSITIVE"] for text in TEXTS]
        assert together == pytest.approx(alone, abs=1e-5), rounding
        answers.add(tuple(together))
    assert len(answers) == len(Rounding)
