"""Which pieces a transformer knows at a given `vocab_size`.

A piece that is dropped leaves the tokenizer, so a word that needs it is split into shorter ones.
The others keep their ids.
"""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

# Latin letters, and the 256 that stand for bytes in a byte-level tokenizer, come before this.
_FIRST_RARE_LETTER = "\u0144"
_BYTE, _SPARE = re.compile(r"<0x[0-9A-F]{2}>"), re.compile(r"\[unused\d+\]")
_HOLE = " "  # A unigram model numbers its pieces by place. It never meets a plain space.


class PieceVocabulary:
    def __init__(self, tokenizer: str) -> None:
        """From what a `tokenizer.json` holds."""
        self._whole = json.loads(tokenizer)
        self._model = model = self._whole["model"]
        self._prefix = model.get("continuing_subword_prefix") or ""
        self._added = {each["content"]: each["id"] for each in self._whole["added_tokens"]}
        own = model["vocab"]
        if not isinstance(own, dict):
            own = {piece: at for at, (piece, _) in enumerate(own) if piece != _HOLE}
        self.ids: dict[str, int] = own | self._added

    def needed(self) -> set[int]:
        """Special pieces, and enough letters to spell any English word. They stay at any size."""
        named = {*self._added, self._model.get("unk_token"), "▁"}
        return {
            at
            for piece, at in self.ids.items()
            if piece in named
            or at == self._model.get("unk_id")
            or _BYTE.fullmatch(piece)
            or (len(bare := self._bare(piece)) == 1 and bare < _FIRST_RARE_LETTER)
        }

    def ranked(self, counts: Mapping[int, int]) -> list[int]:
        """The ids from best to worst: by their counts, and then in the tokenizer's own order.

        A piece comes after its letters, and after the two from which a merge makes it.
        """
        needed = self.needed()

        def worth(piece: str) -> tuple[bool, int, bool, int]:
            at, is_odd = self.ids[piece], len(self._bare(piece)) == 1 or _SPARE.fullmatch(piece)
            return at not in needed, -counts.get(at, 0), bool(is_odd), at

        places = {piece: place for place, piece in enumerate(sorted(self.ids, key=worth))}
        makers = [(made, parts) for *parts, made in self._merges()]
        makers += [
            (
                piece,
                [start + letter for letter in self._bare(piece) for start in ("", self._prefix)],
            )
            for piece, at in self.ids.items()
            if at not in needed
        ]
        for made, parts in sorted(makers, key=lambda each: -len(self._bare(each[0]))):
            for part in filter(places.__contains__, parts):
                places[part] = min(places[part], places[made])
        best = sorted(places, key=lambda p: (self.ids[p] not in needed, places[p], len(p)))
        return [self.ids[piece] for piece in best]

    def with_only(self, ids: Collection[int]) -> str:
        """A `tokenizer.json` that has these pieces, and the needed ones."""
        wanted, model = self.needed().union(ids), dict(self._model)
        # An added piece keeps its id only if the model has it too.
        kept = {piece: at for piece, at in self.ids.items() if at in wanted}
        if isinstance(scored := model["vocab"], dict):
            model["vocab"] = kept
        else:
            hole = [_HOLE, min(score for _, score in scored)]
            model["vocab"] = [each if at in wanted else hole for at, each in enumerate(scored)]
        if "merges" in model:
            merges = zip(model["merges"], self._merges(), strict=True)
            model["merges"] = [own for own, pieces in merges if all(p in kept for p in pieces)]
        return json.dumps(self._whole | {"model": model}, ensure_ascii=False, separators=(",", ":"))

    def _merges(self) -> list[tuple[str, str, str]]:
        """Two pieces, and the one that they make."""
        given: list[Any] = self._model.get("merges", [])
        pairs = (each.split(" ") if isinstance(each, str) else each for each in given)
        return [(left, right, left + self._bare(right)) for left, right in pairs]

    def _bare(self, piece: str) -> str:
        return piece.removeprefix(self._prefix) or piece
