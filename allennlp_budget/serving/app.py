"""The routes."""

import asyncio
import base64
import hashlib
import json
import logging
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from allennlp_budget.errors import InputError
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.rows import Row
from allennlp_budget.serving.batcher import Batcher
from allennlp_budget.serving.bending import Bending
from allennlp_budget.serving.hosts import ANY_HOST, Hosts, OwnSiteOnly
from allennlp_budget.serving.jobs import Job, job_of
from allennlp_budget.serving.limits import Limits, Refusal
from allennlp_budget.serving.lingering import Lingering
from allennlp_budget.serving.metrics import Metrics
from allennlp_budget.serving.view import model_view, text_view

if TYPE_CHECKING:
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import Response

logger = logging.getLogger(__name__)

_BRIEF_SECONDS = 0.02  # A quicker answer is not worth watching its client for.


def app_of(
    engine: Engine, limits: Limits, bending: Bending | None = None, hosts: Hosts = ANY_HOST
) -> "Starlette":
    from starlette.applications import Starlette
    from starlette.exceptions import HTTPException
    from starlette.middleware import Middleware
    from starlette.routing import Route

    service = _Service(engine, limits, bending)
    routes = [
        Route("/", service.page),
        Route("/_page", service.view, methods=["GET", "POST"]),
        Route("/health", service.health),
        Route("/metrics", service.metrics),
        Route("/classify", service.classify, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Lingering), Middleware(OwnSiteOnly, hosts)],
        exception_handlers={HTTPException: _no_route},
    )


class _Service:
    def __init__(self, engine: Engine, limits: Limits, bending: Bending | None) -> None:
        self._engine, self._limits, self._batcher = engine, limits, Batcher(engine, bending)
        self._page = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        self._queue = 0
        self._run = uuid4().hex  # By this the page knows of a restart.
        stages = list(engine.frontier.stages) if engine.frontier else []
        self._metrics = Metrics(stages, lambda: self._queue)

    @cached_property
    def _model_view(self) -> Row:
        return model_view(self._engine, self._limits) | {"run": self._run}

    async def page(self, _: "Request") -> "Response":
        from starlette.responses import HTMLResponse

        return HTMLResponse(self._page, headers={"Content-Security-Policy": _policy(self._page)})

    async def view(self, request: "Request") -> "Response":
        if request.method != "POST":
            return _json(self._model_view)
        if request.headers.get("budget-run", self._run) != self._run:
            return _json({"error": "the server has been restarted"}, 409)
        return await self._answered(
            request, lambda job: asyncio.to_thread(text_view, self._engine, job)
        )

    async def health(self, _: "Request") -> "Response":
        engine, limits = self._engine, self._limits
        is_full = self._queue >= limits.max_queue
        state = {
            "status": "busy" if is_full else "ready",
            "queue": self._queue,
            "labels": engine.task.names,
            "selectors": sorted(engine.dials.scorers),
            "pairs": engine.task.pairs,
            "auto": engine.frontier is not None,
            "max_vocab_size": engine.dials.full_size,
            "limits": {k: v for k, v in vars(limits).items() if k.startswith("max_")},
        }
        return _json(state, 503 if is_full else 200)

    async def metrics(self, _: "Request") -> "Response":
        from starlette.responses import Response

        text, kind = self._metrics.page()
        return Response(text, media_type=kind)

    async def classify(self, request: "Request") -> "Response":
        start = time.monotonic()
        response = await self._answered(request, self._outputs)
        self._metrics.note_request(response.status_code, time.monotonic() - start)
        return response

    async def _outputs(self, job: Job) -> Row:
        outputs = await self._batcher.answer(job)
        self._metrics.note_answers(outputs)
        return outputs[0] if job.is_single else {"results": outputs}

    async def _answered(
        self, request: "Request", answer: Callable[[Job], Awaitable[Row]]
    ) -> "Response":
        from starlette.requests import ClientDisconnect

        if self._queue >= self._limits.max_queue:
            message = f"the queue is full, at {self._queue:,} requests; try again shortly"
            return _json({"error": message}, 503, {"Retry-After": "1"})
        self._queue += 1
        try:
            job = job_of(await self._body(request), self._engine, self._limits)
            return _json(await _while_connected(request, answer(job)))
        except InputError as error:
            return _json({"error": str(error)}, getattr(error, "status", 400))
        except ClientDisconnect:
            return _json({"error": "the client has gone"}, 400)
        except asyncio.CancelledError:  # A second Ctrl-C, or the end of the wait after SIGTERM.
            return _json({"error": "the server is stopping"}, 503)
        except Exception as error:
            # Not its message, which might quote a text.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s:\n%s", type(error).__name__, place)
            return _json({"error": f"the server failed, with {type(error).__name__}"}, 500)
        finally:
            self._queue -= 1

    async def _body(self, request: "Request") -> bytes:
        most, seconds = self._limits.max_body_bytes, self._limits.body_seconds
        too_large = Refusal(413, f"the body may have {most:,} bytes at most")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large

        async def read() -> bytes:
            body = bytearray()
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise too_large
            return bytes(body)

        try:
            return await asyncio.wait_for(read(), seconds)
        except asyncio.TimeoutError:
            raise Refusal(408, f"the body did not arrive within {seconds:g} seconds") from None


async def _while_connected(request: "Request", answering: Awaitable[Row]) -> Row:
    """Give the answer, but stop working on it if the client goes. The body must have been read."""
    from starlette.requests import ClientDisconnect

    work = asyncio.ensure_future(answering)
    try:
        await asyncio.wait([work], timeout=_BRIEF_SECONDS)
        if not work.done():
            gone = asyncio.ensure_future(request.receive())
            work.add_done_callback(lambda _: gone.cancel())
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        work.cancel()


async def _no_route(_: "Request", error: Any) -> "Response":
    message = (
        f"{error.detail.lower()}; the routes are POST /classify, and GET /health, /metrics and /"
    )
    return _json({"error": message}, error.status_code, error.headers)


def _json(
    content: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> "Response":
    from starlette.responses import Response

    own = {"X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(json.dumps(content) + "\n", status, own, "application/json")


def _policy(page: str) -> str:
    """The page may run its own script and style, and call this server."""
    rules = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for tag, content in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        rules.append(f"{tag}-src 'sha256-{digest}'")
    return "; ".join(rules)
