"""The first line of a word list."""

from allennlp_budget.schema.formats import Stored, WordRules

MARK = "# allennlp-budget word list "


class WordListHeader(Stored, omit_defaults=True):
    format_version: int
    words: int
    word_rules: WordRules
    selector: str
    max_words: int
    cut: str
    unit: str
    unit_rule: str
    unlisted: float | None = None
    """The score of a word that is not listed. Without it, such a word comes last."""
    quantiles: list[str] | None = None
    """For the threshold cut. They are strings, because JSON has no number for -inf."""
