"""Clients that go away, that never finish, or that come from another site."""

import asyncio
import gc
import json
import os
import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager

import pytest
import uvicorn

from allennlp_budget.api import open_engine
from allennlp_budget.collector import collector_paused
from allennlp_budget.serving import connections
from allennlp_budget.serving.app import app_of
from allennlp_budget.serving.limits import Limits
from tests.server import serving


@pytest.fixture(scope="module")
def server(tags_export):
    with serving(tags_export, "--allow-host", "Models.example:443") as running:
        yield running


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234", "Origin": "http://[::1]:1234"}, 200),
        ({"Host": "models.example", "Origin": "https://models.example"}, 200),
        ({"Origin": "https://models.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example", "Origin": "http://localhost.other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_names_and_pages_are_answered(server, headers, status):
    with closing(server.connect()) as connection:
        connection.request("POST", "/classify", '{"text": "soup"}', headers)
        response = connection.getresponse()
        assert response.status == status
        assert ("--allow-host" in response.read().decode()) == (status == 403)


@contextmanager
def in_a_thread(engine):
    config = uvicorn.Config(
        app_of(engine, Limits()),
        http=connections.ImpatientProtocol,
        log_level="error",
        lifespan="off",
    )
    running = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=lambda: asyncio.run(running.serve([listener])))
        thread.start()
        try:
            yield listener.getsockname()
        finally:
            running.should_exit = True
            thread.join()


def request(body):
    data = json.dumps(body).encode()
    return b"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (
        len(data),
        data,
    )


def test_no_more_work_is_done_for_a_client_that_has_gone(tags_export, monkeypatch):
    engine, done, has_begun = open_engine(tags_export), [], threading.Event()
    answer = engine.output_lines

    def slowly(records, *settings):
        done.extend(records)
        has_begun.set()
        time.sleep(0.05 * len(records))
        return answer(records, *settings)

    monkeypatch.setattr(engine, "output_lines", slowly)
    with in_a_thread(engine) as address:
        with socket.create_connection(address) as client:
            client.sendall(request({"texts": ["soup " * 100] * 200}))
            has_begun.wait(30)
        time.sleep(0.2)
        with socket.create_connection(address) as client:
            client.sendall(request({"texts": ["song " * 100] * 10}))
            assert client.recv(12) == b"HTTP/1.1 200"
    # The two requests would have taken turns.
    assert ["soup" in record.texts[0] for record in done[-10:]] == [False] * 10


def test_headers_that_never_end_are_hung_up_on(tags_export, monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.3)
    with in_a_thread(open_engine(tags_export)) as address:
        for start in b"", b"POST /classify HTTP/1.1\r\nHo", request({"text": "a"}) + b"GET /he":
            with socket.create_connection(address, timeout=30) as client:
                client.sendall(start)
                received = b"".join(iter(lambda client=client: client.recv(4096), b""))
                assert received.count(b"HTTP/1.1 200") == (b"text" in start)


def test_idle_connections_give_way_to_a_new_one(tags_export, monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 1000)
    monkeypatch.setattr(connections.ImpatientProtocol, "most_connections", 5)
    with in_a_thread(open_engine(tags_export)) as address, ExitStack() as stack:
        first, *_, last = (
            stack.enter_context(socket.create_connection(address, 30)) for _ in range(9)
        )
        last.sendall(request({"text": "soup"}))
        assert (last.recv(12), first.recv(1)) == (b"HTTP/1.1 200", b"")


def test_a_fork_while_a_thread_predicts_leaves_the_collector_on():
    with collector_paused():
        if not (child := os.fork()):
            os._exit(gc.isenabled())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
