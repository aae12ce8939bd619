"""The most that we read. Past these, a file is far more likely a mistake than data."""

from allennlp_budget.errors import InputError

MAX_UNPACKED_BYTES = 2 * 2**30


def check_unpacked_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB; "
            "unpack it yourself"
        )
