"""Test sets and outputs from the lists that the Python API is given. A wrong shape is never scored."""

from collections.abc import Iterable, Mapping, Sequence, Set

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
    segments = checked_segments(references, sources)
    outputs = [Output(name, checked_hypotheses(texts, segments, name)) for name, texts in systems.items()]
    name = "`sources`" if references is None else "`references`"
    return plain_corpus(name, parse_pair(pair), segments), outputs


def checked_segments(
    references: Sequence[Sequence[str | None]] | None, sources: Sequence[str] | None = None
) -> list[Segment]:
    """Segments with the ids 1, 2, 3 ..., in NFC. A blank or `None` reference is an absent one."""
    if references is None:
        texts = _texts(
            _items(sources, "sources", "a list with one string per segment, or `references`"), "sources"
        )
        return [Segment(str(position + 1), source, ()) for position, source in enumerate(texts)]
    rows = _items(references, "references", _REFERENCE_SHAPE)
    if not rows:
        raise InputError(f"`references` is empty. Give {_REFERENCE_SHAPE}.")
    texts = [""] * len(rows) if sources is None else _one_each(sources, len(rows), "sources")
    segments = [
        Segment(str(position + 1), source, _references(row, position))
        for position, (source, row) in enumerate(zip(texts, rows, strict=True))
    ]
    require_references(segments, "`references`")
    return segments


def checked_hypotheses(
    hypotheses: Sequence[str], segments: Sequence[Segment], what: str = "hypotheses"
) -> list[str]:
    """One string per segment, in NFC. `what` is the argument's name, for the messages."""
    return _one_each(hypotheses, len(segments), what)


def _one_each(texts: object, count: int, what: str) -> list[str]:
    checked = _texts(_items(texts, what, "a list with one string per segment"), what)
    if len(checked) != count:
        raise InputError(
            f"`{what}` has {len(checked)} items but the test set has {count} segments. "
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
