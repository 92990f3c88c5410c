"""The pages, in Japanese or English. A person has one link, and the store decides what it shows.

A GET only looks. A POST names the task that it is about, and is answered once it is on disk.
"""

import hashlib
import logging
import tomllib
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib.resources import files
from typing import TypeVar
from urllib.parse import parse_qsl, quote

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mteval.collect.answers import Progress, progress_of
from mteval.collect.certificates import MAX_LABEL, Certificate, read_certificate
from mteval.collect.people import Person, choose_language, find_person, record_consent, record_refusal
from mteval.collect.sitting import (
    ShownTask,
    Then,
    close_overdue,
    latest_task,
    next_position,
    open_task,
    save_edits,
    whole_number,
)
from mteval.collect.store import Store, as_json
from mteval.collect.tasks import MAX_TRANSLATION, PairTask, PassageTask, SentenceTask
from mteval.collect.writer import Writer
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

_STATIC = files("mteval.collect").joinpath("static")
_EDITION = f"{zlib.crc32((_STATIC / 'pages.js').read_bytes() + (_STATIC / 'pages.css').read_bytes()):x}"
"""Ends those files' addresses, so that no browser runs an earlier version's script on today's page."""

_WARNINGS = ("superseded", "late", "stale", "invalid", "score")
_RIGHT_TO_LEFT = frozenset("ar ckb dv fa he ps sd ug ur yi".split())

T = TypeVar("T")


@dataclass(frozen=True)
class Visit:
    """A known person's request, and what the store holds for them at `now`."""

    request: Request
    store: Store
    person: Person
    now: float

    @cached_property
    def latest(self) -> ShownTask | None:
        return latest_task(self.store, self.person)

    @cached_property
    def open(self) -> ShownTask | None:
        return self.latest if self.latest and not self.latest.closed else None

    @cached_property
    def progress(self) -> Progress:
        return progress_of(self.store, self.person)

    @property
    def address(self) -> str:
        """Where the person goes on. It is relative, so it holds behind a proxy, under any name and prefix."""
        return f"?task={self.open.position}" if self.open else "?pause"

    @property
    def state(self) -> dict[str, object]:
        """What a page's script knows. When `stage` changes, the page is out of date."""
        return {
            "stage": f"{self.progress.state} {self.progress.answered} {self.open and self.open.position}",
            "now": round(self.now * 1000),
            "deadline": self.open and self.open.deadline and round(self.open.deadline * 1000),
            "edits": self.open.edits if self.open else {},
        }

    @property
    def scripted(self) -> bool:
        return self.request.headers.get("accept") == "application/json"

    def page(self, template: str, status: int = 200, here: str = "", **values: object) -> Response:
        """`here` is the query that shows this page again."""
        terms, language = self.person.terms, self._language()
        deadline = self.open.deadline if self.open else None
        return page(
            template,
            language,
            status,
            here=here,
            progress=self.progress,
            terms=terms,
            target=WORDING[language].get(
                f"language_{terms.target_language}", language_name(terms.target_language)
            ),
            direction=_direction,
            seconds_left=None if deadline is None else max(0.0, deadline - self.now),
            state=as_json(self.state),
            draft_key=_draft_key(self.person.token),
            **values,
        )

    def _language(self) -> str:
        if chosen := self.person.language:
            return chosen
        terms = self.person.terms
        own = {"learner": terms.source_language, "reader": terms.target_language}.get(self.person.role)
        return "ja" if own == "ja" else visitor_language(self.request)


async def person_page(request: Request) -> Response:
    visit = _visit(request)
    # The clock is read after the body, so that a slow one cannot stretch a time limit.
    form = await _read_form(request) if request.method == "POST" else None
    if language := _asked_language(form or request.query_params):
        await _write(request, lambda store, person, _now: choose_language(store, person, language))
        visit = _visit(request)
    if form is None:
        if visit.open and visit.open.overdue(visit.now):
            await _write(request, close_overdue)
            visit = _visit(request)
        return _json(visit.state) if visit.scripted else _show(visit)
    if visit.person.consented_at is None or not form.keys().isdisjoint(("consent", "decline", "lang")):
        return await _consent(visit, form)
    try:
        return await (_start(request, form) if "start" in form else _answer(request, form))
    except InputError:
        return _outcome(_visit(request), "invalid")


