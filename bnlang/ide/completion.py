"""The words, names and skeletons that fit at the cursor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

from bnlang.analysis import Analysis
from bnlang.compiler import Compilation
from bnlang.compiler.judgements import SUBJECTS
from bnlang.diagnostics import Span
from bnlang.errors import BnlangError
from bnlang.ide import declared
from bnlang.ide.context import Context, Slot
from bnlang.model import Place
from bnlang.model.names import quote, spell
from bnlang.syntax.layout import INDENT
from bnlang.syntax.words import name_of
from bnlang.wording import width

MOST_SKELETON_NUMBERS = 5_000
_PUNCTUATION = frozenset(",:{}()|=<>*") | {"->", "<=", ">="}

Kind = Literal["keyword", "node", "state", "group", "source", "column", "rule", "skeleton"]


class Blank(str):
    """Text for the user to type over."""


@dataclass(frozen=True)
class Completion:
    label: str
    kind: Kind
    parts: tuple[str, ...]  # later lines are indented as if the cursor's line were not
    detail: str = ""


def complete(analysis: Analysis, offset: int) -> tuple[Span, list[Completion]]:
    """The word at the cursor, and what could replace it."""
    compilation = analysis.compilation
    start = max((each.span.start for each in compilation.tree.declarations if each.span.start <= offset), default=0)
    context = Context(compilation, start)
    replaced = Span(offset, offset)
    for span, word in context.read(offset):
        if span.end == offset and word not in _PUNCTUATION:
            if word[0] == "#":
                return replaced, []
            is_open = word.count('"') % 2 == 1  # editors type the closing quote along with the opening one
            replaced = Span(span.start, offset + (is_open and compilation.text.startswith('"', offset)))
            break
    slot = context.slot()
    found = [
        *_names(analysis, context, slot, offset),
        *(Completion(word, "keyword", (word,)) for word in slot.keywords),
    ]
    if not context.words and context.block in ("node", "table"):
        found += _skeleton(compilation, context)
    return replaced, found


def _names(analysis: Analysis, context: Context, slot: Slot, offset: int) -> Iterator[Completion]:
    compilation = analysis.compilation

    def offer(kind: Kind, name: str, detail: str = "") -> Completion:
        return Completion(name, kind, (spell(name),), detail)

    if slot.role in ("node", "subject", "parent", "cause"):
        for node in _nodes(compilation, context, slot, offset):
            yield offer("node", node, ", ".join(declared.states(compilation, node)))
    if slot.role == "subject":
        yield from (offer("group", name) for name in declared.names(compilation, "group"))
    elif slot.role == "state":
        yield from (offer("state", state, slot.node) for state in declared.states(compilation, slot.node))
    elif slot.role == "source":
        kinds = ("data",) if context.block == "node" else ("data", "opinion")
        yield from (offer("source", name) for name in declared.names(compilation, *kinds))
    elif slot.role == "rule":
        yield from (Completion(rule, "rule", (rule,)) for rule in SUBJECTS)
    elif slot.role == "column":
        yield from (Completion(name, "column", (quote(name),)) for name in _columns(analysis, context.owner))


def _nodes(compilation: Compilation, context: Context, slot: Slot, offset: int) -> list[str]:
    if slot.role == "cause":
        return list(declared.parents(compilation, slot.node))
    unfit = set()
    if slot.role == "parent":  # a descendant would close a cycle
        network = compilation.network
        unfit = {slot.node, *map(name_of, context.words[1:]), *network.descendants({slot.node} & network.nodes.keys())}
        unfit |= {name for name in network.nodes if not network.allows(name, slot.node)}
    elif context.block == "tiers":
        listed = (tier for each in compilation.tree.declarations for tier in each.all("tier"))
        elsewhere = (tier for tier in listed if not tier.span.start <= offset <= tier.span.end)
        unfit = {*map(name_of, context.words), *(name for tier in elsewhere for name in tier.texts("reference"))}
    return [name for name in compilation.source_map.nodes if name not in unfit]


def _columns(analysis: Analysis, source: str) -> list[str]:
    data = analysis.compilation.source_map.syntax(Place("source", source))
    try:
        names = declared.header(analysis, data) if data and data.kind == "data" else ()
    except BnlangError:  # the audit reports it
        return []
    return [name for name in dict.fromkeys(names) if "\n" not in name and "\r" not in name]


def _skeleton(compilation: Compilation, context: Context) -> Iterator[Completion]:
    """A row for each state of the parents, in a node that has no rows yet."""
    node = context.owner
    size = len(declared.states(compilation, node))
    axes = [declared.states(compilation, parent) for parent in declared.parents(compilation, node)]
    table = compilation.source_map.syntax(Place("table", node))
    count = math.prod(map(len, axes))
    if not 0 < count * size <= MOST_SKELETON_NUMBERS or (table and (context.block == "node" or any(table.rows()))):
        return
    keys = [", ".join(map(spell, states)) + ":" if axes else "" for states in product(*axes)]
    room = max(map(width, keys)) + bool(axes)
    numbers = [*(part for _ in range(size - 1) for part in (Blank(f"1/{size}"), ", ")), "rest"]
    gap = "\n" + INDENT * (context.block == "node")
    rows = [part for key in keys for part in (gap, key + " " * (room - width(key)), *numbers)][1:]
    if context.block == "node":
        rows = ["table {", gap, *rows, "\n}"] if axes else ["table { ", *rows, " }"]
    label = "table { … }" if context.block == "node" else "rows …"
    yield Completion(label, "skeleton", tuple(rows), f"{count:,} rows to fill in" if axes else "one row to fill in")
