"""Inviting learners, readers and judges. An invitation takes account of the tasks given out before."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count as counting
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from msgspec.structs import replace

from mteval.collect.allocation import MAX_TASKS, allocate_booklet, allocate_pairs, allocate_sentences
from mteval.collect.people import Person, add_people, corpus_name, latest_base_url, learners_exam, list_people
from mteval.collect.progress import progress_of
from mteval.collect.store import Store, open_store, transaction
from mteval.collect.tables import SegmentIds, learner_tables, tasks_of
from mteval.collect.tasks import SCORE_MONTHS, PairTask, Role, SentenceTask, Terms
from mteval.corpus.corpus import Corpus
from mteval.corpus.files import load_corpus
from mteval.corpus.panel import TOEIC, Exam
from mteval.engines.urls import check_url, is_loopback
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.settings import convert_settings
from mteval.io.text import as_id
from mteval.project.project import Project, find_project
from mteval.reasons import Note
from mteval.toefl.designs import Design, load_design
from mteval.toefl.study import is_study
from mteval.toeic.tables import Known, PanelCells, read_answers

Translations = Mapping[str, Mapping[str, str]]
"""Texts by learner or system, and then by segment id."""

_LARGEST = {"--count": 10_000, "--per-person": MAX_TASKS, "--time-limit": 86_400, "--score-months": 120}
_ROLES = {
    "--judge": ("judge",),
    "--per-person": ("learner", "judge"),
    "--time-limit": ("learner", "reader"),
    "--exam": ("learner",),
    "--score-months": ("learner",),
    "--condition": ("reader",),
}
_LONG = {"learner": 100, "judge": 600}
"""A test with more tasks than this takes well over an hour."""


@dataclass(frozen=True)
class Invitation:
    """One person's id, their private link, and their number of tasks."""

    id: str
    link: str
    tasks: int


@dataclass(frozen=True)
class Invited:
    corpus: str
    role: Role
    invitations: list[Invitation]
    notes: list[Note]


def invite(
    corpus: str | Path,
    count: int,
    *,
    base_url: str | None = None,
    judge: str | Sequence[str] = (),
    per_person: int | None = None,
    time_limit: int | None = None,
    exam: tuple[str, float, float, float] | None = None,
    score_months: int | None = None,
    condition: str | None = None,
    notice: str = "",
    project: str | Path = ".",
) -> Invited:
    """Invite learners to a corpus, readers to a study, or judges of the systems named in `judge`.

    Each person's texts are frozen now. `time_limit` is in seconds per task. `exam` is the name,
    lowest score, highest score and step of the exam that learners are asked for.
    """
    home = find_project(project)
    name = corpus_name(home, corpus)
    folder, pair = home.folder(name), home.pair(name)
    role: Role = "reader" if is_study(folder) else "judge" if judge else "learner"
    options = {
        "--count": count,
        "--judge": judge,
        "--per-person": per_person,
        "--time-limit": time_limit,
        "--exam": exam,
        "--score-months": score_months,
        "--condition": condition,
    }
    _require_suited(options, role, name)
    base_url = None if base_url is None else _checked_base_url(base_url)
    with open_store(home.root, create=True) as store:
        terms = Terms(
            source_language=pair.source,
            target_language=pair.target,
            base_url=base_url or latest_base_url(store),
            time_limit=time_limit,
            score_months=score_months or SCORE_MONTHS,
            notice=notice,
        )
        if role == "reader":
            people, notes = _invite_readers(
                store, name, load_design(folder), terms, count, as_id(condition or "")
            )
        elif role == "judge":
            texts = load_corpus(folder)
            systems = _hypotheses(home, texts, [judge] if isinstance(judge, str) else judge)
            people, notes = _invite_judges(store, texts, systems, terms, count, per_person)
        else:
            texts = load_corpus(folder)
            terms = replace(terms, exam=_exam(store, texts, exam))
            people, notes = _invite_learners(store, texts, terms, count, per_person)
        invitations = [Invitation(each.name, each.link, progress_of(store, each).tasks) for each in people]
    return Invited(name, role, invitations, [*notes, *_cautions(role, invitations)])


