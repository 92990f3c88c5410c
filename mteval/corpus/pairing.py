"""Pairing the units of several files: by id where both have ids, or else by source, or else in order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from mteval.corpus.codes import has_codes, without_codes
from mteval.corpus.corpus import Corpus, Segment, present_references
from mteval.corpus.matching import match_segments
from mteval.corpus.output import Output
from mteval.corpus.units import NOT_FOR_TRANSLATION, TRANSLATED, Content, Unit, has_sources
from mteval.errors import InputError
from mteval.io.text import filled_length
from mteval.reasons import Note


@dataclass(frozen=True)
class _Pairing:
    partners: Sequence[Unit | None]
    """The file's unit for each unit of the test set, or None where it has none."""
    unpaired: Sequence[Unit] = ()
    """The file's units that the test set lacks."""
    notes: Sequence[Note] = ()


class _Tally:
    """Gathers the units that are not plain translations into notes, by file, status and treatment."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, str, str], list[str]] = defaultdict(list)

    def add(self, content: Content, unit_id: str, status: str, treated: str = "left-out") -> None:
        self._ids[content.name, status, treated].append(unit_id)

    def notes(self) -> list[Note]:
        return [
            Note(f"corpus.{status}", file, tuple(ids), {"treated": treated})
            for (file, status, treated), ids in self._ids.items()
        ]

    def nothing_left(self, contents: Iterable[Content]) -> InputError:
        counts = ", ".join(f"{len(ids):,} {status}" for (_, status, _), ids in self._ids.items())
        return InputError(
            f"{', '.join(content.name for content in contents)} has no translated unit to use ({counts}). "
            "To check fuzzy and untranslated units too, give the file as the source as well."
        )


def from_units(corpus: Corpus, source: Content | None, references: Sequence[Content]) -> Corpus:
    """`corpus` with a segment for each unit that is to be translated and, given references, has one.

    The first of the files that has units sets the ids and the order, and the others are paired with it.
    """
    first = next(content for content in (source, *references) if content and content.units)
    units = first.units
    kept = _for_translation(units) if first is source else _translated(units)
    if source and first is not source:
        units = _with_source_lines(units, kept, source)
    streams = [units if content is first else _pair(content, units, kept).partners for content in references]
    segments, tally = [], _Tally()
    for unit, *partners in zip(units, *streams, strict=True):
        if unit.status in NOT_FOR_TRANSLATION:
            tally.add(first, unit.id, unit.status)
            continue
        for content, partner in zip(references, partners, strict=True):
            if (status := partner.status if partner else "absent") != "translated":
                tally.add(content, unit.id, status, "kept" if status in TRANSLATED else "left-out")
        done = _translated(partners)
        if done or not references:
            text = next(filter(None, (each.source for each in (unit, *done))), "")
            targets = present_references(target for partner in done for target in partner.targets)
            segments.append(_segment(unit, text, targets))
    if not segments:
        raise tally.nothing_left(references or [first])
    return replace(corpus, segments=tuple(segments), notes=tally.notes(), units=units)


def own_test_set(corpus: Corpus, contents: Mapping[str, Content]) -> tuple[Corpus, list[Output]]:
    """The test set of outputs that have no other, which is every unit that any of them has translated."""
    units, columns = _united(contents)
    used = {
        row
        for name, column in columns.items()
        if contents[name].units
        for row, unit in enumerate(column)
        if unit and unit.status in TRANSLATED
    }
    rows = sorted(used)
    segments = tuple(_segment(units[row], units[row].source, ()) for row in rows)
    outputs = []
    for name, content in contents.items():
        tally = _Tally()
        for row, unit in enumerate(columns[name]):
            if unit and row not in used and unit.status not in TRANSLATED:
                tally.add(content, units[row].id, unit.status)
            elif row in used and not unit:
                tally.add(content, units[row].id, "absent")
        if not segments:
            raise tally.nothing_left([content])
        output = _output(name, content, segments, [columns[name][row] for row in rows])
        outputs.append(replace(output, failures={}, notes=[*tally.notes(), *output.notes]))
    return replace(corpus, segments=segments, units=units), outputs


def _segment(unit: Unit, source: str, references: tuple[str, ...]) -> Segment:
    return Segment(unit.id, source, references, unit.document, unit.tag, unit.one_count)


def with_sources(corpus: Corpus, content: Content) -> Corpus:
    """A test set of references alone, with the sources that a bilingual output has for it."""
    pairs = zip(corpus.segments, _pair_with_segments(content, corpus).partners, strict=True)
    segments = tuple(replace(segment, source=unit.source) if unit else segment for segment, unit in pairs)
    source_of = {segment.id: segment.source for segment in segments}
    units = [structs.replace(unit, source=source_of.get(unit.id, "")) for unit in corpus.units]
    return replace(corpus, segments=segments, units=units)


def paired_output(name: str, content: Content, corpus: Corpus) -> Output:
    """The translation that `content` has for each segment of `corpus`."""
    pairing = _pair_with_segments(content, corpus)
    output = _output(name, content, corpus.segments, pairing.partners)
    pairs = zip(output.hypotheses, corpus.segments, strict=True)
    copies = (text in segment.references for text, segment in pairs if text and segment.references)
    if content.other_keys and set(copies) == {True}:
        raise InputError(
            f"{content.name} has no key that is known to hold an output, so the references would be scored. "
            f"If the output is under `{'` or `'.join(content.other_keys)}`, rename that key `hypothesis`."
        )
    tally = _Tally()
    for unit in _for_translation(pairing.unpaired):
        tally.add(content, unit.id, "extra")
    return replace(output, notes=[*pairing.notes, *output.notes, *tally.notes()])


def _united(contents: Mapping[str, Content]) -> tuple[list[Unit], dict[str, list[Unit | None]]]:
    """Every unit that any of the files has, and each file's own unit for each of those."""
    first, *others = sorted(contents, key=lambda name: not has_sources(contents[name].units))
    units = list(contents[first].units)
    columns: dict[str, list[Unit | None]] = {first: list(units)}
    for name in others:
        pairing = _pair(contents[name], units, _translated(units))
        columns[name] = [*pairing.partners, *pairing.unpaired]
        taken = {unit.id for unit in units}
        units += [
            structs.replace(unit, id=f"{name}/{unit.id}") if unit.id in taken else unit
            for unit in pairing.unpaired
        ]
    return units, {name: column + [None] * (len(units) - len(column)) for name, column in columns.items()}


