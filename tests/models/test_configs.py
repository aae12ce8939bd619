import json

import pytest
from allennlp.common.testing import ModelTestCase

from tests.commands import CONFIGS
from tests.corpus import planted, write_lines


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.jsonnet")), ids=lambda path: path.stem)
class TestShippedConfigs(ModelTestCase):
    # Inherited, and about a layer that these models lack.
    test_model_batch_norm_verification = None

    def test_train_save_and_load(self, config):
        data = write_lines(self.TEST_DIR / "data.jsonl", planted(8, seed=0))
        overrides = {
            "train_data_path": data,
            "validation_data_path": data,
            "min_batches_per_epoch": 1,
        }
        overrides["data_loader.batch_sampler.padding_noise"] = 0  # Two loaders must agree.
        self.ensure_model_can_train_save_and_load(config, overrides=json.dumps(overrides), seed=0)

    def test_a_text_does_not_depend_on_its_batch(self, config):
        odd = [{"text": text, "label": "pos"} for text in ("", "superb", "w1 w2 " * 90)]
        data = write_lines(self.TEST_DIR / "data.jsonl", planted(6, seed=0) + odd)
        self.set_up_model(config, data, seed=0)
        self.ensure_batch_predictions_are_consistent()
