"""The files in results/: the HTML report, JUnit XML and the Markdown summary of some runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.errors import InputError, MtevalError
from mteval.gate.run import Run, RunHeader, SegmentResult, lines_digest
from mteval.io.files import write_atomically
from mteval.io.outputs import PAGES, require_output
from mteval.io.text import file_name
from mteval.project.project import Project, find_project
from mteval.project.ranking import reported_rankings
from mteval.project.store import Chosen, PairHistories, baseline_header, choose_runs
from mteval.report.explanation import explain
from mteval.report.markdown import COMMENT_BYTES, summary_markdown
from mteval.toefl.study import STUDY_FILE, Study, load_study

if TYPE_CHECKING:
    from mteval.report.toefl_section import StudySection
    from mteval.toefl.designs import Design


@dataclass(frozen=True)
class Report(Chosen):
    """What `mteval.write_report` returns."""

    path: Path
    retired: Sequence[str] = ()
    """The ids of those of `runs` that the files leave out, since the project no longer runs them."""


def write_report(
    project_dir: str | Path = ".",
    runs: Sequence[str | Path] = (),
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    output: str | Path | None = None,
) -> Report:
    """Write the report, JUnit XML and summary: by default, of the latest run of each system and corpus."""
    html = Path(output) if output else None
    require_output(html, PAGES)
    project = find_project(project_dir)
    chosen = choose_runs(project, runs, systems, corpora)
    shown = list(map(project.redacted, chosen.runs))
    retired = {} if runs else _retired(project, chosen.runs)
    current = [run for run in chosen.runs if run.header.id not in retired]
    path = write_results(project, current, html, list(retired.values()), latest=not runs)
    return Report(shown, chosen.unreadable, path, list(retired))


def _retired(project: Project, runs: Sequence[Run]) -> dict[str, RunHeader]:
    """By id, the runs of pairs that the project no longer has. If all of them are, none is left out."""
    try:
        pairs = project.pairs
    except (InputError, OSError):
        return {}  # Settings that cannot be read must not hide a verdict.
    gone = [project.redacted(run).header for run in runs if run.segments and run.header.key not in pairs]
    return {header.id: header for header in gone} if len(gone) < len(runs) else {}


def write_results(
    project: Project,
    runs: Sequence[Run],
    html: Path | None = None,
    retired: Sequence[RunHeader] = (),
    *,
    latest: bool = True,
) -> Path:
    """Write the report, JUnit XML and summary of `runs`, and return the report's path.

    `latest` says that no pair has a later run than these.
    """
    from mteval.report.page import report_html
    from mteval.report.page_trends import Past

    rankings, runs = reported_rankings(runs), list(map(project.redacted, runs))
    report, junit, markdown = project.ci_files
    _write_summaries(runs, junit, markdown)
    histories = PairHistories(project)
    past = Past(
        history_of=lambda system, corpus: [entry.header for entry in histories.of(system, corpus)],
        baseline_of=lambda system, corpus: baseline_header(project, system, corpus),
        retired=retired,
        is_latest=latest,
    )
    write_atomically(html or report, report_html(runs, past, rankings, _study_sections(project, runs)))
    return html or report


def _write_summaries(runs: Sequence[Run], junit: Path, markdown: Path) -> None:
    from mteval.report.junit import junit_xml

    explanations = list(map(explain, runs))
    write_atomically(junit, junit_xml(explanations))
    write_atomically(markdown, summary_markdown(explanations, COMMENT_BYTES))


def _study_sections(project: Project, runs: Sequence[Run]) -> "list[StudySection]":
    """The studies of `runs`, those without a control (they never have a run), and any that is unreadable."""
    from mteval.report.toefl_section import StudySection

    folders = {file_name(p.parent): p.parent for p in (project.root / "corpora").glob(f"[!._]*/{STUDY_FILE}")}
    sections = []
    read = {run.header.corpus for run in runs if run.header.reading or run.header.toefl}
    for name in sorted({*folders, *read}):
        own = [run for run in runs if run.header.corpus == name]
        restricted = project.withholds_text(name) or any(run.header.withhold_text for run in own)
        try:
            study = load_study(folders[name]) if name in folders else None
            if study and study.responses and (own or not study.control):
                sections.append(_scored_section(name, study, own, restricted))
            elif own:
                sections.append(StudySection(name, own))
        except (MtevalError, OSError) as error:
            withheld = "The message may quote the test set; `mteval toefl score` shows it."
            sections.append(StudySection(name, own, problem=withheld if restricted else str(error)))
    return sections


def _scored_section(name: str, study: Study, runs: Sequence[Run], restricted: bool) -> "StudySection":
    from mteval.report.toefl_section import StudySection
    from mteval.toefl.item_analysis import analyse_items
    from mteval.toefl.marking import mark_study
    from mteval.toefl.scoring import score_marked

    marked = mark_study(study)
    people, design = score_marked(marked), marked.design
    items = analyse_items(marked, people.control, withhold_text=restricted)
    earlier = [version for run in runs for version in _other_versions(design, run.header)] if design else []
    return StudySection(name, runs, people, items, earlier)


def _other_versions(design: "Design", header: RunHeader) -> list[str]:
    """A run that was stored before its readers' answers, or by an earlier release, is known by its digest."""
    versions, toefl = design.versions_of(header.system), header.toefl
    if toefl and toefl.design == design.fingerprint and not toefl.changed and toefl.score == toefl.last_score:
        return [version for version in versions if version != toefl.version]
    return [version for version in versions if _digest_of(design, version) != header.digest]


def _digest_of(design: "Design", version: str) -> str:
    """That of a run with this text."""
    lines = [
        SegmentResult(segment=f"{passage.id}.{number}", source=source, hypothesis=text)
        for passage in design.passages
        for number, (source, text) in enumerate(
            zip(passage.paragraphs, design.texts[version][passage.id], strict=True), 1
        )
    ]
    return lines_digest(lines)