async def without_slash(request: Request) -> Response:
    """Mend a link to which a slash was added."""
    [last] = request.path_params.values()
    return RedirectResponse(f"../{quote(last, safe='')}?{request.url.query}".rstrip("?"), 307, PRIVATE)


async def not_found(request: Request, _error: Exception) -> Response:
    """Reply alike to a wrong link and an erased person's, whose draft the page's script then removes."""
    key = _draft_key(request.path_params.get("token", ""))
    return page("fault.html", visitor_language(request), 404, reason="missing", draft_key=key)


async def cannot_save(request: Request, error: Exception) -> Response:
    """Report a fault such as a full disk. The script, or a reload, sends the answer again."""
    logging.getLogger("uvicorn.error").error("The store cannot be used: %s", error)
    return page("fault.html", visitor_language(request), 503, reason="trouble", draft_key=None)


def page(template: str, language: str, status: int = 200, here: str = "", **values: object) -> Response:
    values |= {"language": language, "say": WORDING[language], "edition": _EDITION}
    html = render(template, package="mteval.collect", here=here, **values)
    return HTMLResponse(html, status, PRIVATE)


def visitor_language(request: Request) -> str:
    """The language asked for in the address, or else the browser's."""
    preferred = request.headers.get("accept-language", "").lower()
    return _asked_language(request.query_params) or ("ja" if preferred.startswith("ja") else "en")


def _asked_language(fields: Mapping[str, str]) -> str | None:
    return fields["lang"] if fields.get("lang") in LANGUAGES else None


def _direction(language: str) -> str:
    return "rtl" if language in _RIGHT_TO_LEFT else "auto"


def _draft_key(token: str) -> str:
    """The draft's name in the browser's storage, where a computer's next user must not find the link."""
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def _json(value: object, status: int = 200) -> Response:
    return Response(as_json(value), status, PRIVATE, "application/json")


def _invited(store: Store, request: Request) -> Person:
    if person := find_person(store, request.path_params["token"]):
        return person
    raise HTTPException(404)


def _visit(request: Request) -> Visit:
    store: Store = request.app.state.store
    return Visit(request, store, _invited(store, request), request.app.state.clock())


async def _write(request: Request, change: Callable[[Store, Person, float], T]) -> T:
    """Make a change as of now, however long it waits its turn, unless the person is erased meanwhile."""
    writer: Writer = request.app.state.writer
    now = request.app.state.clock()
    return await writer.write(lambda store: change(store, _invited(store, request), now))


async def _read_form(request: Request) -> dict[str, str]:
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        raise HTTPException(415, headers=PRIVATE)
    try:
        body = (await request.body()).decode()
        return dict(parse_qsl(body, keep_blank_values=True, errors="strict", max_num_fields=1000))
    except (ValueError, ClientDisconnect):
        raise HTTPException(400, headers=PRIVATE) from None


def _show(visit: Visit) -> Response:
    query = visit.request.query_params
    if visit.progress.state == "declined" and "consent" not in query:
        return visit.page("declined.html")
    if visit.person.consented_at is None:
        return _consent_page(visit, {}, [])
    if visit.open and query.get("task") == str(visit.open.position):
        return _task_page(visit, visit.open)
    warning = query.get("unsaved")
    arriving = not any(key in query for key in ("task", "pause", "unsaved"))
    return _between(visit, warning if warning in _WARNINGS else None, arriving=arriving)


