"""Runs the Lark grammar of a text format, with errors in the user's words."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from bnlang.errors import BnlangError
from bnlang.formats.builder import numbers
from bnlang.formats.notes import LAYOUT, NOT_UTF8, Notes
from bnlang.model import Floats

Branch = Tree[Any]

STRING = r'"(?:[^"\\]++|\\.)*+"'  # with backslash escapes
_ESCAPE = re.compile(r"\\(\n\s*(?:\\\|)?|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "", '"': '"', "\\": "\\", "\n": ""}

C_COMMENTS = r"""
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""

_ITEM = re.compile(rf'{STRING}|[^\s(),"]+|[(,](?=\s*+,)', re.DOTALL)


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar, parser="lalr", maybe_placeholders=False)


def parse_text(grammar: str, text: str, format_name: str) -> Branch:
    parser = _parser(grammar)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return parser.parse(text)
    except UnexpectedInput as error:
        names = error.expected if isinstance(error, UnexpectedToken) else getattr(error, "allowed", ())
        wanted = sorted({_describe(parser, name) for name in names} - {""})
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        word = re.match(r"\w+|.", text[error.pos_in_stream :][:30], re.DOTALL)
        found = "the end of the file" if ended or not word else repr(word[0])
        message = f"not valid {format_name}: expected {' or '.join(wanted) or 'nothing more'}, found {found}"
        if word and word[0] == "\ufffd":
            message = NOT_UTF8
        raise BnlangError(message, line=max(error.line, 1), column=max(error.column, 1)) from None


def _describe(parser: Lark, terminal: str) -> str:
    if terminal.startswith(("$", "<", "__IGNORE", "PLAIN_")):
        return ""
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return f"`{pattern.value}`"
    return terminal.strip("_").lower().replace("_", " ")


def branches(tree: Branch, *kinds: str) -> list[Branch]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data in kinds]


def tokens(tree: Branch, *kinds: str) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token) and (not kinds or child.type in kinds)]


def unquote(word: str) -> str:
    """A backslash at the end of a line joins it to the next, less that line's indentation and Netica's `\\|`."""
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1][0], escape[0]), word[1:-1])


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Fields:
    """The `name = value;` fields of Hugin's and Netica's blocks. Those that were not read can be reported.

    A value is one token, however long, which keeps large tables out of the parse tree. Neither format gives the
    brackets of a nested list any meaning, so lists are read flat.
    """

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
