"""Tests for learners, readers and judges in the browser. See docs/reference/collect.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mteval.collect.answers import status
    from mteval.collect.erasure import erase
    from mteval.collect.exports import export
    from mteval.collect.invitations import invite
    from mteval.collect.server import serve

__all__ = ["erase", "export", "invite", "serve", "status"]

# Loaded on first use, so that a command pays only for what it needs.
_HOMES = {
    "erase": "erasure",
    "export": "exports",
    "invite": "invitations",
    "serve": "server",
    "status": "answers",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'mteval.collect' has no attribute {name!r}")
    return getattr(import_module(f"mteval.collect.{_HOMES[name]}"), name)