def _require_suited(options: Mapping[str, object], role: Role, corpus: str) -> None:
    for option, value in options.items():
        if value and option in _ROLES and role not in _ROLES[option]:
            raise InputError(
                f"This invites {role}s to {corpus}, and {option} does not apply to them. Leave it out."
            )
        largest = _LARGEST.get(option)
        if largest and value is not None and not (isinstance(value, int) and 1 <= value <= largest):
            raise InputError(f"{option} cannot be {value!r}. Give a whole number from 1 to {largest:,}.")


def _checked_base_url(url: str) -> str:
    with suppress(ValueError):
        check_url(url, "--base-url")
        if not set(url) & set("?#"):
            return url.rstrip("/")
    raise InputError(
        "That is not a base URL. Write it like https://tests.example.org, with no `?`, `#` or `@`."
    )


def _cautions(role: Role, invitations: Sequence[Invitation]) -> Iterator[Note]:
    if role in _LONG and max(each.tasks for each in invitations) > _LONG[role]:
        yield Note("collect.long-test")
    if is_loopback(invitations[0].link):
        yield Note("collect.local-links")
    elif urlsplit(invitations[0].link).scheme == "http":
        yield Note("collect.unencrypted-links")


def _exam(store: Store, corpus: Corpus, given: Sequence[object] | None) -> Exam:
    """The exam that is `given`, or else that of the earlier learners or of the corpus's panel."""
    earlier = learners_exam(store, corpus.name)
    if not given:
        return earlier or (corpus.settings.panel.exam if corpus.settings.panel else TOEIC)
    exam = convert_settings(dict(zip(Exam.__struct_fields__, given, strict=False)), Exam, "--exam")
    if earlier and earlier != exam:
        raise InputError(
            f"The earlier learners of {corpus.name} were asked for {earlier.name}, and a panel has one exam. "
            "Leave out --exam: a learner can name another exam on the page."
        )
    return exam


def _invite_learners(
    store: Store, corpus: Corpus, terms: Terms, count: int, each: int | None
) -> tuple[list[Person], list[Note]]:
    sentences = [
        SentenceTask(segment.id, segment.source) for segment in corpus.segments if segment.source.strip()
    ]
    if each is not None and each > len(sentences):
        raise InputError(f"{corpus.name} has {len(sentences)} sentences, so --per-person cannot be {each}.")
    ids = SegmentIds(store, corpus.segments)
    with transaction(store):
        given: Counter[str] = Counter()
        for person in list_people(store, corpus.name, "learner"):
            if person.declined_at is not None:
                continue
            tasks = tasks_of(store, person, SentenceTask)
            found = ids.find(person.terms.corpus_version, tasks)
            given.update(found[task.key] for task in tasks if task.key in found)
        allocations = allocate_sentences(
            sentences, given, count, each or len(sentences), np.random.default_rng()
        )
        terms = replace(terms, corpus_version=ids.save_version())
        people = add_people(store, corpus.name, "learner", terms, allocations)
    if each is None:
        return people, []
    given.update(task.segment for one in allocations for task in one.tasks if isinstance(task, SentenceTask))
    figures = {"learners": given.total() / len(given), "in_use": len(given), "sentences": len(sentences)}
    return people, [Note("collect.learners-per-sentence", figures=figures)]


def _invite_readers(
    store: Store, study: str, design: Design, terms: Terms, count: int, condition: str
) -> tuple[list[Person], list[Note]]:
    """Hand out the design's next free booklets; an erased reader's is free again.

    If the design has conditions, `condition` picks among its booklets. Otherwise it labels them.
    """
    designed = sorted({booklet.condition for booklet in design.latest_booklets} - {""})
    if condition and designed and condition not in designed:
        raise InputError(f"The design has no condition `{condition}`. Choose from: {', '.join(designed)}.")
    terms = replace(terms, design=design.fingerprint, title=design.title, instructions=design.instructions)
    if design.waves:
        terms = replace(terms, wave=design.latest_booklets[0].reader)
    with transaction(store):
        readers = list_people(store, study, "reader")
        taken = {each.name for each in readers if each.terms.design == terms.design}
        booklets = [
            each for each in design.latest_booklets if not condition or each.condition in ("", condition)
        ]
        free = [booklet for booklet in booklets if booklet.reader not in taken]
        if count > len(free):
            raise InputError(
                f"{len(free)} of the {len(booklets)} booklets of {study} are free; you asked for {count}. "
                "Erase a reader who dropped out, or add booklets with `mteval toefl design --readers N`."
            )
        allocations = [allocate_booklet(design, booklet, condition) for booklet in free[:count]]
        people = add_people(store, study, "reader", terms, allocations)
    return people, [Note("collect.earlier-design")] if len(taken) < len(readers) else []


