"""Pairing the units of several files: by id where both have ids, or else by source, or else in order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from mteval.corpus.codes import has_codes, without_codes
from mteval.corpus.corpus import Corpus, Segment, present_references
from mteval.corpus.formats import Content, SetFiles
from mteval.corpus.matching import match_segments
from mteval.corpus.output import Output
from mteval.corpus.units import NOT_FOR_TRANSLATION, TRANSLATED, Unit
from mteval.errors import InputError
from mteval.io.text import filled_length
from mteval.reasons import Note


@dataclass(frozen=True)
class _Pairing:
    partners: Sequence[Unit | None]
    """A file's unit for each unit of the test set."""
    unpaired: Sequence[Unit] = ()
    notes: Sequence[Note] = ()


def from_units(corpus: Corpus, files: SetFiles) -> Corpus:
    """`corpus` with the units that are to be translated, less those for which no reference is usable."""
    anchor = next(content for content in files.every if content.units is not None)
    units = list(anchor.units or ())
    usable = (
        _usable(units) if anchor is files.source else [unit for unit in units if unit.status in TRANSLATED]
    )
    if files.source and anchor is not files.source:
        units = _sourced(units, usable, files.source)
    streams = [
        units if content is anchor else _pair(content, units, usable).partners for content in files.references
    ]
    segments: list[Segment] = []
    marks: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for unit, *partners in zip(units, *streams, strict=True):
        if unit.status in NOT_FOR_TRANSLATION:
            marks[anchor.name, unit.status, "left-out"].append(unit.id)
            continue
        for content, partner in zip(files.references, partners, strict=True):
            if (status := partner.status if partner else "absent") != "translated":
                marks[content.name, status, "kept" if status in TRANSLATED else "left-out"].append(unit.id)
        done = [partner for partner in partners if partner and partner.status in TRANSLATED]
        if done or not partners:
            source = next(filter(None, (each.source for each in (unit, *done))), "")
            references = present_references(text for partner in done for text in partner.targets)
            segments.append(Segment(unit.id, source, references, unit.document, unit.tag))
    notes = _notes(marks)
    _require_segments(segments, marks, ", ".join(content.name for content in files.references or files.every))
    return replace(corpus, segments=tuple(segments), notes=notes, units=units)


def own_test_set(corpus: Corpus, contents: Mapping[str, Content]) -> tuple[Corpus, list[Output]]:
    """With no other test set, it is every unit that any of these outputs has translated."""
    first, *others = sorted(contents, key=lambda name: not _has_sources(contents[name].units or ()))
    units = list(contents[first].units or ())
    partners: dict[str, Sequence[Unit | None]] = {first: list(units)}
    for name in others:
        pairing = _pair(contents[name], units, [unit for unit in units if unit.status in TRANSLATED])
        partners[name] = [*pairing.partners, *pairing.unpaired]
        taken = {unit.id for unit in units}
        units += [
            replace(unit, id=f"{name}/{unit.id}") if unit.id in taken else unit for unit in pairing.unpaired
        ]
    columns = {name: [*partners[name], *[None] * (len(units) - len(partners[name]))] for name in contents}
    rows = sorted(
        {
            row
            for name, column in columns.items()
            for row, unit in enumerate(column)
            if unit and unit.status in TRANSLATED and contents[name].units is not None
        }
    )
    segments = tuple(
        Segment(units[row].id, units[row].source, (), units[row].document, units[row].tag) for row in rows
    )
    outputs, wanted = [], set(rows)
    for name, column in columns.items():
        marks: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for row, unit in enumerate(column):
            if unit and row not in wanted and unit.status not in TRANSLATED:
                marks[contents[name].name, unit.status, "left-out"].append(units[row].id)
            elif row in wanted and not unit:
                marks[contents[name].name, "absent", "left-out"].append(units[row].id)
        _require_segments(segments, marks, contents[name].name)
        output = _output(name, contents[name], segments, [column[row] for row in rows])
        outputs.append(replace(output, failures={}, notes=[*_notes(marks), *output.notes]))
    return replace(corpus, segments=segments, units=units), outputs