def _output(
    name: str, content: Content, segments: Sequence[Segment], partners: Sequence[Unit | None]
) -> Output:
    """The output whose unit for each segment is in `partners`.

    An untranslated unit is an empty translation, as a blank line is, so that the gate sees it.
    """
    hypotheses: list[str | None] = []
    failures, lines, tally = {}, {}, _Tally()
    for row, (segment, unit) in enumerate(zip(segments, partners, strict=True)):
        if unit is None:
            hypotheses.append(None)
            failures[row] = f"{content.name} has no unit with the id and source of segment {segment.id}"
            continue
        text = unit.targets[0] if unit.targets[0].strip() or unit.status in TRANSLATED else ""
        # A test set that was exported without its codes would have them all count as errors.
        stripped = has_codes(unit.source) and not has_codes(segment.source)
        hypotheses.append(without_codes(text) if stripped else text)
        if content.units:
            lines[row] = unit.line
        if unit.status != "translated":
            tally.add(content, segment.id, unit.status, "kept" if hypotheses[-1] else "empty")
    return Output(name, hypotheses, failures, tally.notes(), lines)


def _pair_with_segments(content: Content, corpus: Corpus) -> _Pairing:
    """As `_pair`, with a partner for each segment."""
    keyed = bool(corpus.settings.table)  # Other ids are only line numbers.
    units = corpus.units or [
        Unit(segment.id, segment.id if keyed else None, 0, segment.source, ()) for segment in corpus.segments
    ]
    pairing = _pair(content, units, [unit for unit in units if unit.id in corpus.rows])
    partner_of = {unit.id: partner for unit, partner in zip(units, pairing.partners, strict=True)}
    return replace(pairing, partners=[partner_of[segment.id] for segment in corpus.segments])


