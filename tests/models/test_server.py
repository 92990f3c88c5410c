"""A real OpenAI-compatible server on loopback: `transformers serve`, with a small chat model."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

import mteval
from mteval.metrics.settings import JudgeSettings, MetricSettings
from mteval.toefl.reader import Item, build_reader
from mteval.toefl.reader_settings import ReaderSettings
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.files import FORMATS, toml, write_all
from tests.models.conftest import CHAT

PROMPT = "What is the capital of {source}? Answer in one word."
SOURCES = ["France", "the United Kingdom"]


@pytest.fixture(scope="module")
def base_url(transformers, tmp_path_factory):
    for module in ("accelerate", "fastapi", "openai"):
        pytest.importorskip(module, reason='the server is not installed: pip install "transformers[serving]"')
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", CHAT, "--dtype", "float32"]
    command += ["--device", "cpu", "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_for(server, f"http://127.0.0.1:{port}/health", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_for(server, url, log):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(url, trust_env=False).is_success:
                return
        time.sleep(0.2)
    pytest.fail(f"The server did not start:\n{log.read_text()}")


def test_the_served_model_says_what_it_says_in_this_process(base_url, tmp_path):
    job = make_job(SOURCES, tmp_path, pair="en-de")
    served = make_adapter("openai", model=CHAT, base_url=base_url, prompt=PROMPT, max_tokens=60)
    local = make_adapter("transformers", model=CHAT, prompt=PROMPT, dtype="float32", device="cpu")

    outputs = outputs_of(served, job)

    assert outputs == outputs_of(local, job)
    assert "Paris" in outputs[0]


def test_a_reply_that_the_server_cuts_off_is_a_failure_and_its_tokens_are_counted(base_url, tmp_path):
    adapter = make_adapter("openai", model=CHAT, base_url=base_url, max_tokens=2)

    (batch,) = adapter.translate(make_job(["The old house by the river is small."], tmp_path, pair="en-de"))

    assert "cut off" in batch.outputs[0].reason
    assert batch.usage["output_tokens"] == 2


def test_a_served_reader_chooses_as_the_same_model_does_in_this_process(base_url, tmp_path):
    items = [Item("it", "The cat is black.", "What colour is the cat?", ("black", "white"))]
    served = build_reader(ReaderSettings(model=CHAT, base_url=base_url, extra={"max_tokens": 99}), tmp_path)
    local = build_reader(ReaderSettings(model=CHAT, dtype="float32", device="cpu"), tmp_path)

    assert list(served.choose(items)) == list(local.choose(items))


def test_a_judge_too_small_for_the_task_has_each_segment_judged_or_counted(base_url):
    judge = JudgeSettings(model=CHAT, base_url=base_url, extra={"max_tokens": 30}, concurrency=1)
    lines, sources = ["Good morning.", ""], ["Guten Morgen.", "Danke."]

    result = mteval.compare(lines, lines, None, "de-en", sources, metrics=MetricSettings(judge=judge))

    unjudged = [s for note in result.grounds.notes if note.kind == "gate.unreviewed" for s in note.segments]
    assert unjudged in ([], ["1"])
    assert (result.verdict, result.metrics["judge"].delta) == ("pass", 0)


@pytest.mark.parametrize(
    "fault",
    [
        'extra = { max_tokens = 1, logit_bias = "none" }',
        'extra = { max_tokens = 1, "Varroa pollen" = "巣箱 花粉" }',
        "extra = { max_tokens = 1 }",
    ],
    ids=["a wrong type", "an error that quotes the request", "a reply cut off"],
)
def test_a_real_servers_errors_show_none_of_a_restricted_study(base_url, cli, tmp_path, fault):
    folder = shutil.copytree(FORMATS / "study-1", tmp_path / "corpora/nature")
    reader = toml(model=CHAT, base_url=base_url, instruction="Describe the passage.", concurrency=1)
    files = {
        "mteval.toml": f"withhold_text = true\n[reader]\ngate = true\n{reader}{fault}",
        "systems/mt.toml": toml(adapter="file", pair="en-ja", path="mt.txt"),
        "mt.txt": ["花粉", "Varroa", "満潮"],
    }
    write_all(tmp_path, files)

    asking = [
        cli(*command) for command in (["toefl", "read"], ["check"], ["run", "--verbose"], ["run", "--json"])
    ]
    showing = [cli(*command) for command in (["history", "--json"], ["export", "runs"], ["report"])]

    assert [result.code for result in asking] == [3] * 4
    written = [path.read_text("utf-8") for path in (tmp_path / "results").glob("*.*")]
    shown = "".join([*written, *(result.stdout + result.stderr for result in asking + showing)])
    assert [word for word in ("Varroa", "pollen", "巣箱", "花粉", "満潮") if word in shown] == []
    cause = cli("toefl", "read", folder, "--include-withheld").stderr
    assert ("Varroa" if "Varroa" in fault else "failed on question") in cause
