"""Outside programs for the tests of pages, metrics and alerts, all on loopback."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from tests.servers import DEADLINE

DEPLOY = Path(__file__).parents[1] / "deploy"


def tool(*names):
    """The path of a program, which may go by several names. Without it, the test is skipped."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"{names[0]} is not installed"
    )


def run(name, *arguments, stdin=None):
    """A program's output, once it has succeeded."""
    command = [tool(name), *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def get(url, **options):
    return httpx2.get(url, timeout=DEADLINE, trust_env=False, **options)


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


class Receiver(ThreadingHTTPServer):
    """A webhook that keeps what it is sent. It answers with `statuses` in turn, then with 200."""

    def __init__(self, statuses=(), retry_after=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/s3cret"
        self.statuses, self.bodies, self.headers = list(statuses), [], []
        self.retry_after = retry_after
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers.append(self.headers)
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.answering.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    def log_message(self, *_):
        pass
