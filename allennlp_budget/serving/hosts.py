"""A web page on another site must not be able to use a server on its visitor's machine."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from allennlp_budget.errors import shown

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


@dataclass(frozen=True)
class Hosts:
    """The names under which the server may be reached, beside those of loopback."""

    allowed: frozenset[str] = frozenset()
    is_open: bool = True
    """Whether any name will do, as on an address that other machines can reach."""

    @classmethod
    def of(cls, address: str, names: Sequence[str]) -> "Hosts":
        allowed = frozenset(_name_in(name if "//" in name else f"//{name}") for name in names)
        return cls(allowed, not names and not _is_loopback(address))

    def refusal(self, method: str, headers: dict[str, str]) -> str | None:
        host = headers.get("host", "localhost")
        name = _name_in(f"//{host}")
        # A site that points its own name at this machine still sends that name.
        if not (self.is_open or name in self.allowed or _is_loopback(name)):
            return f"this server does not answer as {shown(name)}; start it with --allow-host NAME"
        origin = headers.get("origin")
        if origin is None or method in ("GET", "HEAD"):
            return None
        is_own = origin.partition("//")[2].lower() == host.lower()
        if (
            is_own
            or _name_in(origin) in self.allowed
            or headers.get("sec-fetch-site") == "same-origin"
        ):
            return None
        return (
            f"a page of {shown(origin)} may not call this server; start it with --allow-host NAME"
        )


ANY_HOST = Hosts()


class OwnSiteOnly:
    """Answers 403 to a request that `hosts` refuses."""

    def __init__(self, app: "ASGIApp", hosts: Hosts) -> None:
        self._app = app
        self._hosts = hosts

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        headers = {
            key.decode("latin-1"): value.decode("latin-1") for key, value in scope["headers"]
        }
        refusal = self._hosts.refusal(scope.get("method", "POST"), headers)
        if refusal is None:
            return await self._app(scope, receive, send)
        from starlette.responses import Response

        body = json.dumps({"error": refusal}) + "\n"
        return await Response(body, 403, media_type="application/json")(scope, receive, send)


def _name_in(url: str) -> str:
    with suppress(ValueError):
        return (urlsplit(url).hostname or "?").removesuffix(".")
    return "?"


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback
    return name == "localhost" or name.endswith(".localhost")
