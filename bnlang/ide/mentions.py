"""Where a node, state, group or source is declared and used."""

from collections.abc import Iterator

from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.ide import declared
from bnlang.ide.context import Context
from bnlang.syntax import Syntax
from bnlang.syntax.occurrences import Occurrence, occurrences
from bnlang.syntax.words import name_of


def mention_at(compilation: Compilation, offset: int) -> Occurrence | None:
    """The declared name that the offset touches."""
    found = [
        each for each in _mentions(compilation, Span(offset, offset)) if each.span.start <= offset <= each.span.end
    ]
    return found[-1] if found and _is_declared(compilation, found[-1]) else None


def mentions(compilation: Compilation, target: Occurrence) -> list[Occurrence]:
    """All that name the same thing, in the order of the text."""
    # Only a declaration that spells the name, or its node's, can mention it. Other scripts have several spellings.
    clue = target.node or target.name
    is_sought = clue.isascii() and '"' not in clue
    found = {
        each
        for declaration in compilation.tree.declarations
        if declaration.kind == "accept" or not is_sought or compilation.text.find(clue, *declaration.span) >= 0
        for each in _mentions(compilation, declaration.span)
        if (each.role, each.name, each.node) == (target.role, target.name, target.node)
    }
    return sorted(found)


def _is_declared(compilation: Compilation, mention: Occurrence) -> bool:
    if mention.role == "state":
        return mention.name in declared.states(compilation, mention.node)
    if mention.role == "node":
        return mention.name in compilation.source_map.nodes
    return mention.name in declared.names(
        compilation, *(("group",) if mention.role == "group" else ("data", "opinion"))
    )


def _mentions(compilation: Compilation, span: Span) -> Iterator[Occurrence]:
    yield from occurrences(compilation.tree, span)
    for declaration in compilation.tree.within(span):
        if compilation.tree.errors and declaration.is_broken:
            yield from _guesses(compilation, declaration)


def _guesses(compilation: Compilation, declaration: Syntax) -> Iterator[Occurrence]:
    """The mentions in statements that do not parse."""
    broken = [each.span for each in declaration.walk() if each.kind == "broken"]
    groups = declared.names(compilation, "group")
    context = Context(compilation, declaration.span.start)
    for span, word in context.read(declaration.span.end):
        if not any(start <= span.start < end for start, end in broken):
            continue
        slot, name = context.slot(), name_of(word)
        if slot.role in ("node", "parent", "cause", "subject") and word not in slot.keywords:
            yield Occurrence(span, "group" if slot.role == "subject" and name in groups else "node", name)
        elif slot.role in ("state", "source") and word not in slot.keywords:
            yield Occurrence(span, "state" if slot.role == "state" else "source", name, slot.node)