def with_sources(corpus: Corpus, content: Content) -> Corpus:
    """A test set of references alone takes its sources from a bilingual output."""
    partners, _ = _partners(content, corpus)
    pairs = zip(corpus.segments, partners, strict=True)
    segments = tuple(replace(segment, source=unit.source) if unit else segment for segment, unit in pairs)
    source_of = {segment.id: segment.source for segment in segments}
    return replace(
        corpus, segments=segments, units=[replace(u, source=source_of.get(u.id, "")) for u in corpus.units]
    )


def paired_output(name: str, content: Content, corpus: Corpus) -> Output:
    partners, pairing = _partners(content, corpus)
    output = _output(name, content, corpus.segments, partners)
    pairs = zip(output.hypotheses, corpus.segments, strict=True)
    copies = (text in segment.references for text, segment in pairs if text and segment.references)
    if content.rivals and set(copies) == {True}:
        raise InputError(
            f"{content.name} has no key that is known to hold an output, so the references would be scored. "
            f"If the output is under `{'` or `'.join(content.rivals)}`, rename that key `hypothesis`."
        )
    extra = [unit.id for unit in pairing.unpaired if unit.status not in NOT_FOR_TRANSLATION]
    notes = _notes({(content.name, "extra", "left-out"): extra} if extra else {})
    return replace(output, notes=[*pairing.notes, *output.notes, *notes])


def _partners(content: Content, corpus: Corpus) -> tuple[list[Unit | None], _Pairing]:
    """The file's unit for each segment."""
    named = bool(corpus.settings.table)
    units = corpus.units or [
        Unit(segment.id, segment.id if named else None, 0, segment.source, ()) for segment in corpus.segments
    ]
    pairing = _pair(content, units, [unit for unit in units if unit.id in corpus.rows])
    partner_of = {unit.id: partner for unit, partner in zip(units, pairing.partners, strict=True)}
    return [partner_of[segment.id] for segment in corpus.segments], pairing


def _output(
    name: str, content: Content, segments: Sequence[Segment], partners: Sequence[Unit | None]
) -> Output:
    """An untranslated unit is an empty translation, as a blank line is, so that the gate sees it."""
    hypotheses: list[str | None] = []
    failures, lines = {}, {}
    marks: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row, (segment, unit) in enumerate(zip(segments, partners, strict=True)):
        if unit is None:
            hypotheses.append(None)
            failures[row] = f"{content.name} has no unit with the id and source of segment {segment.id}"
            continue
        text = unit.targets[0] if unit.targets[0].strip() or unit.status in TRANSLATED else ""
        # A test set that was exported without its codes would have them all count as errors.
        stripped = has_codes(unit.source) and not has_codes(segment.source)
        hypotheses.append(without_codes(text) if stripped else text)
        if content.units is not None:
            lines[row] = unit.line
        if unit.status != "translated":
            marks[content.name, unit.status, "kept" if hypotheses[-1] else "empty"].append(segment.id)
    return Output(name, hypotheses, failures, _notes(marks), lines)


