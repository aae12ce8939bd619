from dataclasses import dataclass

from allennlp_budget.errors import InputError


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 1_000_000
    max_texts: int = 256
    """In one request."""
    max_queue: int = 128
    """Requests that are being received, are waiting, or are being answered."""
    body_seconds: float = 30
    """A client that sends more slowly would hold its place in the queue for ever."""


class Refusal(InputError):
    """A request that gets another status than 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
