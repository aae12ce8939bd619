import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from allennlp_budget import load
from tests.corpus import planted, write_lines
from tests.server import serving

LIMITS = "--max-body-bytes", 20_000, "--max-texts", 40


@pytest.fixture(scope="module")
def server(export_path):
    with serving(export_path, *LIMITS) as running:
        yield running


def half_sent(server, body):
    connection = server.connect()
    connection.putrequest("POST", "/classify")
    connection.putheader("Content-Length", len(body))
    connection.endheaders(body[:5])
    return connection


def wait_for_queue(server, length):
    for _ in range(1000):
        if (health := server.ask(path="/health"))[1]["queue"] == length:
            return health
        time.sleep(0.01)
    raise AssertionError(health)


def test_it_is_ready_on_loopback(server):
    assert server.url.startswith("http://127.0.0.1:")
    status, health = server.ask(path="/health")
    assert (status, health["status"], health["auto"]) == (200, "ready", True)
    assert sorted(health["labels"]) == ["neg", "pos"]
    assert health["limits"] == {"max_body_bytes": 20_000, "max_texts": 40, "max_queue": 128}


def test_it_answers_as_classify_does_with_both_dials(server, run, export_path, tmp_path):
    lines = planted(20, seed=2)
    lines[3]["budget"], lines[4]["budget"] = 1, "auto"
    flags = "--budget", 0.2, "--vocab-size", 30, "--spans"
    output = run("classify", export_path, write_lines(tmp_path / "a.jsonl", lines), *flags)
    wanted = list(map(json.loads, output.splitlines()))
    dials = {"budget": 0.2, "vocab_size": 30}
    assert server.ask({"texts": lines} | dials) == (200, {"results": wanted})
    status, single = server.ask({"text": lines[0]["text"], "spans": False} | dials)
    assert (status, single["words_read"]) == (200, wanted[0]["words_read"])
    assert "spans" not in single
    assert server.ask({"texts": []}) == (200, {"results": []})
    assert server.ask({"texts": ["", "\ud800 好"]})[1]["results"][1]["spans"] == [[2, 3]]


