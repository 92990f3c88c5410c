"""Services and commands as a user meets them, through `mteval run`."""

import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from mteval.project.systems import load_system
from tests.adapters.servers import (
    KEY,
    SERVICES,
    Response,
    chat_reply,
    chat_source,
    openai,
    rendering,
    settings_for,
)
from tests.files import TEMPLATES, toml, write

SOURCES = [f"文 {n}" for n in range(60)]


@pytest.fixture(autouse=True)
def project(tmp_path):
    """Its references are the stand-ins' translations, so that complete and ordered output scores 100."""
    corpus = tmp_path / "corpora/sample"
    (tmp_path / "systems").mkdir()
    write(tmp_path / "mteval.toml", "")
    write(corpus / "corpus.toml", toml(pair="ja-en", source="ja.txt", references=["en.txt"]))
    write(corpus / "ja.txt", SOURCES)
    write(corpus / "en.txt", map(rendering, SOURCES))


def define(folder, adapter, name="mine", **settings):
    values = {"adapter": adapter, "pair": "ja-en", **settings}
    write(folder / f"systems/{name}.toml", toml(**values))


def counts(result):
    [run] = result.json["runs"]
    return run["translated"], run["reused"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_after_a_kill_resume_repeats_only_the_requests_in_flight(cli, serve, tmp_path, ending):
    stuck = threading.Event()

    def respond(request):
        if len(server.requests) <= 25 or stuck.is_set():
            return openai(request)
        if len(server.requests) == 25 + 4:
            stuck.set()
        return Response(delay=60)

    server = serve(respond)
    define(tmp_path, "openai", concurrency=4, **settings_for("openai", server))
    # A shell's background jobs, as in CI, inherit an ignored SIGINT.
    script = (
        "from signal import *; signal(SIGINT, default_int_handler); from mteval.cli.main import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, "run"], cwd=tmp_path) as run:
        stuck.wait(60)
        run.send_signal(ending)
        assert run.wait(30) not in (0, 1)
    in_flight = {chat_source(request) for request in server.requests[25:]}

    result = cli("run", "--resume", "--json")

    assert counts(result) == (35, 25)
    assert result.json["runs"][0]["scores"]["chrf"]["score"] == pytest.approx(100)
    assert len(in_flight) == 4
    assert Counter(map(chat_source, server.requests)) == Counter(SOURCES) + Counter(in_flight)


@pytest.mark.parametrize(
    ("change", "fresh"),
    [
        ({"prompt": "Into English:\n\n{source}"}, 60),
        ({"system_prompt": "Be brief."}, 60),
        ({"temperature": 0.7}, 60),
        ({"model": "another"}, 60),
        ({"version": "2"}, 60),
        ({"reuse": False}, 60),
        ({"concurrency": 2, "timeout": 30}, 0),
    ],
)
def test_reuse_holds_until_something_that_bears_on_the_output_changes(cli, serve, tmp_path, change, fresh):
    server = serve(openai)
    settings = settings_for("openai", server) | {"reuse": True, "version": "1"}
    define(tmp_path, "openai", **settings)
    cli("run")
    define(tmp_path, "openai", **settings | change)

    assert counts(cli("run", "--json")) == (fresh, 60 - fresh)
    assert len(server.requests) == 60 + fresh


def test_without_reuse_everything_is_translated_again_even_with_resume(cli, serve, tmp_path):
    define(tmp_path, "deepl", **settings_for("deepl", serve(SERVICES["deepl"])))

    assert [counts(cli("run", "--json", *flags)) for flags in ([], [], ["--resume"])] == [(60, 0)] * 3


def test_a_changed_model_file_is_translated_again(cli, tmp_path):
    define(tmp_path, "command", command=["cat"], model_files=["model.bin"], reuse=True)
    seen = []
    for weights in ("old", "old", "new"):
        (tmp_path / "model.bin").write_text(weights)
        seen.append(counts(cli("run", "--json")))

    assert seen == [(60, 0), (0, 60), (60, 0)]


def test_a_failed_segment_fails_the_run_and_is_not_cached(cli, serve, tmp_path):
    script = [chat_reply("<think>Let me", "length")]
    server = serve(lambda request: script.pop() if script else openai(request))
    define(tmp_path, "openai", reuse=True, version="1", **settings_for("openai", server))

    first, second = cli("run"), cli("run", "--json")

    assert first.code == 3
    assert "cut off" in first.stdout + first.stderr
    assert (second.code, counts(second)) == (0, (1, 59))


def test_dry_run_says_what_would_be_sent_and_sends_nothing(cli, serve, tmp_path):
    server = serve(SERVICES["google"])
    define(tmp_path, "google", **settings_for("google", server))

    result = cli("run", "--dry-run", "--json")

    assert all(fact in result.stdout for fact in ("60 segments", "230 characters", server.url))
    assert server.requests == []


def test_a_crashed_command_exits_3_and_the_other_systems_still_give_clean_json(cli, tmp_path):
    (tmp_path / "chatty.py").write_text("def translate(sources):\n print('working')\n return sources")
    define(tmp_path, "command", "a", command=["sh", "-c", "echo out of memory >&2; exit 1"])
    define(tmp_path, "python", "b", callable="chatty:translate")

    result = cli("run", "--json")

    assert result.code == 3
    assert [run["status"] for run in result.json["runs"]] == ["failed", "ok"]
    assert "out of memory" in result.stdout + result.stderr


@pytest.mark.parametrize("fault", ["os._exit(0)", "ctypes.string_at(0)", "time.sleep(60)"])
def test_a_function_that_exits_crashes_or_hangs_is_exit_3(cli, tmp_path, fault):
    write(tmp_path / "engine.py", f"import ctypes, os, time\ndef translate(sources): {fault}")
    define(tmp_path, "python", callable="engine:translate", timeout=1)

    result = cli("run", "--json")

    assert result.code == 3
    assert [run["status"] for run in result.json["runs"]] == ["failed"]


def test_resume_refuses_once_the_script_has_been_edited(cli, tmp_path):
    write(tmp_path / "engine.sh", "exit 1")
    define(tmp_path, "command", command=["sh", "engine.sh"])
    assert cli("run").code == 3
    write(tmp_path / "engine.sh", "cat")

    assert [cli("run", "--resume").code, cli("run").code] == [2, 0]


def test_a_placeholder_key_that_is_a_word_leaves_translations_alone(cli, serve, tmp_path, monkeypatch):
    server = serve(lambda request: chat_reply("Is anything left?"))
    monkeypatch.setenv("STAND_IN", "anything")
    define(tmp_path, "openai", **settings_for("openai", server))
    write(tmp_path / "corpora/sample/en.txt", ["Is anything left?"] * len(SOURCES))

    assert cli("run", "--json").json["runs"][0]["scores"]["chrf"]["score"] == pytest.approx(100)


def test_no_key_is_left_in_any_file_or_log(cli, serve, tmp_path, monkeypatch):
    def echoing(request):
        replies = [chat_reply(f"Key {KEY}"), chat_reply(None, refusal=KEY), Response(KEY, 400)]
        return replies[n] if (n := SOURCES.index(chat_source(request))) < 3 else openai(request)

    lenient = {"max_failed": 2, "reuse": True, "version": "1"}
    define(tmp_path, "openai", "echoing", **settings_for("openai", serve(echoing)), **lenient)
    for service, respond in SERVICES.items():
        refusing = serve(lambda request: Response(f"{request.headers}{request.content}", 401))
        define(tmp_path, service, service, **settings_for(service, serve(respond)))
        define(tmp_path, service, f"{service}-refused", **settings_for(service, refusing))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))

    commands = [
        ["run", "--dry-run"],
        ["check"],
        ["run"],
        ["promote"],
        ["run", "--json"],
        ["history"],
    ]
    logs = "".join(result.stdout + result.stderr for result in (cli(*command) for command in commands))

    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert {".jsonl", ".sqlite", ".html", ".md"} <= {path.suffix for path in files}
    assert "[redacted]" in logs
    assert KEY[-10:] not in logs
    assert [path for path, content in files.items() if KEY[-10:].encode() in content] == []


@pytest.mark.parametrize(
    "name", ["azure", "deepl", "google", "http", "libretranslate", "local-llm", "openai"]
)
def test_each_services_template_is_a_valid_system(name):
    assert str(load_system(TEMPLATES / f"{name}.toml").pair) == "ja-en"
