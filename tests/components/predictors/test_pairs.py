import pytest
from allennlp.predictors import Predictor

from allennlp_budget.errors import InputError
from tests.commands import CONFIGS, NARROW_ESIM, allennlp
from tests.corpus import planted, planted_pairs, write_lines


@pytest.fixture(scope="module")
def pair_archive(tmp_path_factory):
    """ESIM with the WE selector and fragments, so that every stage meets pairs."""
    folder = tmp_path_factory.mktemp("pairs")
    (folder / "config.jsonnet").write_text(f"""
        local dag = import '{CONFIGS / "dag.libsonnet"}';
        (import '{CONFIGS / "esim_vvd.jsonnet"}') + {{
          train_data_path: '{write_lines(folder / "train.jsonl", planted_pairs(300, seed=0))}',
          validation_data_path: null,
          min_batches_per_epoch: 40,
          dataset_reader: dag.dataset_reader,
          selector_trainer::: dag.selector_trainer,
          model+: {{ selectors+: {{ we: dag.model.selectors.we }} }},
          trainer+: {{ num_epochs: 2 }},
        }}""")
    allennlp("train", folder / "config.jsonnet", "-s", folder / "run", "-o", NARROW_ESIM)
    return folder / "run" / "model.tar.gz"


def test_the_budget_applies_to_each_side(pair_archive):
    predictor = Predictor.from_path(pair_archive, budget=0.25)
    output = predictor.predict_json({"premise": "zzz w1", "hypothesis": "w1 hollow w2 clumsy w3"})
    del output["probs"]
    assert output == {
        "label": "neg",
        "words_read": 3,
        "words_total": 7,
        "premise_spans": [[4, 6]],
        "hypothesis_spans": [[3, 9], [13, 19]],
    }


def test_each_side_has_its_evidence_and_auto_needs_no_validation_data(pair_archive):
    predictor = Predictor.from_path(pair_archive, budget="auto", explain=True)
    output = predictor.predict_json({"premise": "zzz w1", "hypothesis": "w1 hollow w2"})
    assert (output["stage"], output["hypothesis_evidence"][0][:2]) == ("network@1", [3, 9])
    assert all(end <= 6 for _, end, _ in output["premise_evidence"])


def test_single_texts_are_refused_by_name(pair_archive, tmp_path):
    with pytest.raises(InputError, match='under "premise"'):
        Predictor.from_path(pair_archive).predict_json({"text": "superb"})
    with pytest.raises(InputError, match=r'reads \["premise", "hypothesis"\], but the data has'):
        allennlp("evaluate", pair_archive, write_lines(tmp_path / "a.jsonl", planted(2, seed=0)))
