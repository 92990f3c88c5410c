"""The pages, in Japanese or English. A person has one link, and the store decides what it shows.

A GET never opens or answers a task. A POST names its task, and gets a reply only once it is on disk.
"""

import hashlib
import logging
import tomllib
import zlib
from collections.abc import Callable, Mapping
from datetime import date
from importlib.resources import files
from typing import TypeVar
from urllib.parse import parse_qsl, quote

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mteval.collect.certificates import MAX_LABEL, Certificate, read_certificate
from mteval.collect.people import Person, choose_language, find_person, record_consent, record_refusal
from mteval.collect.progress import progress_of
from mteval.collect.sitting import (
    ShownTask,
    Then,
    close_overdue,
    latest_task,
    next_position,
    open_next_task,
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
"""Appended to those files' addresses, so that a browser does not reuse an earlier version's."""

_WARNINGS = ("superseded", "late", "stale", "invalid", "score")
_RIGHT_TO_LEFT = frozenset("ar ckb dv fa he ps sd ug ur yi".split())

T = TypeVar("T")


class Visit(msgspec.Struct, frozen=True):
    """An invited person's request, and the task that they were shown last, as it stands at `now`."""

    request: Request
    person: Person
    latest: ShownTask | None
    now: float

    @property
    def open(self) -> ShownTask | None:
        return self.latest if self.latest and not self.latest.closed else None

    @property
    def address(self) -> str:
        """The address of the person's next page. It is relative, so it also works behind a proxy."""
        return f"?task={self.open.position}" if self.open else "?pause"

    @property
    def state(self) -> dict[str, object]:
        """What a page's script is told. When `stage` changes, the page is out of date."""
        latest, task = self.latest, self.open
        return {
            "stage": f"{latest.position} {latest.closed}" if latest else "unstarted",
            "now": round(self.now * 1000),
            "deadline": task and task.deadline and round(task.deadline * 1000),
            "edits": task.edits if task else {},
        }

    @property
    def scripted(self) -> bool:
        """Whether the request comes from a page's script."""
        return self.request.headers.get("accept") == "application/json"

    @property
    def language(self) -> str:
        """The language that the person chose, or else Japanese if it is their own, or else the browser's."""
        terms = self.person.terms
        own = {"learner": terms.source_language, "reader": terms.target_language}.get(self.person.role)
        return self.person.language or ("ja" if own == "ja" else visitor_language(self.request))

    def page(self, template: str, status: int = 200, here: str = "", **values: object) -> Response:
        """One of the person's pages. `here` is the query that shows it again."""
        person, language, task = self.person, self.language, self.open
        terms, say = person.terms, WORDING[language]
        return page(
            template,
            language,
            status,
            title=terms.title or say[f"title_{person.role}"],
            here=here,
            progress=progress_of(self.request.app.state.store, person),
            terms=terms,
            source_direction=_direction(terms.source_language),
            target_direction=_direction(terms.target_language),
            target=say.get(f"language_{terms.target_language}") or language_name(terms.target_language),
            seconds_left=max(0.0, task.deadline - self.now) if task and task.deadline else None,
            state=as_json(self.state),
            draft_key=_draft_key(person.token),
            **values,
        )


async def person_page(request: Request) -> Response:
    person = _invited(request.app.state.store, request)
    # The clock is read after the body, so that sending one slowly cannot stretch a time limit.
    form = await _read_form(request) if request.method == "POST" else None
    if language := _asked_language(form or request.query_params):
        await _write(request, lambda store, person, _now: choose_language(store, person, language))
        person = _invited(request.app.state.store, request)
    if form is None:
        return await _get(_visit(request, person))
    if person.consented_at is None or not form.keys().isdisjoint(("consent", "decline", "lang")):
        return await _consent(_visit(request, person), form)
    try:
        return await (_start(request, form) if "start" in form else _answer(request, form))
    except InputError:
        return _outcome(_visit(request, person), "invalid")


async def without_slash(request: Request) -> Response:
    """Redirect a link to which a slash was added."""
    [last] = request.path_params.values()
    return RedirectResponse(f"../{quote(last, safe='')}?{request.url.query}".rstrip("?"), 307, PRIVATE)


async def not_found(request: Request, _error: Exception) -> Response:
    """The page for a wrong link or an erased person's. Its script clears the link's unsent draft."""
    key = _draft_key(request.path_params.get("token", ""))
    return page("fault.html", visitor_language(request), 404, title="mteval", reason="missing", draft_key=key)


async def cannot_save(request: Request, error: Exception) -> Response:
    """Report a fault such as a full disk. The script, or a reload, sends the answer again."""
    logging.getLogger("uvicorn.error").error("The store cannot be used: %s", error)
    return page(
        "fault.html", visitor_language(request), 503, title="mteval", reason="trouble", draft_key=None
    )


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
    """The draft's name in the browser's storage. It is a hash, so the computer's next user gets no link."""
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def _json(value: object, status: int = 200) -> Response:
    return Response(as_json(value), status, PRIVATE, "application/json")


def _invited(store: Store, request: Request) -> Person:
    if person := find_person(store, request.path_params["token"]):
        return person
    raise HTTPException(404)


def _visit(request: Request, person: Person) -> Visit:
    state = request.app.state
    return Visit(request, person, latest_task(state.store, person), state.clock())


def _redirect(address: str) -> Response:
    return RedirectResponse(address, 303, PRIVATE)


async def _write(request: Request, change: Callable[[Store, Person, float], T]) -> T:
    """Queue a change, timed from now however long it waits. A person who is erased meanwhile gets 404."""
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


async def _get(visit: Visit) -> Response:
    request, person = visit.request, visit.person
    if visit.open and visit.open.overdue(visit.now):
        await _write(request, close_overdue)
        visit = _visit(request, person)
    if visit.scripted:
        return _json(visit.state)
    query = request.query_params
    if person.declined_at is not None and "consent" not in query:
        return visit.page("declined.html")
    if person.consented_at is None:
        return _consent_page(visit, {}, [])
    if visit.open and query.get("task") == str(visit.open.position):
        return _task_page(visit, visit.open)
    warning = query.get("unsaved")
    arriving = not any(key in query for key in ("task", "pause", "unsaved"))
    return _between(visit, warning if warning in _WARNINGS else None, arriving=arriving)


def _between(visit: Visit, warning: str | None, status: int = 200, *, arriving: bool = False) -> Response:
    """The page between tasks or after the last. Someone `arriving` by the bare link must confirm their id."""
    stranger = warning == "score"  # They gave another score than the link's owner, so they see no answer.
    late = visit.latest if visit.latest and visit.latest.timed_out and not stranger else None
    running = visit.open and (visit.person.terms.time_limit or visit.person.role == "reader")
    position = next_position(visit.request.app.state.store, visit.person)
    return visit.page(
        "finished.html" if position is None else "pause.html",
        status,
        here=f"unsaved={warning}" if warning else "" if arriving else "pause",
        heading="resume" if arriving or running or stranger else "late" if late else "break",
        warning=warning,
        position=position,
        is_open=visit.open is not None,
        running=running,
        late=late and late.entered,
        late_fields=late and len(late.task.fields),
    )


def _task_page(visit: Visit, shown: ShownTask) -> Response:
    """The open task's page. Its template is not given the task itself, which names the system."""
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
    """Take the consent form: a refusal, a change of language, or consent, which opens the first task."""
    request, person, terms = visit.request, visit.person, visit.person.terms
    started = person.consented_at is not None
    if "decline" in form:
        await _write(request, record_refusal)
        return _redirect("?")
    if "lang" in form:
        return _redirect("?") if started else _consent_page(visit, form, [])
    read: Certificate | list[str] = Certificate()
    if person.role == "learner":
        read = read_certificate(form, terms.exam, date.fromtimestamp(visit.now), terms.score_months)
    faults = ([] if form.get("consent") else ["no_consent"]) + (read if isinstance(read, list) else [])
    if faults and not started:
        return _consent_page(visit, form, faults)

    def begin(store: Store, person: Person, now: float) -> Response:
        if person.consented_at is None and isinstance(read, Certificate):
            record_consent(store, person, read, now)
            open_next_task(store, person, now)
            return _redirect(Visit(request, person, latest_task(store, person), now).address)
        # The link was started already: by a double tap, or by someone else, whose score stands.
        return _redirect("?" if read == person.certificate else "?unsaved=score")

    return await _write(request, begin)


async def _start(request: Request, form: dict[str, str]) -> Response:
    """Open the task that the button names. A button on a page that is out of date opens none."""
    position = whole_number(form["start"])

    def start(store: Store, person: Person, now: float) -> None:
        if position == next_position(store, person):
            open_next_task(store, person, now)

    await _write(request, start)
    return _redirect(f"?task={position}")


async def _answer(request: Request, form: dict[str, str]) -> Response:
    position = whole_number(form.get("position", ""))
    then: Then = "stay" if "draft" in form else "pause" if "pause" in form else "next"

    def save(store: Store, person: Person, now: float) -> tuple[Visit, str]:
        receipt = save_edits(store, person, position, form, now, then)
        return Visit(request, person, latest_task(store, person), now), receipt

    return _outcome(*await _write(request, save), onward=then != "stay")


def _outcome(visit: Visit, receipt: str, *, onward: bool = False) -> Response:
    """The reply to an edit or answer. Only a person who is going `onward` is led to the open task."""
    if receipt == "saved":
        status, address = 200, visit.address if onward else "?pause"
    else:
        status, address = 422 if receipt == "invalid" else 409, f"?unsaved={receipt}"
    if visit.scripted:
        return _json(visit.state | {"receipt": receipt, "address": address}, status)
    return _redirect(address) if receipt == "saved" else _between(visit, receipt, status)
