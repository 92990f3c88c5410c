"""A small project for the report's tests, whose system `s` reads `out.txt`."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.projects import ProjectFolder, sentences

REFERENCES = sentences(60)
SOURCES = [f"これは第{n}番の文です。" + "はい。" * (n % 3) for n in range(1, 61)]


@dataclass
class Small(ProjectFolder):
    def run(self, lines):
        """The stored run's path."""
        self.write("out.txt", lines)
        return Path(self("run", "--json").json["runs"][0]["path"])

    @property
    def report(self):
        return self.root / "results/report.html"

    @property
    def html(self):
        return self.report.read_text("utf-8")

    @property
    def status(self):
        """The gravest one, which heads the report."""
        return re.search(r'<h1 class="(\w+)"', self.html)[1]


def released(root, cli, pair="ja-en", sources=SOURCES, references=REFERENCES):
    """With a baseline that is the references themselves."""
    project = Small(root, cli)
    project.write("mteval.toml", "[gate]\nmax_new = { empty = 0 }\n")
    project.write("corpora/c/corpus.toml", f'pair = "{pair}"\nsource = "s"\nreferences = ["r"]\ntags = "t"\n')
    project.write("corpora/c/s", sources)
    project.write("corpora/c/r", references)
    project.write("corpora/c/t", [("odd", "even")[n % 2] for n in range(len(sources))])
    project.write("systems/s.toml", f'adapter = "file"\npair = "{pair}"\npath = "out.txt"\n')
    project.run(references)
    assert project("promote").code == 0
    return project


def with_lines(changes, lines=REFERENCES):
    """`changes` is by segment id, from 1."""
    return [changes.get(n, line) for n, line in enumerate(lines, 1)]
