"""WMT's XML format, which holds a test set's sources, references and submitted translations."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mteval.corpus.languages import Pair, language_code
from mteval.corpus.markup import Element, elements
from mteval.errors import InputError
from mteval.io.settings import suggest
from mteval.io.text import nfc, read_bytes, require_within_limits


@dataclass(frozen=True)
class WmtSegment:
    document: str
    domain: str | None
    source: str
    references: tuple[str, ...]
    hypotheses: Mapping[str, str]


def read_wmt(content: bytes, path: Path, pair: Pair) -> list[WmtSegment]:
    """The segments of `pair`, in order. Test suites, which WMT does not score, are left out."""
    segments = [
        segment
        for document in elements(content, path, "doc")
        if "testsuite" not in document.attrib
        for segment in _document_segments(path, document, pair)
    ]
    if not segments:
        raise InputError(f"{path} has no <doc> with a <src> and a <ref> for {pair}. Check `pair`.")
    return segments


def read_wmt_system(path: Path, pair: Pair, system: str) -> list[str]:
    """One submitted system's translation of every segment."""
    segments = read_wmt(read_bytes(path), path, pair)
    systems = {name for segment in segments for name in segment.hypotheses}
    if system not in systems:
        raise InputError(f"{path} has no system `{system}`. {suggest(system, systems)}")
    for segment in segments:
        if system not in segment.hypotheses:
            raise InputError(f"{path}: `{system}` lacks a segment of the document {segment.document}.")
    return [segment.hypotheses[system] for segment in segments]


def _document_segments(path: Path, document: Element, pair: Pair) -> list[WmtSegment]:
    name = document.get("id", "")

    def versions(tag: str, language: str) -> list[tuple[Element, dict[str, str]]]:
        return [
            (version, _texts(version, f"{path}, document {name}"))
            for version in document.findall(tag)
            if language_code(version.get("lang", language)) == language
        ]

    references, hypotheses = versions("ref", pair.target), versions("hyp", pair.target)
    if not references and document.find("ref") is not None:
        return []  # A document of another pair, in a file that holds several.
    return [
        WmtSegment(
            name,
            document.get("domain"),
            source,
            tuple(texts.get(number, "") for _, texts in references),
            {version.get("system", ""): texts[number] for version, texts in hypotheses if number in texts},
        )
        for _, sources in versions("src", pair.source)
        for number, source in sources.items()
    ]


def _texts(version: Element, where: str) -> dict[str, str]:
    segments = list(version.iter("seg"))
    texts = {segment.get("id", ""): nfc("".join(map(str, segment.itertext()))) for segment in segments}
    if len(texts) < len(segments):
        raise InputError(f"{where}: two <seg> of one <{version.tag}> have the same id.")
    require_within_limits(list(texts.values()), where, "segment")
    return texts
