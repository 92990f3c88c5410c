"""`mteval collect serve` as a process, and people who answer on it over HTTP."""

import http.client
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import urlencode, urlsplit

from mteval.collect.people import organiser_link
from mteval.collect.server import open_app, server_of
from tests import patience


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    organiser: str

    @property
    def port(self):
        return urlsplit(self.url).port


@contextmanager
def serving(root, port=0):
    command = [sys.executable, "-m", "mteval", "collect", "serve", "--port", str(port), "--json"]
    with (
        (root / "server.log").open("a") as log,
        subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            printed = "".join(takewhile(lambda line: line != "}\n", process.stdout))
            yield Server(process, **json.loads(printed + "}"))
        finally:
            process.kill()


class ClockedServer:
    """The server in a thread of this process, with a clock that runs and can be put forward."""

    ahead = 0.0

    @contextmanager
    def running(self, root):
        with (
            open_app(root, lambda: time.time() + self.ahead) as app,
            socket.create_server(("127.0.0.1", 0)) as listener,
        ):
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self.port}"
            self.organiser = organiser_link(app.state.store, self.url)
            server = server_of(app)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield self
            finally:
                server.should_exit = True
                thread.join()


class Visitor:
    """One person's connection. It is lighter than httpx, which would itself be the bottleneck."""

    def __init__(self, link):
        address = urlsplit(link)
        self.path = address.path
        self.connection = http.client.HTTPConnection(address.netloc, timeout=patience.SECONDS)

    def send(self, headers=(), **form):
        """POST the form, or GET without one. Returns the status."""
        headers = {"Content-Type": "application/x-www-form-urlencoded", **dict(headers)}
        self.connection.request(
            "POST" if form else "GET", self.path, urlencode(form).encode() or None, headers
        )
        reply = self.connection.getresponse()
        reply.read()
        return reply.status
