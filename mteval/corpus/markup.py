"""XML, read without expanding entities or fetching anything."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from mteval.errors import InputError

Element: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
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
