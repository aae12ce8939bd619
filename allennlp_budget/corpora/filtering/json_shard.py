"""A shard of JSON Lines."""

import json
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TextIO

import msgspec

from allennlp_budget.corpora.filtering.text_shard import (
    UNREADABLE,
    Parsed,
    TextShard,
    stray_byte_in,
)
from allennlp_budget.data.compression import opened
from allennlp_budget.errors import InputError
from allennlp_budget.schema import rows as limits
from allennlp_budget.schema.rows import Row, parse_row

_decode = msgspec.json.Decoder(dict).decode


class JsonShard(TextShard):
    @cached_property
    def encoding(self) -> str:
        """JSON is in Unicode, so a stray byte spoils its own row and no other."""
        try:
            with opened(self.path) as file:
                return self.options.encoding or json.detect_encoding(file.read(4))
        except UNREADABLE:
            return "utf-8"

    def _parsed(self, file: TextIO) -> Iterator[Parsed]:
        most = limits.MAX_TEXT_CHARACTERS
        lines = iter(partial(file.readline, most), "")
        for number, line in enumerate(lines, start=1):
            if len(line) == most and line[-1] not in "\r\n":
                rest = line
                while len(rest) == most and rest[-1] not in "\r\n":
                    rest = next(lines, "")
                yield (
                    number,
                    line[:1000],
                    InputError(f"it is over the limit of {most:,} characters"),
                )
                continue
            try:
                row: Row | InputError = _decode(line)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                if not line.strip("\ufeff\x1a \t\r\n"):
                    continue
                line = line.lstrip("\ufeff")
                row = stray_byte_in(line, self.encoding) or _leniently(line)
            yield number, line, row

    def _with_scores(self, rows: Iterator[str], scores: list[str]) -> str:
        key = f", {json.dumps(self.score_field)}: "
        pairs = zip(rows, scores, strict=False)
        return "".join([f"{row.rstrip()[:-1]}{key}{score}}}\n" for row, score in pairs])


def _leniently(line: str) -> Row | InputError:
    """Python's own parser takes NaN, and the other things that Python itself writes."""
    try:
        return parse_row(line)
    except InputError as error:
        return error
