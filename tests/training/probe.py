"""A callback that notes what each worker met. The workers import it by `--include-package`."""

import json
from pathlib import Path

import torch.distributed as dist
from allennlp.training import TrainerCallback


@TrainerCallback.register("probe")
class Probe(TrainerCallback):
    def on_start(self, trainer, *args, **kwargs):
        self.ids = []

    def on_batch(self, trainer, batches, *args, is_training, **kwargs):
        if is_training:
            self.ids += [record["id"] for batch in batches for record in batch.get("record", [])]

    def on_end(self, trainer, *args, **kwargs):
        state = trainer.model.state_dict()
        notes = {
            "ids": self.ids,
            "sums": {key: each.nan_to_num(neginf=0).sum().item() for key, each in state.items()},
            "rates": trainer._learning_rate_scheduler
            and trainer._learning_rate_scheduler.base_values,
        }
        rank = dist.get_rank() if dist.is_initialized() else 0
        Path(self.serialization_dir, f"probe_{rank}.json").write_text(json.dumps(notes))
