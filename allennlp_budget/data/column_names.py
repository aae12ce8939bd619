"""What people call their columns. Earlier groups are surer than later ones."""

import re

TEXT_NAMES = (
    {"text"},
    {
        *("sentence", "review", "content", "message", "body", "tweet", "comment", "document"),
        *("utterance", "description", "abstract", "title", "headline", "question", "query"),
        *("feedback", "post", "summary", "subject", "phrase", "input", "sms", "doc"),
    },
)
LABEL_NAMES = (
    {"label", "labels"},
    {"class", "category", "target", "intent", "sentiment", "topic", "polarity", "emotion", "y"},
    {"tag", "tags", "rating", "stars", "score", "type", "value"},
)
_CLASS_NAMES = {
    *("class", "category", "subcategory", "intent", "topic", "tag", "type", "code", "group"),
    *("department", "queue", "cluster", "section"),
}
_PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["test", "testing"], "test"),
    **dict.fromkeys(["dev", "val", "valid", "validation"], "validation"),
}
PAIR_NAMES = ("premise", "hypothesis"), ("sentence1", "sentence2"), ("sentence a", "sentence b")


def plain_name(name: str) -> str:
    """`reviewText`, `Review_Text` and ` review text ` are all "review text"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def rank_of(name: str, groups: tuple[set[str], ...]) -> int | None:
    """How well a name fits: 0 is best. A whole name beats the last word of one."""
    plain = plain_name(name)
    if len(words := plain.split()) > 3:
        return None
    for rank, group in enumerate(groups):
        if plain in group:
            return 2 * rank
        if len(words) > 1 and words[-1] in group:
            return 2 * rank + 1
    return None


def is_text_name(name: str) -> bool:
    return rank_of(name, TEXT_NAMES) in (0, 1, 2)


def is_label_name(name: str) -> bool:
    return rank_of(name, LABEL_NAMES[:2]) is not None


def is_class_name(name: str) -> bool:
    """Whether numbers under it are codes, and no measurements."""
    return rank_of(name, (_CLASS_NAMES,)) is not None or any(
        plain_name(name) == f"{each} {end}"
        for each in _CLASS_NAMES
        for end in ("id", "no", "number")
    )


def is_part_name(name: str) -> bool:
    return bool(parts_named_in(name))


def parts_named_in(name: str) -> set[str]:
    """Give those of "train", "validation" and "test" that a name or a path speaks of."""
    return {_PARTS[word] for word in re.findall("[a-z]+", plain_name(name)) if word in _PARTS}


def stem_of(name: str) -> str:
    """Give a name without its number. "Code 1", "code2" and "Code (3)" are all "code"."""
    return plain_name(name).rstrip("0123456789 ")


def is_id_name(name: str) -> bool:
    return (
        plain_name(name) in ("idx", "index", "uid", "unnamed 0")
        or rank_of(name, ({"id"},)) is not None
    )


def is_exact_name(name: str) -> bool:
    """A known name as a whole, which a short text such as "send a message" is not."""
    return is_known_name(name) and len(plain_name(name).split()) == 1


def is_known_name(name: str) -> bool:
    if len(name) > 40:
        return False
    is_pair = any(plain_name(name) in pair for pair in PAIR_NAMES)
    is_label = rank_of(name, LABEL_NAMES) in (0, 1, 2, 4)
    return is_pair or is_label or is_text_name(name) or is_id_name(name)
