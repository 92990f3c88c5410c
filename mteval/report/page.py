"""The HTML report: one file, which opens offline and loads nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from mteval.gate.wording import counted, decimals, p_text
from mteval.io.files import write_atomically
from mteval.io.templates import render
from mteval.project.project import Project
from mteval.project.records import Run
from mteval.project.store import History, read_history
from mteval.report.axes import Axis
from mteval.report.checks import score_text, shared_notes, status_of
from mteval.report.ci import SEVERITY, visible
from mteval.report.materials import Material, load_materials
from mteval.report.rulers import plot_of, rulers_of
from mteval.report.segments import data_elements
from mteval.report.toeic import caveats, points
from mteval.report.trends import trends_of
from mteval.report.verdicts import headline, verdicts_of

_FUNCTIONS = {f.__name__: f for f in (caveats, counted, decimals, p_text, plot_of, points, score_text)}


def write_report(project: Project, runs: Sequence[Run], path: Path) -> None:
    """The verdicts are those that `runs` store. Today's project adds learners, readers and references."""
    materials = load_materials(project, runs)
    folder = files("mteval.report") / "templates"
    script = "".join((folder / name).read_text("utf-8") for name in ("differences.js", "table.js")).encode()
    page = _page(materials, read_history(project), script)
    # The data comes last, so that the verdict shows while a large test set is still loading.
    parts = [visible(page).encode(), *data_elements(materials), b"<script>", script, b"</script>\n"]
    write_atomically(path, b"".join(parts))


def _page(materials: Sequence[Material], history: History, script: bytes) -> str:
    verdicts, headers = verdicts_of(materials), [entry.header for entry in history.entries]
    trends = [trend for material in materials for trend in trends_of(material, headers)]
    return render(
        "page.html",
        "mteval.report",
        script_digest=base64.b64encode(hashlib.sha256(script).digest()).decode(),
        headline=headline(verdicts),
        verdicts=verdicts,
        notes=shared_notes([verdict.check for verdict in verdicts]),
        metrics=list(dict.fromkeys(name for verdict in verdicts for name in verdict.header.scores)),
        unreadable=history.unreadable,
        materials=materials,
        rulers=[(material, ruler) for material in materials for ruler in rulers_of(material)],
        studies=[m for m in materials if m.is_study or any(run.header.reading for run in m.runs)],
        trends=sorted(trends, key=lambda trend: SEVERITY.index(status_of(trend.headers[-1]))),
        percent=Axis(0, 100),
        **_FUNCTIONS,
    )
