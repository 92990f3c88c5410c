"""A design on paper: booklets and answer sheets for readers, and the key for the organiser alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from mteval.corpus.languages import UNSPACED
from mteval.io.files import write_atomically
from mteval.io.sheets import write_table
from mteval.io.templates import render
from mteval.toefl.designs import Booklet, Design
from mteval.toefl.responses import ENTRY_COLUMNS
from mteval.toefl.study import LETTERS, Passage, Question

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


def entry_sheet(design: Design, folder: Path) -> Path:
    """The table into which paper answers are typed. A design that gains readers gets a new one."""
    return folder / f"entry-{len(design.booklets)}-readers.csv"


def write_materials(design: Design, folder: Path, written: Sequence[Passage] = ()) -> None:
    """Only `folder/readers` may be shown to readers. An existing entry sheet is never overwritten.

    The key takes up any corrections in the study's `written` passages.
    """
    fingerprint = design.fingerprint
    design = msgspec.structs.replace(design, passages=design.corrected(written))
    pages = {booklet.reader: list(_pages(design, booklet)) for booklet in design.booklets}
    wording = _WORDING.get(design.language, _WORDING["en"])
    own = {"title": design.title, "instructions": design.instructions}
    shared = {
        "words": wording | {key: text for key, text in own.items() if text},
        "language": design.language,
        "unspaced": design.language in UNSPACED,
        "fingerprint": fingerprint,
        "letters": LETTERS,
    }

    def write(name: str, template: str, **values: object) -> None:
        write_atomically(folder / name, render(template, "mteval.toefl", **shared, **values))

    for reader in pages:
        write(f"readers/{reader}.html", "booklets.html", booklets={reader: pages[reader]})
    write("readers/all-booklets.html", "booklets.html", booklets=pages)
    write("readers/answer-sheets.html", "answer_sheets.html", booklets=pages)
    write("key.html", "key.html", booklets=pages, design=design)
    if not (entry := entry_sheet(design, folder)).exists():
        rows = (
            (reader, number, None, page.passage, question.id, fingerprint)
            for reader in pages
            for page in pages[reader]
            for number, question in page.questions
        )
        write_table(entry, ENTRY_COLUMNS, rows)


def _pages(design: Design, booklet: Booklet) -> Iterator[Page]:
    first = 1
    for passage, paragraphs in design.pages(booklet):
        yield Page(passage.id, paragraphs, list(enumerate(passage.questions, first)))
        first += len(passage.questions)
