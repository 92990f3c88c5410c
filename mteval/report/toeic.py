"""Placements and the notes on a panel in words, the same in the log and in the report."""

import msgspec

from mteval.corpus.panel import TOEIC
from mteval.reasons import Note, Reason
from mteval.report.gate import p_clause
from mteval.report.wording import Sentences
from mteval.toeic.placement import PanelEstimate, Placement, band
from mteval.toeic.standing import ROUNDING


def _ignored_columns(note: Note) -> str:
    columns = ", ".join(f"`{name}`" for name in note.figures["columns"])
    return f"{note.subject}: ignored these columns, which name no segment: {columns}."


def _floor_missed(note: Note) -> str:
    placement = msgspec.convert(note.figures["placement"], Placement)
    floor, reached = note.figures["floor"], placement.score or placement.at_least
    if reached and (placement.score is None or reached >= floor):
        return (
            f"The placement cannot be shown to reach `min_toeic` = {floor:g}: {describe(placement)}. "
            f"Near the top of the panel a system is held to a lower bound, here {placement.assured:g}. "
            "Lower the floor, or add stronger learners."
        )
    return f"The placement misses `min_toeic` = {floor:g}: {describe(placement)}."


def _points(reason: Reason) -> str:
    """A change with its 95% interval, as in "TOEIC fell by 75 points (48 to 103)"."""
    f = reason.figures
    verb, sign = ("fell", -1) if f["delta"] < 0 else ("rose", 1)
    text = f"{f['exam']} {verb} by {points(abs(f['delta']))} points"
    if f["low"] is not None:
        low, high = sorted(sign * f[end] for end in ("low", "high"))
        text += f" ({points(low)} to {points(high)})"
    if f["extrapolated"]:
        text += ", extrapolated beyond the panel"
    if reason.effect:
        text += (
            f", as the mark `{reason.subject}` went from {f['baseline']:.4f} to {f['candidate']:.4f} "
            f"({p_clause(f['p_value'])})"
        )
    return f"{text}. The learners are simulated." if f["simulated"] else f"{text}."


SENTENCES: Sentences = {
    "toeic.marked-elsewhere": "The panel was marked elsewhere, so no translation can be placed on its scale.",
    "toeic.floor-missed": _floor_missed,
    "toeic.floor-unplaced": "`min_toeic` is set, but this run could not be placed.",
    "toeic.floor-above-panel": "`min_toeic` = {floor:g} is above every learner, so it was not checked.",
    "toeic.floor-other-exam": "`min_toeic` was not checked, since this scale is of {exam}.",
    "toeic.points": _points,
    "toeic.ignored-columns": _ignored_columns,
    "toeic.no-reference": "Left out {count} with no reference to mark against: {ids}.",
    "toeic.single-answers": "Segments that only one learner answered get no weight: {left_out} of {total}.",
    "toeic.learners-left-out": "Learners with no answers to compare are left out: {left_out} of {total}.",
    "toeic.kept-all": "No segment met the criterion of `{subject}`, so all were kept.",
    "toeic.too-few-segments": "Only {kept} segments tell the learners apart, so `{subject}` keeps no more.",
    "toeic.uninformative": (
        "This scale's mean error, {error:.3g}, is no better than the {guess:.3g} of "
        "giving everyone the panel's mean score. Its placements say next to nothing."
    ),
    "toeic.not-placed": "Not placed, as they answered no selected segment: {names}.",
    "toeic.paraphrase": (
        "`checked` rests on word overlap, so it undervalues a free paraphrase, by a learner or a system. "
        "The remedies are more references, or `--marking meaning`."
    ),
    "toeic.marking-rewards": (
        "The marking `{subject}` gives wrong answers more than the learners earn: {kinds}. "
        "A system with such faults would be placed too high."
    ),
    "toeic.unmarked": "Translations that `{subject}` could not mark are left out: {left_out} of {total}.",
    "toeic.about": "{about}",
    "toeic.floor-no-scores": "`min_toeic` was not checked, since this panel has no scores.",
    "toeic.outdated": (
        "This scale is from an earlier release, so systems are placed as people are, with a wider interval. "
        "Run `mteval toeic calibrate` again."
    ),
    "toeic.some-scores": "{scored} of {total} learners have a score. The others count only in a standing.",
    "toeic.too-few-scores": (
        "The {scored} of {total} learners who have a score cannot support a line: that needs five, "
        "whose marks rise with their scores. So there are standings, but no scores."
    ),
    "toeic.weak-panel": (
        "These learners' marks do not clearly rise with their scores, so a system gets a standing but no "
        "score. Recruit more learners, of levels further apart."
    ),
    "toeic.too-short": (
        "This panel supports a test of {supported} segments or more. A shorter one may cost over a tenth "
        "more error than all segments, even if it measures well on these few learners."
    ),
    "toeic.segments-drifted": (
        "The wave `{subject}` fares differently from earlier learners on {count}, so its answers there are "
        "left out: {ids}."
    ),
    "toeic.wave-shifted": (
        "The wave `{subject}` has drifted: on {common} common segments its marks differ by {shift:+.3f} from "
        "those of earlier learners with the same score, so systems' intervals are wider. "
        "Check that both took the test under the same conditions."
    ),
}


