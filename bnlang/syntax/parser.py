"""Text to a tree, one declaration at a time: an error spoils only its own, and an edit reparses only its own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lark import UnexpectedInput

from bnlang.diagnostics import Diagnostic, Span
from bnlang.errors import BnlangError
from bnlang.syntax.grammar import parse_strictly
from bnlang.syntax.lines import plain_lines
from bnlang.syntax.messages import expected_by, misspelt_names, position_of, unexpected
from bnlang.syntax.recovery import recover
from bnlang.syntax.tree import Branch, Syntax, Tree
from bnlang.syntax.words import DECLARATIONS

# Braces are not counted, since one may be missing. No line inside a block can start with one of these keywords
# and a name, except the end of an `ignore` or `accept` list. A `node` or `data` with punctuation after it is a name.
_LIST_END = r'where |(?:in [^\n{]+? )?because *+"'
_DECLARATION = re.compile(rf'\n[ \t]*+(?:{"|".join(DECLARATIONS)})(?: *+[{{"*]| ++(?!{_LIST_END})\w)')
_DOC = re.compile(r"^[^\S\n]*+##(?!#) ?(.*)", re.MULTILINE)


class _Parsed(NamedTuple):
    declarations: tuple[Branch, ...]
    errors: list[Diagnostic]


class Parser:
    """Remembers the last text, so that unchanged declarations give the same branches again."""

    def __init__(self) -> None:
        self._known: dict[str, _Parsed] = {}

    def parse(self, text: str) -> Tree:
        known: dict[str, _Parsed] = {}
        declarations: list[Syntax] = []
        errors: list[Diagnostic] = []
        for offset, piece in pieces(plain_lines(text)):
            parsed = known[piece] = self._known.get(piece) or _parse_piece(piece)
            declarations += [Syntax(branch, offset) for branch in parsed.declarations]
            for error in parsed.errors:
                errors.append(replace(error, span=Span(error.span.start + offset, error.span.end + offset)))
        self._known = known
        return Tree(text, tuple(declarations), tuple(errors))


def parse(text: str) -> Tree:
    return Parser().parse(text)


def parse_query(text: str) -> Syntax:
    """A query by itself, such as `P(A = a | B)`."""
    text = plain_lines(text)
    try:
        query = parse_strictly(text, "lone_query")[0]
        error = next(misspelt_names(query), None)
    except UnexpectedInput as failure:
        error = unexpected(text, position_of(failure, text), Span(0, len(text.rstrip())), expected_by(failure))
    if error:
        raise BnlangError(f"{error.message} ({error.help or 'a query looks like P(A = yes | B = no)'})")
    return Syntax(query, 0)


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """The text cut before each declaration and the comments above it, with the offset of each piece."""
    start = 0
    for found in _DECLARATION.finditer(text):
        end = found.start() + 1
        while end > start:
            above = text.rfind("\n", 0, end - 1) + 1
            if text[above:end].lstrip()[:1] not in ("", "#"):
                yield start, text[start:end]
                start = end
                break
            end = above
    yield start, text[start:]


def _parse_piece(text: str) -> _Parsed:
    errors: list[Diagnostic] = []
    try:
        declarations = parse_strictly(text)
    except UnexpectedInput:
        declarations, errors = recover(text)
    end = 0
    for declaration in declarations:
        if declaration.kind != "broken":
            declaration.text = "\n".join(line.rstrip() for line in _DOC.findall(text, end, declaration.start))
            errors += misspelt_names(declaration)
        end = declaration.end
    return _Parsed(declarations, sorted(errors, key=lambda error: error.span))
