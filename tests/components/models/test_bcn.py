import pytest

from allennlp_budget.components.modules import biattention
from allennlp_budget.components.predictors.budget import BudgetPredictor
from benchmarks.stock import stock_predictor

# With no planted word, so that the probabilities are far from 0 and 1.
TEXTS = ["w1", "w3 w1 unknown w1 w5", " ".join(f"w{i}" for i in range(70))]


@pytest.mark.parametrize("max_pairs", [2**23, 200], ids=["whole", "in pieces"])
def test_a_batch_of_ours_equals_the_stock_bcn_on_each_text_alone(archive, monkeypatch, max_pairs):
    monkeypatch.setattr(biattention, "_MAX_PAIRS", max_pairs)
    stock = stock_predictor(archive.model)
    ours = BudgetPredictor(archive.model, archive.dataset_reader)
    outputs = ours.predict_batch_json([{"text": text} for text in TEXTS])
    for text, output in zip(TEXTS, outputs, strict=True):
        expected = stock.predict(text)["class_probabilities"]
        assert list(output["probs"].values()) == pytest.approx(expected, rel=1e-4)
