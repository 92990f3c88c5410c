from dataclasses import dataclass

import pytest

from tests.projects import ProjectFolder, sentences


@dataclass
class Folder(ProjectFolder):
    """A project whose corpus `c` has 100 segments, and whose system `s` reads `out/s.txt`."""

    sources: list
    references: list

    def corpus(self, sources, references, name="c", settings=""):
        self.write(
            f"corpora/{name}/corpus.toml", f'pair = "ja-en"\nsource = "s"\nreferences = ["r"]\n{settings}'
        )
        self.write(f"corpora/{name}/s", sources)
        self.write(f"corpora/{name}/r", references)

    def system(self, lines, name="s", settings=""):
        self.write(
            f"systems/{name}.toml", f'adapter = "file"\npair = "ja-en"\npath = "out/{name}.txt"\n{settings}'
        )
        self.write(f"out/{name}.txt", lines)

    def output(self, wrong):
        """The references, with `wrong` words of each replaced."""
        return [
            " ".join(["zebra", "quick", "jumps", "vexed"][:wrong] + r.split()[wrong:])
            for r in self.references
        ]

    def run(self, *arguments):
        result = self("run", "--json", *arguments)
        return result.code, result.json["runs"][0]

    def release(self):
        self("run")
        assert self("promote").code == 0


@pytest.fixture
def project(tmp_path, cli):
    references = sentences(100)
    folder = Folder(tmp_path / "計画 one", cli, [f"これは第{n}番の文です。" for n in range(100)], references)
    folder.write("mteval.toml", "")
    folder.corpus(folder.sources, references)
    folder.system(folder.output(1))
    return folder
