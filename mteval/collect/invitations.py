"""Inviting learners, readers and judges. Each command carries on from those before it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import count as counting

import numpy as np
from msgspec.structs import replace

from mteval.collect.alignment import Alignment
from mteval.collect.answers import tasks_of
from mteval.collect.dealing import booklet_assignment, deal_pairs, deal_sentences
from mteval.collect.people import Person, add_people, list_people
from mteval.collect.store import Store, transaction
from mteval.collect.tables import learners_translations
from mteval.collect.tasks import PairTask, SentenceTask, Terms
from mteval.corpus.corpus import Corpus
from mteval.corpus.panel import TOEIC
from mteval.errors import InputError
from mteval.toefl.design import Design
from mteval.toeic.tables import Known, read_answers

Translations = Mapping[str, Mapping[str, str]]
"""By learner or system, and then by segment id."""


def invite_learners(
    store: Store, corpus: Corpus, terms: Terms, count: int, each: int | None, rng: np.random.Generator
) -> list[Person]:
    if corpus.settings.panel and corpus.settings.panel.exam != TOEIC:
        raise InputError(
            f"The panel of {corpus.name} is on {corpus.settings.panel.exam.name}, but the pages ask for "
            "a TOEIC score. Use a corpus without `exam`, or collect the answers with a form tool."
        )
    sentences = [
        SentenceTask(segment.id, segment.source) for segment in corpus.segments if segment.source.strip()
    ]
    if each is not None and each > len(sentences):
        raise InputError(f"{corpus.name} has {len(sentences)} sentences, so --per-person cannot be {each}.")
    with transaction(store):
        given = learners_per_segment(store, corpus)
        assignments = deal_sentences(sentences, given, count, each or len(sentences), rng)
        return add_people(store, corpus.name, "learner", terms, assignments)


def learners_per_segment(store: Store, corpus: Corpus) -> Counter[str]:
    """How many learners were given each segment, by today's ids."""
    alignment = Alignment(corpus.segments)
    given: Counter[str] = Counter()
    for person in list_people(store, corpus.name, "learner"):
        seen = [(task.segment, task.source) for task in tasks_of(store, person, SentenceTask)]
        given.update(filter(None, alignment.ids(seen)))
    return given


def invite_readers(
    store: Store, study: str, design: Design, terms: Terms, count: int, condition: str = ""
) -> list[Person]:
    """Hand out the design's next free booklets; an erased reader's is free again.

    If the design has conditions, `condition` picks among its booklets. Otherwise it labels them.
    """
    designed = sorted({booklet.condition for booklet in design.booklets} - {""})
    if condition and designed and condition not in designed:
        raise InputError(f"The design has no condition `{condition}`. Choose from: {', '.join(designed)}.")
    terms = replace(terms, design=design.fingerprint, instructions=design.instructions)
    with transaction(store):
        taken = {
            each.name for each in list_people(store, study, "reader") if each.terms.design == terms.design
        }
        booklets = [each for each in design.booklets if not condition or each.condition in ("", condition)]
        free = [booklet for booklet in booklets if booklet.reader not in taken]
        if count > len(free):
            raise InputError(
                f"{len(free)} of the {len(booklets)} booklets of {study} are free; you asked for {count}. "
                "Erase a reader who dropped out, or add booklets with `mteval toefl design --readers N`."
            )
        assignments = [booklet_assignment(design, booklet, condition) for booklet in free[:count]]
        return add_people(store, study, "reader", terms, assignments)


def translations_to_judge(store: Store, corpus: Corpus) -> tuple[Translations, bool]:
    """The collected learners' answers or else the panel's, and whether they are the panel's."""
    if collected := learners_translations(store, list_people(store, corpus.name, "learner"), corpus.segments):
        return collected, False
    panel = corpus.settings.panel
    if panel is None or panel.answers is None:
        raise InputError(
            f"Judges need learners' translations, and {corpus.name} has none, collected or under [panel]. "
            "Invite learners first, and wait for their answers."
        )
    known = Known(segments=[segment.id for segment in corpus.segments])
    cells = read_answers(corpus.folder / panel.answers, known, panel.blank, corpus.settings.encoding)
    return cells.by_learner(), True


def invite_judges(
    store: Store,
    corpus: Corpus,
    systems: Translations,
    learners: Translations,
    terms: Terms,
    count: int,
    each: int | None,
    rng: np.random.Generator,
) -> list[Person]:
    """Share out the pairs of a system's and a learner's translation that no judge has yet."""
    sources = {segment.id: segment.source for segment in corpus.segments}
    with transaction(store):
        judges = [
            one
            for one in list_people(store, corpus.name, "judge")
            if one.terms.from_panel == terms.from_panel
        ]
        earlier = [task for judge in judges for task in tasks_of(store, judge, PairTask)]
        dealt = {(task.system, task.learner, task.source) for task in earlier}
        labelled = {_label(name, texts, sources, earlier): texts for name, texts in systems.items()}
        pairs = [
            PairTask(segment, sources[segment], system, hypotheses[segment], learner, translation)
            for system, hypotheses in labelled.items()
            for learner, translations in learners.items()
            for segment, translation in translations.items()
            if segment in hypotheses and (system, learner, sources[segment]) not in dealt
        ]
        if len(pairs) < count:
            raise InputError(
                f"{len(pairs)} pairs of translations have no judge yet, which is too few for {count}. "
                "Wait for more learners' answers, or erase a judge who dropped out to free their pairs."
            )
        return add_people(store, corpus.name, "judge", terms, deal_pairs(pairs, count, each, rng))


def _label(
    system: str, hypotheses: Mapping[str, str], sources: Mapping[str, str], earlier: list[PairTask]
) -> str:
    """The system's name; numbered if judges saw other output under it, lest two versions be pooled."""
    today: dict[str, set[str]] = defaultdict(set)
    for segment, text in hypotheses.items():
        today[sources[segment]].add(text)
    differing = {
        task.system for task in earlier if task.source in today and task.system_text not in today[task.source]
    }
    labels = (system if number == 1 else f"{system} ({number})" for number in counting(1))
    return next(label for label in labels if label not in differing)
