"""Lark's parser for the grammar, building branches as it goes."""

import re
from functools import cache
from typing import Any, cast

from lark import Lark
from lark import Tree as Inlined

from bnlang.syntax import tables
from bnlang.syntax.tree import Branch
from bnlang.syntax.words import STRING, name_of, unquote

NAMES = frozenset({"name", "reference", "source", "state", "outcome", "value"})
_LEAVES = NAMES | {"text", "number", "rule", "query_rule", "path", "reason", "comparison", "any", "else", "leak"}
_LISTED = re.compile(rf"{STRING}|\w+")


def _build(kind: str, parts: list[Any]) -> Branch | Inlined[Any]:
    if kind[0] == "_":
        return Inlined(kind, parts)
    if kind == "start":
        return Branch(kind, 0, 0, "", tuple(part for part in parts if type(part) is Branch))
    first, last = parts[0], parts[-1]
    if kind in _LEAVES:
        text = name_of(first.value) if kind in NAMES else unquote(first.value)
        return Branch(kind.removeprefix("query_"), first.start_pos, first.end_pos, text, (), first.type == "STRING")
    if kind == "range":
        ends = tuple(Branch("number", end.start_pos, end.end_pos, end.value) for end in (first, last))
        return Branch("number", first.start_pos, last.end_pos, f"{first.value} to {last.value}", ends)
    children: list[Branch] = []
    for part in parts:
        if type(part) is Branch:
            children.append(part)
        elif part.type == "PLAIN_NAMES":
            role, at = "state" if kind == "states" else "reference", part.start_pos
            for word in _LISTED.finditer(part.value):
                children.append(Branch(role, at + word.start(), at + word.end(), name_of(word[0]), (), '"' in word[0]))
        elif part.type == "PLAIN_ROWS":
            children.append(Branch("rows", part.start_pos, part.end_pos, part.value))
        elif part.type == "LBRACE":
            children.append(Branch("block", part.start_pos, part.end_pos))
        elif part.value[0].isalpha():
            children.append(Branch("keyword", part.start_pos, part.end_pos, part.value))
    if kind == "lone_row":
        kind = "row"
        if children[0].kind == "pattern":
            children[0].kind = "numbers"
            for cell in children[0].children:
                cell.kind = "number"
    start = first.start if type(first) is Branch else first.start_pos
    return Branch(kind, start, last.end if type(last) is Branch else last.end_pos, "", tuple(children))


@cache
def lark() -> Lark:
    return tables.load(lambda kind, parts: _build(str(kind), parts))


def parse_strictly(text: str, start: str = "start") -> tuple[Branch, ...]:
    """The declarations in a text. Raises Lark's UnexpectedInput at the first error."""
    return cast(Branch, lark().parse(text, start)).children
