"""A project as its user sees it: files that they write, commands, and what the commands leave behind."""

import csv
import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import lxml.html

from tests.files import ROOT, toml
from tests.projects import ProjectFolder

RELEASED = ROOT / "tests/fixtures/released-project"
STATUSES = ("pass", "regressed", "ungated", "error")
MTEVAL = [sys.executable, "-m", "mteval"]
_JUNIT = {"failure": "regressed", "error": "error", "skipped": "ungated"}


def sources(count):
    return [f"これは第{n}番の文です。" for n in range(count)]


def spoiled(line, wrong):
    """With its first `wrong` words replaced."""
    return " ".join("zebra quick jumps vexed fjord glyph waltz nymph".split()[:wrong] + line.split()[wrong:])


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def labels(text):
    """The statuses that a log or a summary shows in capitals."""
    return {label.lower() for label in re.findall(rf"\b({'|'.join(STATUSES).upper()}|FAILED)\b", text)}


def log_statuses(text):
    """Its labels, and what its table of runs says beside the system and the corpus."""
    return labels(text) | set(re.findall(r"^mine +talk +(\w+)", text, re.MULTILINE))


def junit_statuses(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {next((_JUNIT[part.tag] for part in case if part.tag in _JUNIT), "pass") for case in cases}


def markdown_statuses(path):
    """From the first column of the first table."""
    table = re.search(r"(^\|.*\n)+", path.read_text("utf-8"), re.MULTILINE)[0]
    return {row.split("|")[1].strip(" *").lower() for row in table.splitlines()[2:]}


def page_statuses(path):
    badges = lxml.html.fromstring(path.read_text("utf-8")).get_element_by_id("verdict").find_class("badge")
    return {badge.text_content().split()[-1].lower() for badge in badges}


class Project(ProjectFolder):
    def corpus(self, sources, references, name="talk", **settings):
        self.sources, self.references = sources, references
        keys = {"pair": "ja-en", "source": "source.txt", "references": ["reference.txt"]} | settings
        self.write(f"corpora/{name}/corpus.toml", toml(**keys))
        self.write(f"corpora/{name}/source.txt", sources)
        self.write(f"corpora/{name}/reference.txt", references)

    def system(self, lines, name="mine", **settings):
        self.write(f"out/{name}.txt", lines)
        self.define(name, adapter="file", path=f"out/{name}.txt", **settings)

    def define(self, name="mine", **settings):
        self.write(f"systems/{name}.toml", toml(**{"pair": "ja-en"} | settings))

    def output(self, wrong):
        return [spoiled(line, wrong) for line in self.references]

    def run(self, *arguments):
        """The exit code and the JSON of a job of one run."""
        result = self("run", "--json", *arguments)
        assert "runs" in result.json, result.stderr
        [run] = result.json["runs"]
        return result.code, run

    def release(self):
        assert self("run").code == 0
        assert self("promote").code == 0

    def history(self):
        return self("history", "--json").json["runs"]

    def pinned(self):
        """The id of each baseline."""
        files = sorted(self.root.glob("baselines/*/*.jsonl"))
        return [json.loads(file.read_text("utf-8").partition("\n")[0])["id"] for file in files]

    def compare_files(self, *arguments):
        texts = ("--ref", "corpora/talk/reference.txt", "--source", "corpora/talk/source.txt")
        return self("compare", "--pair", "ja-en", *texts, *arguments)

    def apart(self, *arguments, before=()):
        """Run a command in a process of its own, which its engine may end or print to."""
        command = [*before, *MTEVAL, *arguments]
        return subprocess.run(command, **self.process_options(), capture_output=True, text=True, timeout=120)

    def process_options(self):
        return {"cwd": self.root, "env": os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}}

    def statuses_in_files(self):
        results = self.root / "results"
        return {
            "junit": junit_statuses(results / "junit.xml"),
            "markdown": markdown_statuses(results / "summary.md"),
            "page": page_statuses(results / "report.html"),
        }

    def assert_shows(self, status, code):
        """Run the project's one system, and look for its status in every output."""
        logged = self("run")
        shown = {"log": log_statuses(logged.stdout), **self.statuses_in_files()}
        json_code, run = self.run()
        [reported] = self("report", "--json").json["runs"]
        shown |= {f"report's {name}": found for name, found in self.statuses_in_files().items()}
        self("export", "runs", run["id"])
        [exported] = rows(self.root / "results/runs.csv")
        [stored] = [other for other in self.history() if other["id"] == run["id"]]
        records = {"run": run, "report": reported, "export": exported, "history": stored}
        shown |= {name: {record["verdict"]} for name, record in records.items()}

        label = "improved" if run["improved"] else status
        worded = ("log", "markdown", "page")
        assert shown == {name: {label if name.endswith(worded) else status} for name in shown}, (
            status,
            shown,
        )
        assert {record["status"] for record in records.values()} == {"failed" if status == "error" else "ok"}
        assert (logged.code, json_code) == (code, code)
        return run
