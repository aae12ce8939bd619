"""An encoder's states on disk, so that no text is encoded twice."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from allennlp_budget.atomic import atomic_path
from allennlp_budget.components.models.frozen_encoder import FrozenEncoder
from allennlp_budget.core.pieces import Encoding
from allennlp_budget.fitting.hinge import Matrix
from allennlp_budget.inference.folder import Arrays, arrays_in, file_of


class KeptStates:
    """They are found by a text's pieces. Each encoder has a folder, named after its weights."""

    def __init__(self, encoder: FrozenEncoder, folder: Path) -> None:
        weights = hashlib.blake2b(digest_size=8)
        for each in encoder.transformer.parameters():
            weights.update(each.detach().cpu().contiguous().numpy())
        self._encoder, self._folder = encoder, folder / weights.hexdigest()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._known: dict[bytes, Matrix] = {}
        for path in self._folder.glob("[0-9a-f]*.npz"):
            arrays = arrays_in(path.read_bytes())
            self._known.update(zip(map(bytes, arrays["keys"]), arrays["states"], strict=True))

    def states(self, encodings: Sequence[Encoding]) -> Matrix:
        keys = [_digest(np.array(each.ids, np.int32).tobytes()) for each in encodings]
        new = {key: own for key, own in zip(keys, encodings, strict=True) if key not in self._known}
        if new:
            states, names = self._encoder.states(list(new.values())), b"".join(new)
            made: Arrays = {
                "keys": np.frombuffer(names, np.uint8).reshape(len(new), -1),
                "states": states.astype(np.float16),
            }
            with atomic_path(self._folder / f"{_digest(names).hex()}.npz") as scratch:
                scratch.write_bytes(file_of(made))
            self._known.update(zip(new, made["states"], strict=True))
        return np.array([self._known[key] for key in keys], np.float32)


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
