"""A design on paper: booklets and answer sheets for readers, and the key for the organiser alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from mteval.corpus.languages import UNSPACED
from mteval.io.files import write_atomically
from mteval.io.outputs import require_output
from mteval.io.records import Frame, rows_frame
from mteval.io.sheets import write_table
from mteval.io.templates import render
from mteval.reasons import Note
from mteval.toefl.allocation import Balance, measure_balance
from mteval.toefl.designs import DESIGN_FILE, Booklet, Design
from mteval.toefl.responses import ENTRY_COLUMNS
from mteval.toefl.study import LETTERS, Passage, Question, Study

_WORDING = {
    "en": {
        "language": "en",
        "title": "Reading test",
        "reader": "Reader",
        "passage": "Passage",
        "sheet": "Answer sheet",
        "instructions": (
            "Read each passage, choose the best answer to each question, and mark it on the answer sheet. "
            "You may look back at the passage. Some passages may be hard to read: do your best with them. "
            "Do not use a dictionary or any other help. A blank counts as a wrong answer."
        ),
        "marking": "Check that this sheet has your booklet's number. Fill in one circle for each question.",
    },
    "ja": {
        "language": "ja",
        "title": "読解テスト",
        "reader": "受験番号",
        "passage": "文章",
        "sheet": "解答用紙",
        "instructions": (
            "それぞれの文章を読み、各問いの答えとして最も適切なものを一つ選んで、"
            "解答用紙にマークしてください。解答中に文章を読み返してもかまいません。"
            "読みにくい文章もありますが、できる限り内容を読み取ってください。"
            "辞書などは使わないでください。無解答は誤答として扱います。"
        ),
        "marking": "受験番号が問題冊子と同じか確かめ、各問いにつき一つだけ丸を塗りつぶしてください。",
    },
}


class Page(NamedTuple):
    """One passage of a booklet. Its questions are numbered through the whole booklet."""

    passage: str
    paragraphs: tuple[str, ...]
    questions: list[tuple[int, Question]]


class PrintedDesign(msgspec.Struct, frozen=True, kw_only=True):
    """A frozen design, and the files that were written for it."""

    study: str
    fingerprint: str
    readers: int
    passages: int
    systems: list[str]
    wave: int
    """The number of the newest wave, from 1. The counts and files are those of this wave."""
    balance: Balance
    files: dict[str, Path]
    booklets: tuple[Booklet, ...]
    notes: list[Note]

    def frame(self) -> Frame:
        """One row per reader and passage, in reading order, with the system that the reader sees."""
        rows = [
            (booklet.reader, booklet.condition or None, each.passage, each.system)
            for booklet in self.booklets
            for each in booklet.readings
        ]
        return rows_frame(rows, ["examinee", "condition", "passage", "system"])


def print_design(design: Design, study: Study, output: Path, notes: Sequence[Note] = ()) -> PrintedDesign:
    """Write a design's papers under `output`. Only the folder `readers` there may be shown to readers."""
    # A folder for each design keeps the booklets of two designs from being mixed.
    folder, wave = output / design.fingerprint, design.waves[-1] if design.waves else None
    booklets = design.latest_booklets
    if wave:
        folder /= f"wave-{len(design.waves) + 1}-{booklets[0].reader.partition('-')[2]}"
    files = {
        "design": study.folder / DESIGN_FILE,
        "booklets": folder / "readers" / "all-booklets.html",
        "answer_sheets": folder / "readers" / "answer-sheets.html",
        "key": folder / "key.html",
        # A design that gains readers gets a new one.
        "entry_sheet": folder / f"entry-{len(booklets)}-readers.csv",
    }
    for name in ("booklets", "answer_sheets", "key"):
        require_output(files[name], [".html"])
    _write_papers(design, study.passages, files)
    return PrintedDesign(
        study=design.study,
        fingerprint=design.fingerprint,
        readers=len(booklets),
        passages=len(wave.passages if wave else design.passages),
        systems=list(wave.arms if wave else design.texts),
        wave=len(design.waves) + 1,
        balance=measure_balance(design),
        files=files,
        booklets=booklets,
        notes=[*notes, *_notes(design, study)],
    )


def _notes(design: Design, study: Study) -> Iterator[Note]:
    for system, texts in design.texts.items():
        if empty := [passage for passage, paragraphs in texts.items() if not all(map(str.strip, paragraphs))]:
            yield Note("toefl.empty-paragraphs", system, figures={"passages": empty})
    if design.control is None:
        yield Note("toefl.no-control-translation")
    if design.corrected(study.passages) != study.passages:
        yield Note("toefl.study-changed")


def _write_papers(design: Design, written: Sequence[Passage], files: dict[str, Path]) -> None:
    """Write the pages, with the keys now `written`, and the entry sheet unless it exists."""
    fingerprint = design.fingerprint
    design = msgspec.structs.replace(design, passages=design.corrected(written))
    pages = {booklet.reader: list(_pages(design, booklet)) for booklet in design.latest_booklets}
    wording = _WORDING.get(design.language, _WORDING["en"])
    own = {"title": design.title, "instructions": design.instructions}
    shared = {
        "words": wording | {key: text for key, text in own.items() if text},
        "language": design.language,
        "unspaced": design.language in UNSPACED,
        "fingerprint": fingerprint,
        "letters": LETTERS,
        "options": max(len(q.options) for passage in design.passages for q in passage.questions),
    }

    def write(path: Path, template: str, **values: object) -> None:
        write_atomically(path, render(template, "mteval.toefl", **shared, **values))

    for reader in pages:
        write(files["booklets"].with_stem(reader), "booklets.html", booklets={reader: pages[reader]})
    write(files["booklets"], "booklets.html", booklets=pages)
    write(files["answer_sheets"], "answer_sheets.html", booklets=pages)
    write(files["key"], "key.html", booklets=pages, design=design)
    if not files["entry_sheet"].exists():
        rows = (
            (reader, number, None, page.passage, question.id, fingerprint)
            for reader in pages
            for page in pages[reader]
            for number, question in page.questions
        )
        write_table(files["entry_sheet"], ENTRY_COLUMNS, rows)


def _pages(design: Design, booklet: Booklet) -> Iterator[Page]:
    first = 1
    for passage, paragraphs in design.pages(booklet):
        yield Page(passage.id, paragraphs, list(enumerate(passage.questions, first)))
        first += len(passage.questions)
