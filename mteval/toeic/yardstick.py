"""A yardstick with no recruiting: the sentences and translators of CrowdWSA2019 (Li and Fukumoto 2019)."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx
import msgspec

from mteval.corpus.corpus import CORPUS_FILE
from mteval.errors import InputError, RunError
from mteval.io.files import write_atomically
from mteval.io.settings import PROJECT_FILE, project_root
from mteval.io.sheets import write_table

NAME = "crowdwsa"
COMMIT = "2cb655639c9ffbf16b328c34a04b60c6d3920f95"
BASE_URL = f"https://raw.githubusercontent.com/garfieldpigljy/CrowdWSA2019/{COMMIT}"
ABOUT = (
    "The translators are the crowd workers of CrowdWSA2019 (Li and Fukumoto 2019, CC BY 4.0). They have no "
    "TOEIC scores. The sentences are public, so an engine may have been trained on them."
)

_PARTS = ("J1", "T1", "T2")
_SENTENCES = "data/Additional Data 2024/CrowdWSA2019_{}_jp_en.tsv"
_ANSWERS = "data/CrowdWSA2019_{}_label_anonymous.tsv"
DIGESTS = {
    _SENTENCES.format("J1"): "2f6f1f57b0c5de4428c158d0a2a2a64608549c2fbcd6e6f6bbdd1f3a417cf05e",
    _SENTENCES.format("T1"): "1e4de87d991b65c5324bf9d4a311350907c2c00deb7d8d93e3638557e8d39037",
    _SENTENCES.format("T2"): "b6e7dbbe517f54f6a5cc0d1e305844599536facccea1bd846b22e622d336eb27",
    _ANSWERS.format("J1"): "71fcd6e3414d7bb0168e6c2cc20f39c23465e62ca8c75006de17753058c9002d",
    _ANSWERS.format("T1"): "127c5a2d9e3e16acbbe752dc82cabb78c8d736c70cd5f6ede7c858924ae7f583",
    _ANSWERS.format("T2"): "79836bcc27fe4f5ad645c17709cfcf9c100ab3537b29f69f742adffef1a41a06",
}
_MOST_BYTES, _TIMEOUT = 2**20, 30

# The tables have names that a project's .gitignore lets through: these answers are public.
_SETTINGS = f'''# From CrowdWSA2019: see CREDIT.md.
pair = "ja-en"
table = "segments.csv"

[panel]
answers = "translations.csv"
about = "{ABOUT}"
'''
_CREDIT = f"""# CrowdWSA2019

By Jiyi Li and Fumiyo Fukumoto (2019), doi:10.18653/v1/D19-5904, and their crowd workers.
From https://github.com/garfieldpigljy/CrowdWSA2019 at commit {COMMIT},
under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).

mteval changed it: the parts J1, T1 and T2 are one table; the tokenized text of T1 and T2 is joined, and
its English given back its first capitals (but not those of names); and where a worker translated a
sentence several times, only the first is kept.
"""


class AddedCorpus(msgspec.Struct, frozen=True):
    folder: str
    segments: int
    translators: int
    translations: int
    about: str


def crowdwsa(project: str | Path = ".", *, base_url: str | None = None) -> AddedCorpus:
    """Download CrowdWSA2019 into the project's `corpora/crowdwsa`, whole or not at all."""
    if (root := project_root(Path(project))) is None:
        raise InputError(
            f"There is no {PROJECT_FILE} in {Path(project).absolute()} or above it. "
            "Start a project with `mteval init`."
        )
    if (folder := root / "corpora" / NAME).exists():
        raise InputError(f"{folder} exists, so it is left alone. Delete it to download it again.")
    with httpx.Client(timeout=_TIMEOUT, follow_redirects=True) as client:
        files = {name: _download(client, base_url or BASE_URL, name) for name in DIGESTS}

    segments, answers = [], dict[tuple[str, str], str]()
    for part in _PARTS:
        for number, source, reference in _rows(files[_SENTENCES.format(part)]):
            texts = (source, reference) if part == "J1" else (source.replace(" ", ""), _joined(reference))
            segments.append((_segment_id(part, number), *texts))
        for worker, number, text in _rows(files[_ANSWERS.format(part)]):
            answers.setdefault((worker, _segment_id(part, number)), text)

    try:
        with TemporaryDirectory(prefix=".", dir=root) as staging:
            draft = Path(staging, NAME)
            write_table(draft / "segments.csv", ("segment", "source", "reference"), segments)
            rows = ((*key, text) for key, text in answers.items())
            write_table(draft / "translations.csv", ("learner", "segment", "translation"), rows)
            write_atomically(draft / CORPUS_FILE, _SETTINGS)
            write_atomically(draft / "CREDIT.md", _CREDIT)
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
    except OSError as error:
        raise RunError(f"Cannot write {folder}: {error.strerror}.") from None
    return AddedCorpus(
        str(folder), len(segments), len({worker for worker, _ in answers}), len(answers), ABOUT
    )


def _download(client: httpx.Client, base_url: str, name: str) -> str:
    content = b""
    try:
        with client.stream("GET", f"{base_url.rstrip('/')}/{quote(name)}") as response:
            if not response.is_success:
                raise httpx.HTTPError(f"status {response.status_code}")
            for chunk in response.iter_bytes():
                if len(content := content + chunk) > _MOST_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise RunError(
            f"Cannot download CrowdWSA's `{name}` ({error}), so nothing was changed. "
            "Try again, or name a copy of its repository with `--base-url`."
        ) from None
    if hashlib.sha256(content).hexdigest() != DIGESTS[name]:
        raise RunError(
            f"The downloaded `{name}` is not that of CrowdWSA's commit {COMMIT[:7]}: its digest differs. "
            "Nothing was changed. Check `--base-url`, and any proxy."
        )
    return content.decode()


def _rows(table: str) -> Iterator[list[str]]:
    return ([cell.strip() for cell in line.split("\t")] for line in table.split("\n")[1:] if line.strip())


def _segment_id(part: str, number: str) -> str:
    return f"{part}-{int(number.lstrip('#')):04}"


def _joined(tokenized: str) -> str:
    """`i 'm late . isn 't it ?` as `I'm late. Isn't it?`"""
    text = re.sub(r" (?=[.,?!'])", "", tokenized)
    return re.sub(r"(?:^|(?<=[.?!] ))[a-z]|\bi\b", lambda letter: letter[0].upper(), text)
