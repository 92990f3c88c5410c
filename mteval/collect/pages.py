"""The pages, in Japanese or English. A person has one address, and the store decides what it shows."""

import hashlib
import logging
import secrets
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mteval.collect.answers import (
    OpenTask,
    Progress,
    close_all_overdue,
    close_overdue,
    progress_of,
    save_answer,
    show_task,
)
from mteval.collect.people import (
    Certificate,
    Person,
    choose_language,
    find_person,
    list_people,
    read_certificate,
    record_consent,
)
from mteval.collect.store import Store, organiser_secret
from mteval.collect.tasks import MAX_TRANSLATION, PairTask, PassageTask, SentenceTask
from mteval.corpus.languages import language_name
from mteval.errors import InputError
from mteval.io.templates import render
from mteval.toefl.study import LETTERS

LANGUAGES = ("ja", "en")

PRIVATE = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}

_PHRASES = tomllib.loads(files("mteval.collect").joinpath("wording.toml").read_text(encoding="utf-8"))
WORDING = {language: {key: phrase[language] for key, phrase in _PHRASES.items()} for language in LANGUAGES}

_PAUSES = ("break", "late")


@dataclass(frozen=True)
class Visit:
    """One request by a known person."""

    store: Store
    person: Person
    language: str
    now: float

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        terms, say = self.person.terms, WORDING[self.language]
        return page(
            template,
            self.language,
            status,
            progress=progress_of(self.store, self.person),
            terms=terms,
            target=say.get(f"language_{terms.target_language}", language_name(terms.target_language)),
            # Names the draft in the browser's storage, where a computer's next user must not find the link.
            draft_key=hashlib.sha256(self.person.token.encode()).hexdigest()[:16],
            **values,
        )

    def onward(self, pause: str | None = None) -> Response:
        """Redirect to a relative address, which holds behind a proxy, under any host name and prefix."""
        address = self.person.token + (f"?pause={pause}" if pause in _PAUSES else "")
        return RedirectResponse(address, 303, PRIVATE)


async def person_page(request: Request) -> Response:
    store: Store = request.app.state.store
    person, form = _invited(request), None
    if request.method == "POST":
        # A slow body must not stretch a time limit, or outlast its sender's erasure.
        form = await _read_form(request)
        person = _invited(request)
    if asked := _asked_language(request):
        choose_language(store, person, asked)
    visit = Visit(
        store,
        person,
        asked or person.language or _likely_language(person, request),
        request.app.state.clock(),
    )
    if form is None:
        return _show(visit, "break" if _unseen(request) else request.query_params.get("pause"))
    return _consent(visit, form) if person.consented_at is None else _answer(visit, form)


async def organiser_page(request: Request) -> Response:
    """Show everyone's progress, and nobody's link, score or answers."""
    store: Store = request.app.state.store
    if not secrets.compare_digest(request.path_params["secret"].encode(), organiser_secret(store).encode()):
        raise HTTPException(404)
    close_all_overdue(store, request.app.state.clock())
    groups: dict[tuple[str, str], list[Progress]] = defaultdict(list)
    for person in list_people(store):
        groups[person.corpus, person.role].append(progress_of(store, person))
    return page("organiser.html", _visitor_language(request), groups=groups)


async def not_found(request: Request, _error: Exception) -> Response:
    """Reply alike to a wrong link, an erased person's and any other address."""
    return page("fault.html", _visitor_language(request), 404, reason="missing")


async def cannot_save(request: Request, error: Exception) -> Response:
    """Report a fault such as a full disk. Reloading sends the answer again."""
    logging.getLogger("uvicorn.error").error("The store cannot be used: %s", error)
    return page("fault.html", _visitor_language(request), 503, reason="trouble")


def page(template: str, language: str, status: int = 200, **values: object) -> Response:
    html = render(template, package="mteval.collect", language=language, say=WORDING[language], **values)
    return HTMLResponse(html, status, PRIVATE)


