"""Test sets and outputs from the lists that the Python API is given. A wrong shape is never scored."""

from collections.abc import Iterable, Mapping, Sequence, Set, Sized

from mteval.corpus.corpus import Corpus, Segment, plain_corpus, present_references, require_references
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.errors import InputError
from mteval.io.text import nfc, require_within_limits

_REFERENCE_SHAPE = 'one list of references per segment, as in [["ref A of 1", "ref B of 1"], ["ref A of 2"]]'


def load_lists(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str | None]] | None,
    pair: str,
    sources: Sequence[str] | None = None,
) -> tuple[Corpus, list[Output]]:
    """A test set and each named system's output, as `load_outputs` gives them for files."""
    if not isinstance(systems, Mapping):
        raise InputError("`systems` must map each system's name to its hypotheses.")
    segments = _segments(references, sources)
    outputs = [Output(name, checked_hypotheses(texts, segments, name)) for name, texts in systems.items()]
    name = "`sources`" if references is None else "`references`"
    return plain_corpus(name, parse_pair(pair), segments), outputs


def _segments(references: object, sources: object) -> list[Segment]:
    """Segments with the ids 1, 2, 3 ..., in NFC. A blank or `None` reference is an absent one."""
    if references is None:
        items = _items(sources, "sources", "a list with one string per segment, or `references`")
        return [Segment(str(number), source, ()) for number, source in enumerate(_texts(items, "sources"), 1)]
    rows = _items(references, "references", _REFERENCE_SHAPE)
    if not rows:
        raise InputError(f"`references` is empty. Give {_REFERENCE_SHAPE}.")
    texts = [""] * len(rows) if sources is None else checked_hypotheses(sources, rows, "sources")
    segments = [
        Segment(str(position + 1), source, _references(row, position))
        for position, (source, row) in enumerate(zip(texts, rows, strict=True))
    ]
    require_references(segments, "`references`")
    return segments


def checked_hypotheses(texts: object, segments: Sized, what: str) -> list[str]:
    """One string per segment, in NFC. `what` is the argument's name, for the messages."""
    checked = _texts(_items(texts, what, "a list with one string per segment"), what)
    if len(checked) != len(segments):
        raise InputError(
            f"`{what}` has {len(checked)} items but the test set has {len(segments)} segments. "
            "Give one string per segment, and an empty one for empty output. "
            f"`references` must hold {_REFERENCE_SHAPE}, not one list per reference file as in "
            "sacrebleu; `list(zip(*streams))` converts those."
        )
    return checked


def _references(row: object, position: int) -> tuple[str, ...]:
    what = f"references[{position}]"
    items = ["" if item is None else item for item in _items(row, what, _REFERENCE_SHAPE)]
    return present_references(_texts(items, what))


def _items(value: object, what: str, shape: str) -> Sequence[object]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise InputError(f"`{what}` is of type {type(value).__name__}. Give {shape}.")
    return list(value)


def _texts(items: Sequence[object], what: str) -> list[str]:
    texts = []
    for position, item in enumerate(items):
        if not isinstance(item, str):
            raise InputError(f"`{what}[{position}]` is of type {type(item).__name__}. Give a string.")
        if not item.isascii():
            try:
                item.encode()
            except UnicodeEncodeError:
                raise InputError(
                    f"`{what}[{position}]` holds a lone surrogate. Check how it was decoded."
                ) from None
            item = nfc(item.removeprefix("\ufeff"))
        texts.append(item)
    require_within_limits(texts, f"`{what}`", "segment")
    return texts