_NO_SCORE = {
    "broken": "no score: the output is mostly empty or broken",
    "unseen-faults": "no score: many lines have faults that this scale's marking cannot see",
    "weak-panel": "no score: the panel is too weak to give one",
}


def describe(p: Placement) -> str:
    """One phrase for a log, such as `TOEIC 615 (555-675), B1; better than 18 of 30 learners (13-23)`."""
    phrases = standing_phrases(p)[1 if p.no_score == "no-scores" else 0 :]
    if p.panel_low is not None:
        is_named = any(panel_name(p) in phrase for phrase in phrases)
        phrases.append(f"{'panel' if is_named else f'{panel_name(p)},'} {p.panel_low:g}-{p.panel_high:g}")
    return "; ".join([headline(p), *phrases, *caveats(p)])


def headline(p: Placement) -> str:
    """The one figure to quote."""
    if p.no_score:
        return _NO_SCORE.get(p.no_score) or standing_phrases(p)[0]
    if p.score is not None:
        return f"{p.exam} {p.score:g} ({p.low:g}-{p.high:g})" + (f", {bands(p)}" if p.band else "")
    if p.at_least is not None:
        return f"{p.exam} at least {p.at_least:g}, above the panel"
    return f"{p.range} the {p.exam} panel"


def bands(p: PanelEstimate) -> str | None:
    """The CEFR bands that the interval reaches, such as `A2-B1`."""
    return "-".join(dict.fromkeys(band(TOEIC, end) or "" for end in (p.low, p.high))) if p.band else None


def standing_phrases(p: Placement) -> list[str]:
    """Its standing in each group of the panel, and the shares that keep moving above the panel."""
    all_scored = p.panel_low is not None and p.standing is not None and p.standing.of <= p.learners
    groups = {"learners" if all_scored else "translators": p.standing, "professionals": p.professionals}
    phrases = [
        f"better than {s.beats} of {s.of} {'simulated ' * p.simulated}{who} ({s.low}-{s.high})"
        for who, s in groups.items()
        if s and p.no_score != "broken"
    ]
    if p.faulty is not None and p.score is None:
        phrases.append(f"a fault in {p.faulty:.1%} of sentences")
    if p.behind is not None and p.score is None and p.no_score != "broken":
        phrases.append(f"below the panel's mean on {p.behind:.1%} of sentences")
    return phrases


def panel_name(p: Placement) -> str:
    who = "learners" if p.panel_low is not None else "translators"
    if p.panel_low is None and p.professionals and not p.standing:
        who = "professionals"
    return f"{p.learners} {'simulated ' * p.simulated}{who}"


def caveats(p: Placement) -> list[str]:
    """The reasons to read a placement with care."""
    beyond = p.score is not None and not (p.panel_low or 0) <= p.score <= (p.panel_high or 0)
    applies = {
        f"from {p.answered} of {p.segments} segments": p.answered < p.segments,
        "answers unlike the learners'": p.unusual,
        "beyond the learners' scores, so quote the interval": beyond and p.placed_as == "system",
        "full marks, so it may be higher": p.range == "inside" and p.mark > 1 - ROUNDING,
        "no marks, so it may be lower": p.range == "inside" and p.mark < ROUNDING,
    }
    return [caveat for caveat, holds in applies.items() if holds]


def points(value: float) -> str:
    """An estimate with no more digits than it deserves, on exams with large numbers or small."""
    return f"{value:.0f}" if abs(value) >= 20 else f"{value:.1f}"


def panel_phrase(learners: int, simulated: bool) -> str:
    return f"{learners} {'simulated ' * simulated}learners"