def test_concurrent_clients_each_get_their_own_answer(server, export_path):
    texts = [each["text"] for each in planted(300, seed=3)]
    bodies = [{"id": n, "text": t, "budget": (0.1, 1)[n % 2]} for n, t in enumerate(texts)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(server.ask, bodies))
    model = load(export_path)
    for body, (status, answer) in zip(bodies, answers, strict=True):
        [wanted] = model.predict([body["text"]], body["budget"])
        assert (status, answer["id"], answer["spans"]) == (200, body["id"], wanted.spans)
        assert answer["probs"] == pytest.approx(wanted.probs, abs=1e-5)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "the body must be JSON"),
        (b'{"text": "\xff"}', 400, "utf-8"),
        (b"[" * 9000, 400, "nested too deeply"),
        (b'["a"]', 400, "must be an object"),
        (b'{"text": "a", "id": NaN}', 400, "NaN is not a finite number"),
        (b'{"text": "a", "id": 1e999}', 400, "1e999 is not a finite number"),
        ({}, 400, 'expected a string under "text"'),
        ({"text": 7}, 400, '"text" must be a string, not 7'),
        ({"text": "a", "bugdet": 0.2}, 400, 'unknown keys ["bugdet"]'),
        ({"text": "a", "texts": ["a"]}, 400, 'unknown keys ["text"]'),
        ({"text": "a", "budget": 2}, 400, "budget must be a number above 0 and at most 1, not 2"),
        ({"txts": ["a"]}, 400, "spans, text, texts"),
        ({"text": "a", "budget": "Auto"}, 400, 'budget must be "auto", or a number'),
        ({"text": "a", "vocab_size": True}, 400, "vocab_size must be a whole number"),
        ({"text": "a", "spans": "no"}, 400, '"spans" must be true or false'),
        ({"texts": "a"}, 400, '"texts" must be a list'),
        ({"texts": ["a", None]}, 400, 'texts[1]: "text" must be a string, not null'),
        ({"texts": [{"text": "a", "selector": []}]}, 400, "texts[0]: selector must be one of"),
        ({"text": "a", "max_words": 10**30}, 400, "the model's 2,000 at most"),
        ({"texts": [{"text": "a", "max_words": 2001}]}, 400, "2,000 at most, not 2001"),
        ({"texts": ["a"] * 41}, 413, "40 texts, not 41"),
        ({"text": "a" * 20_000}, 413, "20,000 bytes"),
        ([b" " * 7000] * 3, 413, "20,000 bytes"),  # In chunks, with no stated length.
        (None, 405, "POST /classify"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_bad_input_is_refused_with_its_cause(server, body, status, message):
    found, answer = server.ask(body)
    assert found == status
    assert message in answer["error"]


def test_a_full_queue_gives_503_and_sigterm_finishes_what_is_in_flight(export_path):
    body = json.dumps({"text": "a private and superb secret"}).encode()
    with serving(export_path, "--max-queue", 2) as server:
        assert server.ask({"text": "a secret", "budget": "secret"})[0] == 400
        half_sent(server, body).close()
        wait_for_queue(server, 0)
        slow = [half_sent(server, body), half_sent(server, body)]
        status, health = wait_for_queue(server, 2)
        assert (status, health["status"]) == (503, "busy")
        status, answer = server.ask(body)
        assert (status, "queue is full" in answer["error"]) == (503, True)

        server.process.terminate()
        with pytest.raises(ConnectionError):
            wait_for_queue(server, 3)
        for connection in slow:
            connection.send(body[5:])
            assert json.load(connection.getresponse())["label"] == "pos"
            connection.close()
        output, log = server.process.communicate(timeout=30)
    assert (server.process.returncode, output, log.count("\n")) == (0, "", 1)
    assert "secret" not in log


@pytest.mark.parametrize(("path", "status"), [("/classify", 413), ("/other", 404)])
def test_a_refusal_reaches_a_client_that_is_still_sending(server, path, status):
    with pytest.raises(HTTPError) as refusal:
        urlopen(server.url + path, b" " * 30_000_000)
    assert refusal.value.status == status


def test_a_second_ctrl_c_refuses_what_is_in_flight_without_a_traceback(export_path):
    with serving(export_path) as server:
        slow = half_sent(server, b'{"text": "superb"}')
        wait_for_queue(server, 1)
        server.process.send_signal(signal.SIGINT)
        with pytest.raises(ConnectionError):
            wait_for_queue(server, 2)
        server.process.send_signal(signal.SIGINT)
        assert json.load(slow.getresponse()) == {"error": "the server is stopping"}
        slow.close()
        assert "Traceback" not in server.process.communicate(timeout=30)[1]


def test_a_port_in_use_gets_one_line(run, server, export_path):
    run("serve", export_path, "--port", server.url.rpartition(":")[2], status=1)
    assert run.errors.startswith("allennlp-budget: cannot listen on 127.0.0.1, port")


def test_a_request_takes_promises_and_metrics_count_what_came_of_them(export_path):
    with serving(export_path, "--under-load", 2) as server:
        _, bent = server.ask({"text": "w1 superb", "top_k": 1, "explain": True})
        assert (list(bent["probs"]), bent["evidence"][0][:2]) == (["pos"], [3, 9])
        assert bent["max_drop"] == 0
        _, answer = server.ask({"texts": ["superb lovely", "w1 moving"], "max_drop": 100})
        assert [("max_drop" in e, e["stage"]) for e in answer["results"]] == [(False, "linear")] * 2
        status, refusal = server.ask({"text": "w1", "max_error": {"pos": 0.1}})
        assert (status, "validation rows" in refusal["error"]) == (400, True)
        with urlopen(f"{server.url}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
    found = {(e.name, *e.labels.values()): e.value for own in families for e in own.samples}
    for (name, *labels), wanted in {
        ("requests_total", "200"): 2,
        ("requests_total", "400"): 1,
        ("request_seconds_count",): 2,
        ("texts_total", "linear"): 2,
        ("texts_total", bent["stage"]): 1,
        ("abstentions_total",): 0,
        ("queue",): 0,
    }.items():
        assert found[(f"allennlp_budget_{name}", *labels)] == wanted
