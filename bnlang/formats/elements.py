"""XML as a tree that knows its lines. No entity is expanded and no outside DTD is fetched."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.etree import ElementTree
from xml.parsers import expat

from bnlang.errors import BnlangError
from bnlang.formats.builder import numbers
from bnlang.limits import MAX_NESTING
from bnlang.model import Floats

_OTHER_ENCODING = re.compile(rb"""\xff\xfe|\xfe\xff|.?\0|<\?xml[^>]*encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)


@dataclass(slots=True)
class Element:
    """Tags and the names of attributes are in lower case."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.all(*tags)]

    def one(self, tag: str) -> "Element":
        found = self.all(tag)
        if len(found) != 1:
            raise BnlangError(f"<{self.tag}> needs one <{tag}>, but has {len(found)}", line=self.line)
        return found[0]

    def numbers(self, tag: str) -> Floats:
        child = self.one(tag)
        return numbers(child.text, child.line)

    def walk(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.walk()


def parse_xml(content: bytes, root: str) -> Element:
    if not _OTHER_ENCODING.match(content):  # expat would refuse the net for a stray byte in a comment
        content = content.decode(errors="replace").encode()
    parser = expat.ParserCreate()
    stack = [Element("", {}, 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        line = parser.CurrentLineNumber
        if len(stack) > MAX_NESTING:
            raise BnlangError(f"elements are nested deeper than the limit of {MAX_NESTING}", line=line)
        element = Element(tag.lower(), {key.lower(): value for key, value in attributes.items()}, line)
        stack[-1].children.append(element)
        stack.append(element)

    def entity(name: str, *_: object) -> NoReturn:
        raise BnlangError(f"the XML entity `{name}` is not expanded: write its text out", line=parser.CurrentLineNumber)

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        message = f"not valid XML: {expat.ErrorString(error.code)}"
        raise BnlangError(message, line=error.lineno, column=error.offset + 1) from None
    except (LookupError, ValueError) as error:
        raise BnlangError(f"the XML's encoding cannot be read ({error}): save it as UTF-8", line=1) from None
    found = stack[0].children[0]
    if found.tag != root:
        raise BnlangError(f"expected <{root}> as the outermost element, found <{found.tag}>", line=found.line)
    return found


def add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = text
    return element


def document(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
