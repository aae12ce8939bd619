"""A refusal must reach a client that is still sending."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = 3


class Lingering:
    """Sends the answer at once, and then discards the rest of the request's body for a while.

    Closing a socket that has unread data resets it, and the client would never see its 413 or 503.
    """

    def __init__(self, app: "ASGIApp") -> None:
        self._app = app

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        has_more = True

        async def noted() -> "Message":
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def discard() -> None:
            while has_more:
                await noted()

        async def unhurried(message: "Message") -> None:
            if has_more and message["type"] == "http.response.body":
                await send({**message, "more_body": True})
                with suppress(asyncio.TimeoutError, asyncio.CancelledError):
                    await asyncio.wait_for(discard(), _SECONDS)
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, noted, unhurried)
