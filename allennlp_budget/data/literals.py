"""A list or an object that stands in a table's cell."""

import ast
import json
from contextlib import suppress

LONGEST_CELL = 2**20


def literal_in(cell: str) -> object:
    """What JSON reads there, or else Python, since pandas writes so. Otherwise the cell itself."""
    for parse in (json.loads, ast.literal_eval) if len(cell) < LONGEST_CELL else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip())
    return cell
