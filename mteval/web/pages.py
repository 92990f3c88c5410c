"""Replies: pages in Japanese or English, with the headers that keep a link private."""

import logging
import tomllib
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mteval.io.templates import render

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

_PHRASES = tomllib.loads(files("mteval.web").joinpath("wording.toml").read_text(encoding="utf-8"))
WORDING = {language: {key: phrase[language] for key, phrase in _PHRASES.items()} for language in LANGUAGES}


def page(template: str, language: str, status: int = 200, **values: object) -> Response:
    html = render(template, package="mteval.web", language=language, say=WORDING[language], **values)
    return HTMLResponse(html, status, PRIVATE)


def redirect(address: str) -> Response:
    """`address` is relative, so that it holds behind a proxy, under any host name and prefix."""
    return RedirectResponse(address, 303, PRIVATE)


def asked_language(request: Request) -> str | None:
    asked = request.query_params.get("lang")
    return asked if asked in LANGUAGES else None


def visitor_language(request: Request) -> str:
    """The one asked for in the address, or else the browser's."""
    preferred = request.headers.get("accept-language", "").lower()
    return asked_language(request) or ("ja" if preferred.startswith("ja") else "en")


async def not_found(request: Request, _error: Exception) -> Response:
    """The same for a wrong link, an erased person's and any other address."""
    return page("fault.html", visitor_language(request), 404, reason="missing")


async def cannot_save(request: Request, error: Exception) -> Response:
    """Such as on a full disk. Reloading sends the answer again."""
    logging.getLogger("uvicorn.error").error("The store cannot be used: %s", error)
    return page("fault.html", visitor_language(request), 503, reason="trouble")
