"""Tests for learners, readers and judges in the browser. See docs/reference/collect.md."""

from typing import TYPE_CHECKING

from mteval.lazy import lazy_getattr

if TYPE_CHECKING:
    from mteval.collect.erasure import erase
    from mteval.collect.exports import export
    from mteval.collect.invitations import invite
    from mteval.collect.progress import status
    from mteval.collect.server import serve

__all__ = ["erase", "export", "invite", "serve", "status"]

__getattr__ = lazy_getattr(
    __name__,
    {
        "mteval.collect.erasure": ["erase"],
        "mteval.collect.exports": ["export"],
        "mteval.collect.invitations": ["invite"],
        "mteval.collect.progress": ["status"],
        "mteval.collect.server": ["serve"],
    },
)