def _between(visit: Visit, warning: str | None, status: int = 200, *, arriving: bool = False) -> Response:
    """The page for whenever no task is shown. Someone `arriving` by the bare link may not be its owner."""
    timed_out = visit.latest and visit.latest.timed_out
    late = visit.latest if timed_out and warning != "score" else None  # It is someone else's answer.
    running = visit.open and (visit.person.terms.time_limit or visit.person.role == "reader")
    position = next_position(visit.store, visit.person)
    return visit.page(
        "finished.html" if position is None else "pause.html",
        status,
        here=f"unsaved={warning}" if warning else "" if arriving else "pause",
        heading="resume" if arriving or running or warning == "score" else "late" if late else "break",
        warning=warning,
        position=position,
        is_open=visit.open is not None,
        running=running,
        late=late and late.entered,
        late_fields=late and len(late.task.fields),
    )


def _task_page(visit: Visit, shown: ShownTask) -> Response:
    """Give a template only what may be seen, and never the task, which knows its system."""
    values: dict[str, object]
    match shown.task:
        case SentenceTask(source=source):
            template, values = "sentence.html", {"source": source, "longest": MAX_TRANSLATION}
        case PassageTask(paragraphs=paragraphs, questions=questions):
            template = "passage.html"
            values = {"paragraphs": paragraphs, "questions": questions, "letters": LETTERS}
        case PairTask(source=source, translations=translations):
            template, values = "pair.html", {"source": source, "translations": translations}
    here = f"task={shown.position}"
    return visit.page(template, 200, here, position=shown.position, draft=shown.entered, **values)


def _consent_page(visit: Visit, typed: Mapping[str, str], faults: list[str]) -> Response:
    status = 422 if faults else 200
    return visit.page("consent.html", status, "consent", faults=faults, typed=typed, longest=MAX_LABEL)


async def _consent(visit: Visit, form: dict[str, str]) -> Response:
    request, terms = visit.request, visit.person.terms
    if "decline" in form:
        await _write(request, record_refusal)
        return RedirectResponse("?", 303, PRIVATE)
    read: Certificate | list[str] = Certificate()
    if visit.person.role == "learner":
        read = read_certificate(form, terms.exam, date.fromtimestamp(visit.now), terms.score_months)
    if visit.person.consented_at is None:
        if "lang" in form:
            return _consent_page(visit, form, [])
        faults = ([] if form.get("consent") else ["no_consent"]) + (read if isinstance(read, list) else [])
        if faults:
            return _consent_page(visit, form, faults)

    def begin(store: Store, person: Person, now: float) -> bool:
        if person.consented_at is not None or isinstance(read, list):
            return False
        record_consent(store, person, read, now)
        open_task(store, person, next_position(store, person), now)
        return True

    if await _write(request, begin):
        return RedirectResponse(_visit(request).address, 303, PRIVATE)
    # The link was started already: by a double tap, or by someone else, whose score stands.
    same = "lang" in form or read == _visit(request).person.certificate
    return RedirectResponse("?" if same else "?unsaved=score", 303, PRIVATE)


async def _start(request: Request, form: dict[str, str]) -> Response:
    position = whole_number(form["start"])
    await _write(request, lambda store, person, now: open_task(store, person, position, now))
    return RedirectResponse(f"?task={position}", 303, PRIVATE)


async def _answer(request: Request, form: dict[str, str]) -> Response:
    position = whole_number(form.get("position", ""))

    def save(store: Store, person: Person, now: float) -> Response:
        then: Then = "stay" if "draft" in form else "pause" if "pause" in form else "next"
        receipt = save_edits(store, person, position, form, now, then)
        return _outcome(Visit(request, store, person, now), receipt, onward=then != "stay")

    return await _write(request, save)


def _outcome(visit: Visit, receipt: str, *, onward: bool = False) -> Response:
    """The reply to an edit or answer. Only a person who is going `onward` is led to the open task."""
    saved, refusal = receipt == "saved", 422 if receipt == "invalid" else 409
    address = f"?unsaved={receipt}" if not saved else visit.address if onward else "?pause"
    if visit.scripted:
        return _json(visit.state | {"receipt": receipt, "address": address}, 200 if saved else refusal)
    return RedirectResponse(address, 303, PRIVATE) if saved else _between(visit, receipt, refusal)
