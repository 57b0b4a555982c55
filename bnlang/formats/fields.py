"""The `name = value;` fields of Hugin's and Netica's blocks.

A value is one token, however long, which keeps large tables out of the parse tree. Neither format gives the
brackets of a nested list any meaning, so lists are read flat.
"""

import re
from collections.abc import Callable, Iterator

from lark import Token

from bnlang.errors import BnlangError
from bnlang.formats.builder import numbers
from bnlang.formats.notes import LAYOUT, Notes
from bnlang.formats.parsing import STRING, Branch, branches, tokens, unquote
from bnlang.model import Floats

_ITEM = re.compile(rf'{STRING}|[^\s(),"]+|[(,](?=\s*+,)', re.DOTALL)


class Fields:
    """Remembers which fields were read, so that the others can be reported."""

    def __init__(self, block: Branch, comment: str, decode: Callable[[str], str] = unquote) -> None:
        self._decode = decode
        self.values: dict[str, Token] = {}
        self._comment = re.compile(f"({STRING})|{comment}", re.DOTALL)
        self._read: set[str] = set()
        for field in branches(block, "field"):
            key, *value = tokens(field, "NAME", "VALUE")
            if key in self.values and key in ("states", "parents", "data", "probs", "functable"):
                raise BnlangError(f"`{key}` is given twice", line=key.line)
            self.values[str(key)] = value[0] if value else key.update(value="")

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def line(self, key: str) -> int | None:
        return self.values[key].line if key in self else None

    def raw(self, key: str) -> str:
        self._read.add(key)
        return self._comment.sub(r"\1 ", self.values.get(key, ""))

    def each(self, key: str) -> Iterator[str]:
        """The words and strings of a list. Nothing between two commas is an empty item."""
        return ("" if item[0] in "(," else self._decode(item[0]) for item in _ITEM.finditer(self.raw(key)))

    def text(self, key: str) -> str:
        return " ".join(self.each(key))

    def numbers(self, key: str) -> Floats:
        return numbers(self.raw(key).replace("(", " ").replace(")", " "), self.line(key))

    def point(self, key: str) -> tuple[float, float] | None:
        """A position. A damaged one is no reason to refuse a net."""
        found = re.fullmatch(r"(-?[0-9]+(?:\.[0-9]*)?) (-?[0-9]+(?:\.[0-9]*)?)", self.text(key))
        return (float(found[1]), float(found[2])) if found else None

    def report_unread(self, notes: Notes, layout: re.Pattern[str]) -> None:
        for key in self.values:
            if key in self._read:
                continue
            if layout.fullmatch(key):
                notes.add(LAYOUT)
            elif self.text(key):
                notes.add("these fields are not kept", key)