def _asked_language(request: Request) -> str | None:
    asked = request.query_params.get("lang")
    return asked if asked in LANGUAGES else None


def _visitor_language(request: Request) -> str:
    """The language asked for in the address, or else the browser's."""
    preferred = request.headers.get("accept-language", "").lower()
    return _asked_language(request) or ("ja" if preferred.startswith("ja") else "en")


def _invited(request: Request) -> Person:
    if person := find_person(request.app.state.store, request.path_params["token"]):
        return person
    raise HTTPException(404)


async def _read_form(request: Request) -> dict[str, str]:
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        raise HTTPException(415, headers=PRIVATE)
    try:
        body = (await request.body()).decode()
        return dict(parse_qsl(body, keep_blank_values=True, errors="strict", max_num_fields=1000))
    except (ValueError, ClientDisconnect):
        raise HTTPException(400, headers=PRIVATE) from None


def _unseen(request: Request) -> bool:
    """Whether this is a link check, or a page loaded ahead. Neither may start a task's clock."""
    return request.method == "HEAD" or "prefetch" in request.headers.get("sec-purpose", "")


def _likely_language(person: Person, request: Request) -> str:
    own = {"learner": person.terms.source_language, "reader": person.terms.target_language}.get(person.role)
    return "ja" if own == "ja" else _visitor_language(request)


def _show(visit: Visit, pause: str | None) -> Response:
    if visit.person.consented_at is None:
        return visit.page("consent.html", faults=[], typed={})
    if close_overdue(visit.store, visit.person, visit.now):
        return visit.onward("late")  # The next clock waits until someone is there to see it.
    if pause in _PAUSES and progress_of(visit.store, visit.person).state != "finished":
        return visit.page("pause.html", reason=pause)
    if task := show_task(visit.store, visit.person, visit.now):
        return _task_page(visit, task)
    return visit.page("finished.html")


def _task_page(visit: Visit, current: OpenTask) -> Response:
    """Give a template only what may be seen, and never the task, which knows its system."""
    state = {"position": current.position, "draft": current.draft, "seconds_left": current.seconds_left}
    match current.task:
        case SentenceTask(source=source):
            return visit.page("sentence.html", 200, source=source, longest=MAX_TRANSLATION, **state)
        case PassageTask(paragraphs=paragraphs, questions=questions):
            return visit.page(
                "passage.html", 200, paragraphs=paragraphs, questions=questions, letters=LETTERS, **state
            )
        case PairTask(source=source, translations=translations):
            return visit.page("pair.html", 200, source=source, translations=translations, **state)


def _consent(visit: Visit, form: dict[str, str]) -> Response:
    faults = [] if form.get("consent") else ["no_consent"]
    certificate = None
    if visit.person.role == "learner":
        today, months = date.fromtimestamp(visit.now), visit.person.terms.score_months
        read = read_certificate(form.get("score", ""), form.get("date", ""), today, months)
        if isinstance(read, Certificate):
            certificate = read
        else:
            faults += read
    if faults:
        return visit.page("consent.html", 422, faults=faults, typed=form)
    record_consent(visit.store, visit.person, certificate, visit.now)
    return visit.onward()


def _answer(visit: Visit, form: dict[str, str]) -> Response:
    if "consent" in form:  # Sent twice.
        return visit.onward()
    position, draft = form.get("position", ""), "draft" in form
    if not (position.isascii() and position.isdigit() and len(position) < 10):
        return visit.page("pause.html", 422, reason="invalid")
    try:
        receipt = save_answer(visit.store, visit.person, int(position), form, visit.now, draft=draft)
    except InputError:
        return visit.page("pause.html", 422, reason="invalid")
    if receipt != "saved":
        return visit.page("pause.html", 409, reason=receipt)
    return Response(status_code=204, headers=PRIVATE) if draft else visit.onward(form.get("pause"))
