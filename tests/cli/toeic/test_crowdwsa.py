"""The download, from a local server alone."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from mteval.corpus.files import load_corpus
from mteval.io.tables import read_table
from mteval.toeic.yardstick import DIGESTS
from tests.files import write


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def download(cli, tmp_path):
    """Runs the command in `project`, against a server of the folder `mirror`."""
    write(tmp_path / "project/mteval.toml", [])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "mirror")) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield lambda: cli("toeic", "crowdwsa", "--base-url", url, "--json", cwd=tmp_path / "project")
        server.shutdown()


@pytest.fixture
def mirror(data, tmp_path):
    return shutil.copytree(data / "crowdwsa/original", tmp_path / "mirror", copy_function=shutil.copyfile)


def names(folder):
    return [path.name for path in folder.rglob("*")]


def test_one_command_gives_a_run_a_standing_among_111_translators(cli, download, mirror, data, tmp_path):
    project = tmp_path / "project"
    added = download().json
    segments = load_corpus(project / "corpora/crowdwsa").segments
    write(project / "out.txt", [segment.references[0] for segment in segments])
    write(project / "systems/s.toml", ['adapter = "file"', 'pair = "ja-en"', 'path = "out.txt"'])

    [run] = cli("run", "--json", cwd=project).json["runs"]

    expected = read_table(data / "crowdwsa/segments.csv", ("segment", "source", "reference"))
    assert (added["segments"], added["translators"], added["translations"]) == (450, 111, 4045)
    assert {s.id: (s.source, s.references[0].lower()) for s in segments} == {
        name: (source, reference.lower().strip())
        for name, source, reference in zip(*expected.columns.values(), strict=True)
    }
    assert (run["toeic"]["beats"], run["toeic"]["standing"]["of"], run["toeic"]["score"]) == (111, 111, None)
    assert added["about"] in run["notes"]
    assert "CC BY 4.0" in (project / "results/report.html").read_text("utf-8")
    assert download().code == 2


def test_an_altered_last_file_changes_nothing(download, mirror, tmp_path):
    last = mirror / list(DIGESTS)[-1]
    last.write_bytes(last.read_bytes().replace(b"a", b"e", 1))

    result = download()

    assert (result.code, "digest" in result.stderr, names(tmp_path / "project")) == (3, True, ["mteval.toml"])


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), ("<html>Sign in", "digest")])
def test_a_failed_download_changes_nothing(download, tmp_path, content, cause):
    if content:
        write(tmp_path / "mirror" / next(iter(DIGESTS)), [content])

    result = download()

    assert (result.code, cause in result.stderr, names(tmp_path / "project")) == (3, True, ["mteval.toml"])