def _pair(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    """Pair a file with the test set's `units`, of which `kept` are those that become segments."""
    if not content.units:
        return _by_line(content, units, kept)
    theirs = content.units
    sourced = has_sources(units) and has_sources(theirs)
    position_of = {unit.key: at for at, unit in enumerate(theirs) if unit.key}

    def position(unit: Unit, key: str | None) -> int | None:
        """Where the file has `key`, unless that key has passed to another source."""
        at = position_of.get(key or "")
        return None if at is None or (sourced and _words(unit.source) != _words(theirs[at].source)) else at

    found = [position(unit, unit.key) for unit in units]
    if found.count(None) == len(found):
        # The file's ids may be the numbers of the test set's lines or entries.
        found = [position(unit, unit.id) for unit in units]
        if len(found) - found.count(None) < len(theirs):
            if not sourced:
                return _in_order(content, units, kept)
            keys = ([(unit.id, _words(unit.source)) for unit in side] for side in (theirs, units))
            found = match_segments(*keys)
    taken = set(found)
    return _Pairing(
        [None if at is None else theirs[at] for at in found],
        [unit for at, unit in enumerate(theirs) if at not in taken],
    )


def _in_order(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    """Pair by position, with or without the units that are left out, unless both sides have ids."""
    theirs = _numbered_order(content.units)
    keyed, ours_keyed = (any(unit.key for unit in side) for side in (theirs, units))
    for given in () if keyed and ours_keyed else (theirs, _for_translation(theirs)):
        for view in (kept, _for_translation(units), units):
            if len(view) == len(given):
                notes = [Note("corpus.in-order", content.name)] if keyed else []
                return _Pairing(_spread(units, view, given), notes=notes)
    raise InputError(
        f"The {len(theirs):,} units of {content.name} cannot be paired with the test set's {len(kept):,}, "
        "by id or by source. Give them the test set's ids, or no ids and the test set's length and order."
    )


def _by_line(content: Content, units: Sequence[Unit], kept: Sequence[Unit]) -> _Pairing:
    """Pair plain text, which may have a line for each segment, or for the units that are left out as well."""
    filled, segments = filled_length(content.lines), {unit.id for unit in kept}
    lines = [Unit(str(n), None, n, "", (line,)) for n, line in enumerate(content.lines, 1)]
    fitting = [view for view in (units, _for_translation(units), kept) if filled <= len(view) <= len(lines)]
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
    """`units` in the order of their ids if those are 0, 1, 2 ..., which parallel work may have shuffled."""
    by_key = {unit.key: unit for unit in units}
    numbers = [str(n) for n in range(len(units))]
    return [by_key[number] for number in numbers] if by_key.keys() == set(numbers) else units


def _spread(units: Sequence[Unit], view: Sequence[Unit], given: Sequence[Unit]) -> list[Unit | None]:
    """A partner for each of `units`, where `given` holds those of the ones in `view`."""
    partner_of = {unit.id: partner for unit, partner in zip(view, given, strict=True)}
    return [partner_of.get(unit.id) for unit in units]


def _with_source_lines(units: Sequence[Unit], kept: Sequence[Unit], source: Content) -> list[Unit]:
    """`units` with the lines of a plain source, which must agree with any sources that they have."""
    sourced = []
    for unit, line in zip(units, _by_line(source, units, kept).partners, strict=True):
        if line and unit.source and _words(unit.source) != _words(line.targets[0]):
            raise InputError(
                f"{source.name}, line {line.line}, is not the source of the reference's unit `{unit.id}`. "
                "Leave the source out: a bilingual reference brings its own."
            )
        sourced.append(structs.replace(unit, source=unit.source or line.targets[0]) if line else unit)
    return sourced


def _for_translation(units: Iterable[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.status not in NOT_FOR_TRANSLATION]


def _translated(units: Iterable[Unit | None]) -> list[Unit]:
    return [unit for unit in units if unit and unit.status in TRANSLATED]


def _words(source: str) -> str:
    """`source` without spaces and codes, since tools differ in how they wrap it and number its codes."""
    return "".join(without_codes(source).split())
