"""Connections that never finish a request's headers are closed, so that they cannot add up."""

import asyncio
import errno
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from allennlp_budget.extras import base_class

if TYPE_CHECKING:
    from uvicorn.protocols.http.h11_impl import H11Protocol
else:
    H11Protocol = base_class("uvicorn.protocols.http.h11_impl", "H11Protocol")

HEADER_SECONDS = 10
_SPARE_FILES = 64


class ImpatientProtocol(H11Protocol):
    """uvicorn itself times only a connection that sends nothing after an answer."""

    most_connections = sys.maxsize
    _waiting: dict["ImpatientProtocol", asyncio.TimerHandle] = {}  # noqa: RUF012
    """The connections that owe a request's headers, the oldest first."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.loop.set_exception_handler(_report_unless_out_of_files)
        if len(self.connections) > self.most_connections and self._waiting:
            next(iter(self._waiting))._give_up()
        self._start_waiting()

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle is not None and not self.cycle.response_complete:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        self._start_waiting()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _start_waiting(self) -> None:
        self._stop_waiting()
        self._waiting[self] = self.loop.call_later(HEADER_SECONDS, self._give_up)

    def _stop_waiting(self) -> None:
        if (timer := self._waiting.pop(self, None)) is not None:
            timer.cancel()

    def _give_up(self) -> None:
        self._stop_waiting()
        self.transport.close()


def limit_connections() -> None:
    """Take as many open files as the system allows, and keep some from the connections."""
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):  # macOS states more than it gives.
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if files != resource.RLIM_INFINITY:
            ImpatientProtocol.most_connections = max(files - _SPARE_FILES, files // 2)


def _report_unless_out_of_files(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio accepts again after a second, but would first log a traceback for each attempt."""
    if getattr(context.get("exception"), "errno", None) not in (errno.EMFILE, errno.ENFILE):
        loop.default_exception_handler(context)
