import json

import pytest
from allennlp.common import Params
from allennlp.common.testing import ModelTestCase

from tests.commands import own_logging
from tests.shipped_configs import SHIPPED, overrides_for


@pytest.mark.parametrize("config", SHIPPED, ids=lambda path: path.stem)
class TestShippedConfigs(ModelTestCase):
    # Inherited, and about a layer that these models lack.
    test_model_batch_norm_verification = None

    def test_train_save_and_load(self, config):
        overrides = overrides_for(config, self.TEST_DIR) | {
            "min_batches_per_epoch": 1,
            "trainer.num_epochs": 2,
            "data_loader.batch_sampler.padding_noise": 0,  # Two loaders must agree.
        }
        with own_logging():
            self.ensure_model_can_train_save_and_load(
                config, overrides=json.dumps(overrides), seed=0
            )

    def test_a_text_does_not_depend_on_its_batch(self, config):
        overrides = overrides_for(config, self.TEST_DIR, ["", "superb", "w1 w2 " * 90])
        Params.from_file(config, overrides).to_file(self.TEST_DIR / "config.json")
        self.set_up_model(self.TEST_DIR / "config.json", overrides["train_data_path"], seed=0)
        self.ensure_batch_predictions_are_consistent()
