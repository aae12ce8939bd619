import glob
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Optional
from unittest import mock

import torch
from allennlp.training import Checkpointer, Trainer
from allennlp.training.trainer import TrainerCheckpoint

from allennlp_budget.atomic import atomic_path
from allennlp_budget.training import workers


def save_atomically(state: object, path: Path) -> None:
    with atomic_path(path) as scratch:
        torch.save(state, scratch)


@Checkpointer.register("atomic")
class AtomicCheckpointer(Checkpointer):
    """Checkpoints from which a run that was killed at any moment can resume.

    Registered as a `Checkpointer` with name "atomic". Its parameters are the default one's.
    """

    def __init__(self, save_every_num_seconds: Optional[float] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # AllenNLP refuses it under `distributed`, for the sake of models that are split over the
        # workers. Ours are not, so the first worker saves alone.
        self._save_every_num_seconds = save_every_num_seconds

    def save_checkpoint(self, trainer: Trainer) -> None:
        checkpoint = trainer.get_checkpoint_state()
        if checkpoint is not None:
            state = checkpoint.trainer_state
            moment = state["epochs_completed"], state["batches_in_epoch_completed"]
            # The model's file is what marks a checkpoint as present, so it comes last.
            save_atomically(state, Path(self._training_state_path(*moment)))
            save_atomically(checkpoint.model_state, Path(self._model_state_path(*moment)))
        super().save_checkpoint(trainer)  # It finds the files there, and removes older ones.

    def _find_all_checkpoints(self) -> set[tuple[int, int]]:
        with self._folder_escaped():
            return super()._find_all_checkpoints()

    def _remove_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with self._folder_escaped():
            super()._remove_checkpoint(*args, **kwargs)

    def _folder_escaped(self) -> AbstractContextManager[object]:
        """AllenNLP puts the folder's name into patterns, where square brackets would not match."""
        return mock.patch.object(self, "_serialization_dir", glob.escape(self._serialization_dir))

    def load_checkpoint(self) -> TrainerCheckpoint | None:
        checkpoint = super().load_checkpoint()
        if checkpoint is None:
            return None
        state = checkpoint.trainer_state
        best = Path(self._serialization_dir) / "best.th"
        # The trainer writes an epoch's checkpoint first and best.th after it, so a run may have
        # died in between.
        is_best = state["metric_tracker"]["is_best_so_far"]
        if self._is_primary and is_best and not state["batches_in_epoch_completed"]:
            averaged = state.get("moving_average", {}).get("shadows", {})
            save_atomically({**checkpoint.model_state, **averaged}, best)
        workers.wait_for_all()
        state["best_model_filename"] = str(best) if best.exists() else None
        return checkpoint
