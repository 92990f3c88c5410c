"""The three kinds of task, frozen when a person is invited, and the answers that each takes."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal

import msgspec

from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.toefl.study import LETTERS

Role = Literal["learner", "reader", "judge"]
Answer = dict[str, str]
"""The fields of a task's form, by name. A field that was left open is absent."""

MAX_TRANSLATION = 5_000
"""The most characters in a learner's answer."""
SCORE_MONTHS = 6
"""How many months old an exam score may be, as in Akiba et al. 2004."""


class SegmentTask(msgspec.Struct, frozen=True):
    """A task on one segment, with the id that it had at the invitation."""

    segment: str
    source: str

    @property
    def key(self) -> tuple[str, str]:
        """The id and source, by which the segment is found again in an edited corpus."""
        return self.segment, self.source


class SentenceTask(SegmentTask, frozen=True, tag="sentence"):
    """A learner translates `source`."""

    fields: ClassVar = ("translation",)

    def read(self, form: Mapping[str, str]) -> Answer:
        """Take this task's fields from a form, and check them."""
        if "translation" not in form:
            return {}
        # Browsers send every line break as CRLF, whatever was typed.
        translation = re.sub(r"\r\n?", "\n", form["translation"])
        if len(translation) > MAX_TRANSLATION:
            raise InputError(f"A translation may have at most {MAX_TRANSLATION:,} characters.")
        # NUL cannot be typed, and would make the exported table unreadable. HTML replaces it likewise.
        return {"translation": translation.replace("\0", "\ufffd")}


class AskedQuestion(msgspec.Struct, frozen=True):
    """A question without its key."""

    id: str
    text: str
    options: tuple[str, ...]


class PassageTask(msgspec.Struct, frozen=True, tag="passage"):
    """A reader answers `questions` on `system`'s translation. The fields are q1, q2 ..., and hold letters."""

    passage: str
    system: str
    paragraphs: tuple[str, ...]
    questions: tuple[AskedQuestion, ...]
    keys: tuple[str, ...]

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(f"q{number}" for number in range(1, len(self.questions) + 1))

    def read(self, form: Mapping[str, str]) -> Answer:
        letters = {
            field: tuple(LETTERS[: len(question.options)])
            for field, question in zip(self.fields, self.questions, strict=True)
        }
        answer = {field: form[field] for field in letters if field in form}
        if any(letter not in letters[field] for field, letter in answer.items()):
            raise InputError("A choice names no option of its question.")
        return answer

    def choices(self, answer: Answer) -> list[str]:
        """One letter per question; blank where none was chosen."""
        return [answer.get(field, "") for field in self.fields]


class PairTask(SegmentTask, frozen=True, tag="pair"):
    """A judge compares two translations of `source`, which are shown as A and B."""

    system: str
    system_text: str
    learner: str
    learner_text: str
    system_first: bool = False

    fields: ClassVar = ("better",)

    @property
    def translations(self) -> tuple[str, str]:
        """The texts that are shown as A and B."""
        if self.system_first:
            return self.system_text, self.learner_text
        return self.learner_text, self.system_text

    @property
    def walkover(self) -> Answer | None:
        """The answer to a pair that needs no judge: any translation beats a blank, and equal texts tie."""
        a, b = (text.strip() for text in self.translations)
        if a == b:
            return {"better": "equal"}
        return None if a and b else {"better": "A" if a else "B"}

    def read(self, form: Mapping[str, str]) -> Answer:
        if "better" not in form:
            return {}
        if form["better"] not in ("A", "equal", "B"):
            raise InputError("Choose A, equal or B.")
        return {"better": form["better"]}

    def outcome(self, answer: Answer) -> Literal["win", "tie", "loss"]:
        """The result for the system."""
        if answer["better"] == "equal":
            return "tie"
        return "win" if (answer["better"] == "A") == self.system_first else "loss"


Task = SentenceTask | PassageTask | PairTask


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """The settings of one invitation, shared by everyone whom it invites."""

    source_language: str
    target_language: str
    base_url: str = ""
    time_limit: int | None = None
    """Seconds per task."""
    exam: Exam = TOEIC
    """For learners, the exam on which the panel is calibrated."""
    score_months: int = SCORE_MONTHS
    notice: str = ""
    """The organiser's own words on the consent page."""
    title: str = ""
    instructions: str = ""
    """A study's own title and instructions."""
    design: str = ""
    """For readers, the fingerprint of the design that their booklets came from."""
    wave: str = ""
    """For readers of a top-up wave, the id of its first booklet."""
    from_panel: bool = False
    """For judges, whether the learners are those of the corpus's panel, and not collected ones."""
    corpus_version: int = 0
    """For learners and judges, the row of `corpus_versions` that they saw; 0 if none was kept."""


class Allocation(msgspec.Struct, frozen=True):
    """One person's tasks, in order. A reader's `name` comes from the design; others are numbered."""

    tasks: tuple[Task, ...]
    name: str | None = None
    condition: str = ""
