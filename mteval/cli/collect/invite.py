"""`mteval collect invite`."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlsplit

import numpy as np
import typer
from msgspec.structs import replace

from mteval.cli.collect.names import corpus_name
from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Json
from mteval.collect.addresses import checked_base_url, latest_base_url
from mteval.collect.invitations import (
    invite_judges,
    invite_learners,
    invite_readers,
    learners_per_segment,
    translations_to_judge,
)
from mteval.collect.people import Person, list_people, progress_of
from mteval.collect.store import Store, open_store
from mteval.collect.tasks import SCORE_MONTHS, Terms
from mteval.corpus.corpus import Corpus, load_corpus
from mteval.engines.urls import is_loopback
from mteval.errors import InputError
from mteval.io.text import as_id
from mteval.project.project import Project, find_project
from mteval.toefl.design import load_design
from mteval.toefl.study import is_study

_MAX_COUNT = 10_000
_LONG = {"learner": 100, "judge": 600}
"""More tasks than these take well over an hour."""


def invite(
    corpus: Annotated[str, typer.Argument(help="A corpus invites learners; a study invites readers.")],
    count: Annotated[int, typer.Option(min=1, max=_MAX_COUNT, help="How many people.")],
    base_url: Annotated[
        str | None, typer.Option(help="The address at which people reach the server. It is remembered.")
    ] = None,
    judge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SYSTEM", help="Invite judges, who compare this system with the learners. Repeatable."
        ),
    ] = None,
    per_person: Annotated[
        int | None, typer.Option(min=1, help="Give each learner or judge a balanced subset of this size.")
    ] = None,
    time_limit: Annotated[
        int | None, typer.Option(min=1, max=86_400, help="Seconds for each sentence or passage.")
    ] = None,
    score_months: Annotated[
        int | None,
        typer.Option(
            min=1, max=120, help=f"How many months old a learner's score may be. [default: {SCORE_MONTHS}]"
        ),
    ] = None,
    condition: Annotated[str | None, typer.Option(help="These readers' condition, such as `prize`.")] = None,
    notice: Annotated[
        str, typer.Option(help="Your own text for the consent page, such as whom to contact.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Print one private link per person.

    The texts that each will see are frozen now, whatever later happens to the corpus or study.
    """
    project = find_project()
    name = corpus_name(project, corpus)
    folder, pair = project.folder(name), project.pair(name)
    role = "reader" if is_study(folder) else "judge" if judge else "learner"
    unsuited: dict[str, dict[str, object]] = {
        "learner": {"--condition": condition},
        "reader": {"--judge": judge, "--per-person": per_person, "--score-months": score_months},
        "judge": {"--condition": condition, "--time-limit": time_limit, "--score-months": score_months},
    }
    if given := [option for option, value in unsuited[role].items() if value]:
        raise InputError(
            f"This invites {role}s to {name}, and {given[0]} does not apply to them. Leave it out."
        )
    base_url = None if base_url is None else checked_base_url(base_url)
    with open_store(project.root, create=True) as store:
        terms = Terms(
            source_language=pair.source,
            target_language=pair.target,
            base_url=base_url or latest_base_url(store),
            time_limit=time_limit,
            score_months=score_months or SCORE_MONTHS,
            notice=notice,
        )
        if role == "reader":
            people = invite_readers(store, name, load_design(folder), terms, count, as_id(condition or ""))
        elif judge:
            people = _invite_judges(project, store, load_corpus(folder), judge, terms, count, per_person)
        else:
            people = _invite_learners(store, load_corpus(folder), terms, count, per_person)
        _print_invitations(store, people, as_json)


def _invite_learners(
    store: Store, corpus: Corpus, terms: Terms, count: int, each: int | None
) -> list[Person]:
    people = invite_learners(store, corpus, terms, count, each, np.random.default_rng())
    if each:
        given = learners_per_segment(store, corpus)
        warn(
            f"Learners per sentence so far: {given.total() / len(corpus.segments):.1f}. "
            "Calibration leaves out a sentence that fewer than two have answered."
        )
    return people


def _invite_judges(
    project: Project,
    store: Store,
    corpus: Corpus,
    names: Sequence[str],
    terms: Terms,
    count: int,
    each: int | None,
) -> list[Person]:
    from mteval.project.store import latest_hypotheses

    project.assignments(names, [corpus.name])  # Refuses an unknown system, and suggests the nearest.
    systems = {name: latest_hypotheses(project, name, corpus) for name in names}
    learners, from_panel = translations_to_judge(store, corpus)
    origin = "collected here"
    if from_panel and corpus.settings.panel:
        origin = "of the corpus's " + ("simulated panel" if corpus.settings.panel.simulated else "panel")
    warn(f"Judges compare {', '.join(systems)} with the learners {origin} ({len(learners)}).")
    terms = replace(terms, from_panel=from_panel)
    return invite_judges(store, corpus, systems, learners, terms, count, each, np.random.default_rng())


def _print_invitations(store: Store, people: Sequence[Person], as_json: bool) -> None:
    first, tasks = people[0], [progress_of(store, person).tasks for person in people]
    if as_json:
        invitations = [
            {"id": one.name, "link": one.link, "tasks": n} for one, n in zip(people, tasks, strict=True)
        ]
        print_json({"corpus": first.corpus, "role": first.role, "invitations": invitations})
    else:
        say("\n".join(person.link for person in people))
    who = (
        f"{first.role} {first.name}"
        if len(people) == 1
        else f"{first.role}s {first.name} to {people[-1].name}"
    )
    unit = {"learner": "sentences", "reader": "passages", "judge": "pairs"}[first.role]
    warn(f"Invited {who}, with {max(tasks):,} {unit} each. Give everyone their own link.")
    if first.role in _LONG and max(tasks) > _LONG[first.role]:
        warn("That is a long test. With --per-person N, each person gets a balanced subset.")
    if any(
        other.terms.design != first.terms.design for other in list_people(store, first.corpus, first.role)
    ):
        warn("Readers of an earlier design keep their links and texts. Their answers are exported apart.")
    if is_loopback(first.link):
        warn("These links work on this computer only. For other people's devices, see --base-url.")
    elif urlsplit(first.link).scheme == "http":
        warn("These links are not HTTPS, so others on the network can read them and the answers.")
    warn("Next: mteval collect serve")
