"""A stand-in on loopback for an OpenAI-compatible server, which fails as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.corpus import SIGNAL


def label_for(text):
    return "pos" if set(text.split()) & set(SIGNAL["pos"]) else "neg"


def reply(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}, {}


def error(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def text_in(request):
    return json.loads(request["messages"][1]["content"])


@contextmanager
def endpoint(respond=lambda request: None):
    """`respond` gives a status, a body and headers; or None for the right answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                server.requests.append(request | {"key": self.headers["Authorization"]})
            right = reply(json.dumps({"label": label_for(text_in(request))}))
            status, body, headers = respond(request) or right
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *args):
            pass

    lock = threading.Lock()
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
