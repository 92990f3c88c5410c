"""XML, read without expanding entities or fetching anything, and its inline codes as text."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from mteval.errors import InputError
from mteval.io.text import nfc

Element: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_WRAPPERS = {"g", "pc"}
_STANDALONE = {"x", "ph", "it", "ut"}
_STARTS, _ENDS = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}
# The parser quotes an unfinished comment or CDATA section, which may be restricted text.
_QUOTED = re.compile(r"(?:\n|:? <!--).*(?=, line \d+, column)", re.DOTALL)


def root_of(content: bytes, path: Path) -> Element:
    """The root, with its attributes but maybe not its children."""
    root = next(_parsed(content, path, "start", None))
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():  # type: ignore[attr-defined]
        raise InputError(f"{path} declares entities, which are never expanded. Write their text in place.")
    return root


def elements(content: bytes, path: Path, name: str) -> Iterator[Element]:
    """Each element of this name in any namespace, under its ancestors. It is dropped after its turn."""
    root_of(content, path)
    for element in _parsed(content, path, "end", f"{{*}}{name}"):
        for entity in element.iter(etree.Entity):
            raise InputError(
                f"{path}, line {line_of(element)}: the entity {entity.text} is never expanded. "
                "Write its character in place."
            )
        yield element
        element.clear()
        while (parent := element.getparent()) is not None and element.getprevious() is not None:
            del parent[0]


def _parsed(content: bytes, path: Path, event: str, tag: str | None) -> Iterator[Element]:
    parser = etree.iterparse(
        io.BytesIO(content),
        events=(event,),
        tag=tag,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,  # Trados embeds whole documents as one text.
    )
    try:
        for _, element in parser:
            yield element
    except etree.XMLSyntaxError as error:
        problem = _QUOTED.sub("", error.msg)
        raise InputError(f"{path} is not valid XML: {problem}. Mend it, or export it again.") from None


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def line_of(element: Element) -> int:
    return element.sourceline or 0  # type: ignore[return-value]


@dataclass
class _Half:
    """The start or end of a code, which is half of a pair only if the other half nests with it."""

    id: str
    link: str
    starts: bool
    paired: bool = False

    def __str__(self) -> str:
        if self.paired:
            return f'<g id="{self.id}">' if self.starts else "</g>"
        return f'<x id="{"" if self.starts else "/"}{self.id}"/>'


class InlineText:
    """Spells one unit's inline codes alike in every format: `<x id="1"/>` and `<g id="1">text</g>`."""

    def __init__(self) -> None:
        self._unnamed: dict[str, int] = {}

    def of(self, parts: Sequence[Element]) -> str:
        if len(parts) == 1 and not len(parts[0]):
            return nfc(parts[0].text or "")
        pieces = [piece for part in parts for piece in self._pieces(part)]
        open_halves: list[_Half] = []
        for half in (piece for piece in pieces if isinstance(piece, _Half)):
            if half.starts:
                open_halves.append(half)
            elif any(start.link == half.link for start in open_halves):
                while (start := open_halves.pop()).link != half.link:
                    pass
                start.paired = half.paired = True
        return nfc("".join(map(str, pieces)))

    def _pieces(self, element: Element) -> Iterator[str | _Half]:
        yield element.text or ""
        for child in element:
            name = local_name(child)
            if name in _WRAPPERS:
                code = self._id(child)
                yield _Half(code, f"{name} {code}", starts=True)
                yield from self._pieces(child)
                yield _Half(code, f"{name} {code}", starts=False)
            elif name in _STANDALONE:
                yield f'<x id="{self._id(child)}"/>'
            elif name in _STARTS or name in _ENDS:
                code = self._id(child)
                yield _Half(code, child.get("rid") or child.get("i") or code, starts=name in _STARTS)
            elif name == "cp":
                yield chr(int(child.get("hex", ""), 16)).encode().decode()
            else:
                yield from self._pieces(child)
            yield child.tail or ""

    def _id(self, code: Element) -> str:
        """A code without an id is known by what it stands for, so that it is the same on both sides."""
        if name := code.get("id") or code.get("startRef") or code.get("x") or code.get("i"):
            return name.replace('"', "'")
        return f"c{self._unnamed.setdefault(code.text or '', len(self._unnamed) + 1)}"
