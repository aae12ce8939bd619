"""Answer POST /classify over HTTP, with a page at / that shows why a text gets its answer."""

import signal
import socket
from argparse import ArgumentParser, Namespace

from allennlp_budget.commands.console import say
from allennlp_budget.commands.data_arguments import MODEL_HELP
from allennlp_budget.errors import InputError, located
from allennlp_budget.extras import need_extra
from allennlp_budget.schema.checks import checked_count, checked_percent
from allennlp_budget.serving.limits import Limits

# After SIGTERM. A client that never reads its answer would otherwise keep the server alive.
_LAST_SECONDS = 300
_LIMITS = {
    "max_body_bytes": "refuse a body of over N bytes with status 413",
    "max_texts": "refuse a request of over N texts with status 413",
    "max_queue": "refuse further requests with status 503 while N are in hand",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="listen on this address (default: 127.0.0.1, which only this machine can reach)",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="accept requests under this name too, such as a proxy's; repeat the flag for more",
    )
    parser.add_argument(
        "--port",
        type=int,
        default=8000,
        help="listen on this port, or on any free one for 0 (default: 8000)",
    )
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="give torch or a transformer this many threads (default: one for each core)",
    )
    parser.add_argument(
        "--under-load",
        type=float,
        metavar="POINTS",
        help="while requests queue, answer faster and lose at most this many points of accuracy",
    )
    for name, meaning in _LIMITS.items():
        flag, usual = f"--{name.replace('_', '-')}", getattr(Limits, name)
        parser.add_argument(
            flag, type=int, default=usual, metavar="N", help=f"{meaning} (default: {usual})"
        )


def run(args: Namespace) -> None:
    need_extra("serve", "serving", "starlette", "uvicorn", "prometheus_client")
    import uvicorn

    from allennlp_budget.api import open_engine
    from allennlp_budget.serving.app import app_of
    from allennlp_budget.serving.bending import Bending
    from allennlp_budget.serving.connections import ImpatientProtocol, limit_connections
    from allennlp_budget.serving.hosts import Hosts

    checked_percent(args.under_load or 0, "--under-load")
    limits = {n: checked_count(getattr(args, n), f"--{n.replace('_', '-')}") for n in _LIMITS}
    with _bound(args.host, args.port) as listener:
        engine = open_engine(args.model, args.threads)
        engine.predict([engine.blank()])  # The first call is slow.
        bending = None
        if args.under_load is not None:
            with located("--under-load"):
                bending = Bending(engine, args.under_load, args.max_queue)
            if not bending.has_choice:
                say(
                    f"--under-load has no effect: no faster setting is certified to lose at most "
                    f"{args.under_load:g} points"
                )
        host, port = listener.getsockname()[:2]
        app = app_of(engine, Limits(**limits), bending, Hosts.of(host, args.allow_host))
        limit_connections()
        config = uvicorn.Config(
            app,
            http=ImpatientProtocol,
            ws="none",
            log_level="error",
            access_log=False,
            lifespan="off",
            timeout_graceful_shutdown=_LAST_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn finishes the requests in flight, and then passes the signal on to this handler.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        listener.listen(config.backlog)
        say(f"Serving {args.model}; stop it with Ctrl-C")
        print(f"http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        server.run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a port in use is reported at once."""
    if not 0 <= port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    if not host:
        raise InputError("--host is empty; 0.0.0.0 means every address")
    # asyncio turns off Nagle's delay only if the socket names its protocol.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    # On Windows, SO_REUSEADDR would let a second server take a port that is in use.
    reuse = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
    listener.setsockopt(socket.SOL_SOCKET, reuse, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    return listener
