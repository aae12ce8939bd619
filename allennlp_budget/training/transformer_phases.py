import heapq
import random
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from more_itertools import chunked, unique_everseen

from allennlp_budget.components.models.exits import layer_count, mean_state, states_after
from allennlp_budget.components.models.piece_batches import run_in_batches
from allennlp_budget.components.models.piece_model import PieceModel
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.components.predictors.engine import engine_of
from allennlp_budget.components.readers.fields import record_in
from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.core.piece_vocabulary import PieceVocabulary
from allennlp_budget.core.pieces import Encoding
from allennlp_budget.fitting.census import FEWEST_HOLDERS
from allennlp_budget.schema.records import Record
from allennlp_budget.training.once import made_once
from allennlp_budget.training.phases import Phases
from allennlp_budget.training.progress import counted
from allennlp_budget.training.student import StudentTraining

_COUNTED_TEXTS, _COUNTED_CHARACTERS = 20_000, 4000
_EXIT_PIECES, _EXIT_BUDGETS = 150_000, (1, 0.3)


class TransformerPhases(Phases):
    """Before the usual phases it ranks the pieces. After them come the exits and the student."""

    _model: PieceModel

    def __init__(self, student: StudentTraining | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._student = student

    def _learn(self) -> dict[str, Any]:
        model = self._model
        model.take_piece_order(made_once(self._folder / "pieces.th", self._piece_order).numpy())
        metrics = super()._learn()
        model.eval()
        if model.task.has_classes:
            model.exits.load_state_dict(made_once(self._folder / "exits.th", self._exits))
        if self._student is not None and model.student is not None:
            given = self._texts, self._validation_loader, self._sample_words, self._seed
            metrics |= self._student.train(self._folder / "student", model, *given)
        return metrics

    @cached_property
    def _records(self) -> list[Record]:
        """A sample of the training texts, in a random order."""
        draw = random.Random(f"{self._seed} records").random
        records = filter(None, map(record_in, self._texts.reader.read(self._texts.path)))
        return heapq.nsmallest(_COUNTED_TEXTS, records, key=lambda _: draw())

    def _piece_order(self) -> torch.Tensor:
        """Rank by the pieces' counts. A rare one counts as absent, or it would spell its text."""
        pieces = self._model.pieces
        records = [*self._records, *self._texts.unlabelled[:_COUNTED_TEXTS]]
        counts: Counter[int] = Counter()
        holders: Counter[int] = Counter()
        for record in unique_everseen(records, key=lambda each: fingerprint(each.texts)):
            [encoding] = pieces.encode([each[:_COUNTED_CHARACTERS] for each in record.texts])
            counts.update(encoding.ids)
            holders.update(set(encoding.ids))
        common = {piece: counts[piece] for piece in counts if holders[piece] >= FEWEST_HOLDERS}
        return torch.tensor(PieceVocabulary(pieces.tokenizer).ranked(common), dtype=torch.int32)

    @torch.no_grad()
    def _exits(self) -> object:
        """After a third of the layers, and after two thirds."""
        model, layers = self._model, layer_count(self._model)
        depths = sorted({round(layers * share / 3) for share in (1, 2)} - {0, layers})

        def outputs(*inputs: torch.Tensor) -> torch.Tensor:
            with states_after(model, depths) as states:
                logits = model.logits_of(*inputs)
            return torch.cat([*(mean_state(each, inputs[1]) for each in states), logits], 1)

        if depths:
            chunks, labels = list(self._exit_fragments()), len(model.task.names)
            found: list[Matrix] = []
            with counted("The exits", len(chunks)) as report:
                for chunk in chunks:
                    report(len(found))
                    found.append(run_in_batches(model, outputs, chunk).float().cpu().numpy())
                report(len(found))
            rows = np.concatenate(found)
            states = np.hsplit(rows[:, :-labels], len(depths))
            model.exits.fit(depths, states, rows[:, -labels:], model.task)
        return model.exits.state_dict()

    def _exit_fragments(self) -> Iterator[list[Encoding]]:
        engine, left = engine_of(self._model), _EXIT_PIECES
        for batch in map(engine.read, chunked(self._records, 64)):
            cuts = (batch.cut(engine.dials.fragmenter(budget=each)) for each in _EXIT_BUDGETS)
            yield (encodings := [each for own in cuts for each in own.encodings])
            if (left := left - sum(map(len, encodings))) <= 0:
                return