def _pair(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    """`units` are all that the test set's file has, and `kept` are those that are segments."""
    if content.units is None:
        return _by_line(content, units, kept)
    theirs = content.units
    sourced = _has_sources(units) and _has_sources(theirs)

    def agreeing(found: Sequence[int | None]) -> list[int | None]:
        """An id that has passed to another source names another unit."""
        return [
            None if at is None or (sourced and _words(unit.source) != _words(theirs[at].source)) else at
            for unit, at in zip(units, found, strict=True)
        ]

    position_of = {unit.key: at for at, unit in enumerate(theirs) if unit.key}
    found = agreeing([position_of.get(unit.key or "") for unit in units])
    if not _count(found):
        # The ids of `content` may be the numbers of the test set's lines or entries.
        found = agreeing([position_of.get(unit.id) for unit in units])
        if _count(found) < len(theirs):
            if not sourced:
                return _in_order(content, units, kept)
            keys = ([(unit.id, _words(unit.source)) for unit in side] for side in (theirs, units))
            found = match_segments(*keys)
    taken = set(found)
    return _Pairing(
        [None if at is None else theirs[at] for at in found],
        [unit for at, unit in enumerate(theirs) if at not in taken],
    )


def _count(found: Sequence[int | None]) -> int:
    return len(found) - found.count(None)


def _in_order(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    theirs = _numbered_order(content.units or ())
    named, ours_named = (any(unit.key for unit in side) for side in (theirs, units))
    for given in () if named and ours_named else (theirs, _usable(theirs)):
        for view in (kept, _usable(units), units):
            if len(view) == len(given):
                notes = [Note("corpus.in-order", content.name)] if named else []
                return _Pairing(_spread(units, view, given), notes=notes)
    raise InputError(
        f"The {len(theirs):,} units of {content.name} cannot be paired with the test set's {len(kept):,}, "
        "by id or by source. Give them the test set's ids, or no ids and the test set's length and order."
    )


def _by_line(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    """Plain text may have been made for the segments, or for the units that are left out as well."""
    filled, segments = filled_length(content.lines), {unit.id for unit in kept}
    lines = [Unit(str(n), None, n, "", (line,)) for n, line in enumerate(content.lines, 1)]
    fitting = [view for view in (units, _usable(units), kept) if filled <= len(view) <= len(lines)]
    readings = {tuple(at for at, unit in enumerate(view) if unit.id in segments) for view in fitting}
    if len(readings) > 1:
        raise InputError(
            f"{content.name} ends in blank lines, so it may be for the test set's {len(kept):,} segments or "
            f"for its {len(fitting[0]):,} units. Give one line for each segment, and no more."
        )
    if not fitting:
        others = f", or {len(units):,} with the units that are left out" if len(units) > len(kept) else ""
        raise InputError(
            f"{content.name} has {len(lines):,} lines but the test set has {len(kept):,}{others}. "
            "Write one segment per line, keeping blank lines for empty ones."
        )
    return _Pairing(_spread(units, fitting[0], lines[: len(fitting[0])]))


def _numbered_order(units: Sequence[Unit]) -> Sequence[Unit]:
    """In the order of their ids if those count 0, 1, 2 ..., as after parallel work."""
    by_key = {unit.key: unit for unit in units}
    numbers = [str(n) for n in range(len(units))]
    return [by_key[number] for number in numbers] if by_key.keys() == set(numbers) else units


def _spread(units: Sequence[Unit], view: Sequence[Unit], given: Sequence[Unit]) -> list[Unit | None]:
    partner_of = {unit.id: partner for unit, partner in zip(view, given, strict=True)}
    return [partner_of.get(unit.id) for unit in units]


def _sourced(units: Sequence[Unit], kept: Sequence[Unit], source: Content) -> list[Unit]:
    """With the lines of a plain source, which must be the units' own sources if they have any."""
    sourced = []
    for unit, line in zip(units, _by_line(source, units, kept).partners, strict=True):
        if line and unit.source and _words(unit.source) != _words(line.targets[0]):
            raise InputError(
                f"{source.name}, line {line.line}, is not the source of the reference's unit `{unit.id}`. "
                "Leave the source out: a bilingual reference brings its own."
            )
        sourced.append(replace(unit, source=unit.source or line.targets[0]) if line else unit)
    return sourced


def _usable(units: Iterable[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.status not in NOT_FOR_TRANSLATION]


def _has_sources(units: Iterable[Unit]) -> bool:
    return any(unit.source for unit in units)


def _words(source: str) -> str:
    """Tools differ in how they wrap a source and number its codes."""
    return "".join(without_codes(source).split())


def _notes(marks: Mapping[tuple[str, str, str], Sequence[str]]) -> list[Note]:
    return [
        Note(f"corpus.{status}", file, tuple(ids), {"treated": treated})
        for (file, status, treated), ids in marks.items()
    ]


def _require_segments(
    segments: Sequence[Segment], marks: Mapping[tuple[str, str, str], Sequence[str]], where: str
) -> None:
    if not segments:
        counts = ", ".join(f"{len(ids):,} {status}" for (_, status, _), ids in marks.items())
        raise InputError(
            f"{where} has no translated unit to use ({counts}). "
            "To check fuzzy and untranslated units too, give the file as the source as well."
        )
