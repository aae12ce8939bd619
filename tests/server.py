"""The real `allennlp-budget serve`, in its own process."""

import http.client
import json
import subprocess
import sys
from contextlib import closing, contextmanager


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url, process.stderr.read()

    def connect(self):
        return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=30)

    def ask(self, body=None, path="/classify"):
        data = json.dumps(body) if isinstance(body, dict) else body
        with closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, data)
            response = connection.getresponse()
            return response.status, json.load(response)


@contextmanager
def serving(*args):
    command = [sys.executable, "-m", "allennlp_budget.commands.main", "serve", *map(str, args)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, "--port", "0"], stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
