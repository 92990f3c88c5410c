"""axe-core's findings on a Playwright page. `.ci/run` installs it from npm, into the environment's tools."""

import sys
from pathlib import Path

import pytest

AXE = Path(sys.prefix) / "tools/node_modules/axe-core/axe.min.js"


def serious_violations(page):
    """Each serious or critical violation on the page as it is now, as (rule, the elements' HTML)."""
    if not AXE.exists():
        pytest.skip(f"axe-core is missing: npm install --prefix {AXE.parents[2]} axe-core")
    # Evaluated, since a page's content security policy would refuse a script element.
    page.evaluate(AXE.read_text(encoding="utf-8") + "; null")
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]
