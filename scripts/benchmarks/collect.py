"""How long a save takes while 200 people each answer once a second, and what a killed server loses.

A save is timed from when it was due, so a client that falls behind cannot hide a slow server. Each person
sends as the page's script does, and loads the next page.
Run: python scripts/benchmarks/collect.py
"""

import http.client
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from mteval.io.tables import read_table

PEOPLE, SECONDS, TARGET_MS = 200, 20, 150


def mteval(root, *arguments):
    command = [sys.executable, "-m", "mteval", "collect", *map(str, arguments), "--json"]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def printed(process):
    """The JSON object on stdout, without waiting for the process to end."""
    return json.loads("".join(takewhile(lambda line: line != "}\n", process.stdout)) + "}")


def make_project(root):
    folder = root / "corpora/load"
    folder.mkdir(parents=True)
    (root / "mteval.toml").touch()
    (folder / "corpus.toml").write_text('pair = "ja-en"\nsource = "text.txt"\nreferences = ["text.txt"]\n')
    (folder / "text.txt").write_text(
        "".join(f"これは{n}番目の文です。\n" for n in range(100)), encoding="utf-8"
    )


def send(connection, path, status, accept="text/html", **form):
    """POST the form, or GET without one. Returns the reply's body."""
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": accept}
    connection.request("POST" if form else "GET", path, urlencode(form).encode() or None, headers)
    reply = connection.getresponse()
    if reply.status != status:
        raise RuntimeError(f"status {reply.status}")
    return reply.read()


def answer(invitation, start):
    """{text: milliseconds} for each acknowledged answer."""
    address, saved = urlsplit(invitation["link"]), {}
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    with closing(connection), suppress(OSError, http.client.HTTPException):
        send(connection, address.path, 303, consent="yes", score=600, date=date.today())
        for position in range(1, SECONDS + 1):
            send(connection, f"{address.path}?task={position}", 200)
            due, text = start + position, f"This is answer {position} of {invitation['id']}."
            time.sleep(max(0, due - time.perf_counter()))
            edit = {"translation": text, "translation.version": round(time.time() * 1000)}
            send(connection, address.path, 200, "application/json", position=position, **edit)
            saved[text] = 1000 * (time.perf_counter() - due)
    return saved


def measure(root, spread, kill_after=None):
    make_project(root)
    with mteval(root, "serve", "--port", 0) as server, ThreadPoolExecutor(PEOPLE) as pool:
        try:
            with mteval(
                root, "invite", "load", "--count", PEOPLE, "--base-url", printed(server)["url"]
            ) as invite:
                invitations = printed(invite)["invitations"]
            starts = [time.perf_counter() + 2 + spread * n / PEOPLE for n in range(PEOPLE)]
            if kill_after:
                threading.Timer(2 + kill_after, os.kill, (server.pid, signal.SIGKILL)).start()
            saved = {text: ms for each in pool.map(answer, invitations, starts) for text, ms in each.items()}
        finally:
            os.kill(server.pid, signal.SIGKILL)
            usage = os.wait4(server.pid, 0)[2]
    mteval(root, "export").communicate()
    stored = Counter(read_table(root / "collected/load/answers.csv", ["translation"]).text("translation"))
    return saved, sum(stored[text] != 1 for text in saved), usage.ru_utime + usage.ru_stime


def main():
    print(
        f"{PEOPLE} people, one answer each per second; the target is a 95th percentile under {TARGET_MS} ms"
    )
    for label, spread, kill_after in (
        ("spread over each second", 1, None),
        ("all at the same instant", 0, None),
        ("spread, server killed midway", 1, SECONDS / 2),
    ):
        with tempfile.TemporaryDirectory() as folder:
            saved, wrong, cpu = measure(Path(folder), spread, kill_after)
        cuts = statistics.quantiles(saved.values(), n=100)
        print(
            f"{label:<29} {len(saved):>5} of {PEOPLE * SECONDS} acknowledged, {wrong} lost or doubled; "
            f"median {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms, p99 {cuts[98]:.1f} ms; "
            f"the server's CPU time {cpu:.1f} s"
        )


if __name__ == "__main__":
    main()