def _hypotheses(project: Project, corpus: Corpus, systems: Sequence[str]) -> Translations:
    from mteval.project.store import latest_hypotheses

    project.assignments(systems, [corpus.name])  # Refuses an unknown system, and suggests the nearest.
    return {name: latest_hypotheses(project, name, corpus) for name in systems}


def _learners_translations(store: Store, corpus: Corpus, ids: SegmentIds) -> tuple[Translations, bool]:
    """The collected learners' answers or else the panel's, and whether they are the panel's.

    Collected learners without a score are left out, since a comparison with them places nothing.
    """
    people = list_people(store, corpus.name, "learner")
    _, answers = learner_tables(store, [one for one in people if one.certificate.score is not None], ids)
    if collected := {(str(learner), str(segment)): str(text) for learner, segment, text, _ in answers.rows}:
        return PanelCells(collected).by_learner(), False
    panel = corpus.settings.panel
    if panel is None or panel.answers is None:
        raise InputError(
            f"Judges need translations by learners with a score, and {corpus.name} has none, "
            "collected or under [panel]. Invite learners first, and wait for their answers."
        )
    known = Known.of(corpus)
    cells = read_answers(corpus.folder / panel.answers, known, panel.blank, corpus.settings.encoding)
    return cells.by_learner(), True


def _invite_judges(
    store: Store, corpus: Corpus, systems: Translations, terms: Terms, count: int, each: int | None
) -> tuple[list[Person], list[Note]]:
    """Pair each system's translations with each learner's, and share out the pairs that no judge has yet."""
    ids = SegmentIds(store, corpus.segments)
    sources = {segment.id: segment.source for segment in corpus.segments}
    with transaction(store):
        learners, from_panel = _learners_translations(store, corpus, ids)
        judges = [
            one for one in list_people(store, corpus.name, "judge") if one.terms.from_panel == from_panel
        ]
        earlier = [task for judge in judges for task in tasks_of(store, judge, PairTask)]
        allocated = {(task.system, task.learner, task.source) for task in earlier}
        labelled = {_label(name, texts, sources, earlier): texts for name, texts in systems.items()}
        pairs = [
            PairTask(segment, sources[segment], system, hypotheses[segment], learner, translation)
            for system, hypotheses in labelled.items()
            for learner, translations in learners.items()
            for segment, translation in translations.items()
            if segment in hypotheses and (system, learner, sources[segment]) not in allocated
        ]
        if (unjudged := sum(not pair.walkover for pair in pairs)) < count:
            raise InputError(
                f"{unjudged} pairs of translations still need a judge, which is too few for {count}. "
                "Wait for more learners' answers, or erase a judge who dropped out to free their pairs."
            )
        allocations = allocate_pairs(pairs, count, each, np.random.default_rng())
        terms = replace(terms, from_panel=from_panel, corpus_version=ids.save_version())
        people = add_people(store, corpus.name, "judge", terms, allocations)
    panel = corpus.settings.panel if from_panel else None
    origin = "collected" if panel is None else "simulated" if panel.simulated else "panel"
    figures = {"systems": list(systems), "learners": len(learners), "origin": origin}
    notes = [Note("collect.judged", figures=figures)]
    if walkovers := sum(
        1 for one in allocations for task in one.tasks if isinstance(task, PairTask) and task.walkover
    ):
        notes.append(Note("collect.walkovers", figures={"pairs": walkovers}))
    return people, notes


def _label(
    system: str, hypotheses: Mapping[str, str], sources: Mapping[str, str], earlier: list[PairTask]
) -> str:
    """The system's name, numbered if judges saw other output under it, so that versions are not pooled."""
    today = grouped((sources[segment], text) for segment, text in hypotheses.items())
    differing = {
        task.system for task in earlier if task.source in today and task.system_text not in today[task.source]
    }
    labels = (system if number == 1 else f"{system} ({number})" for number in counting(1))
    return next(label for label in labels if label not in differing)
