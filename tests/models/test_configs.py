import json

import pytest
from allennlp.common.testing import ModelTestCase

from tests.commands import CONFIGS
from tests.corpus import planted, planted_pairs, write_lines


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.jsonnet")), ids=lambda path: path.stem)
class TestShippedConfigs(ModelTestCase):
    # Inherited, and about a layer that these models lack.
    test_model_batch_norm_verification = None

    def data_for(self, config, odd_texts=()):
        if "esim" in config.stem:
            records = planted_pairs(8, seed=0)
            records += [{"premise": a, "hypothesis": b} for a in odd_texts for b in odd_texts]
        else:
            records = planted(8, seed=0) + [{"text": text} for text in odd_texts]
        return write_lines(self.TEST_DIR / "data.jsonl", [{"label": "pos"} | r for r in records])

    def test_train_save_and_load(self, config):
        data = self.data_for(config)
        overrides = {
            "train_data_path": data,
            "validation_data_path": data,
            "min_batches_per_epoch": 1,
            "trainer.num_epochs": 2,
            "data_loader.batch_sampler.padding_noise": 0,  # Two loaders must agree.
        }
        self.ensure_model_can_train_save_and_load(config, overrides=json.dumps(overrides), seed=0)

    def test_a_text_does_not_depend_on_its_batch(self, config):
        self.set_up_model(config, self.data_for(config, ["", "superb", "w1 w2 " * 90]), seed=0)
        self.ensure_batch_predictions_are_consistent()
