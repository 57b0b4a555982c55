"""Every mention of a node, state, group or source, for the editor. It needs no compiler, so it works in any file."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from bnlang.diagnostics import Span
from bnlang.syntax.tree import Syntax, Tree

Role = Literal["node", "state", "group", "source"]
_DECLARES: dict[str, Role] = {"node": "node", "group": "group", "data": "source", "opinion": "source"}
_TAKE_GROUPS = ("column", "ignore", "missing", "accept", "tier", "forbid", "box")


class Occurrence(NamedTuple):
    span: Span  # with the quotes, if there are any
    role: Role
    name: str
    node: str = ""  # whose state it is
    declares: bool = False


def occurrences(tree: Tree, span: Span | None = None) -> Iterator[Occurrence]:
    """The mentions in the whole text, or those that touch the span, in order."""
    span = span or Span(0, len(tree.text))
    groups = {each["name"].text for each in tree.declarations if each.kind == "group"}

    def visit(syntax: Syntax, owner: str, parents: tuple[str, ...]) -> Iterator[Occurrence]:
        references = syntax.texts("reference")
        for child in syntax.within(span):
            if child.kind == "reference":
                is_group = syntax.kind in _TAKE_GROUPS and child.text in groups
                yield Occurrence(child.span, "group" if is_group else "node", child.text)
            elif child.kind == "source":
                yield Occurrence(child.span, "source", child.text)
            elif child.kind == "pattern":
                for cell, parent in zip(child.children, parents, strict=False):
                    if cell.kind == "state" and cell.span.start <= span.end and span.start <= cell.span.end:
                        yield Occurrence(cell.span, "state", cell.text, parent)
            elif child.kind in ("state", "value"):
                node = references[0] if references else owner
                yield Occurrence(child.span, "state", child.text, node, syntax.kind == "states")
            elif child.kind == "outcome":
                yield Occurrence(child.span, "state", child.text, owner)
            elif child.kind == "labels" and (len(references) > 1 or references[0] in groups):
                continue  # these states are several nodes', and a rename of one must leave them
            elif child.kind != "numbers":
                yield from visit(child, references[0] if syntax.kind == "column" else owner, parents)

    for declaration in tree.within(span):
        name = declaration.find("name")
        role = _DECLARES.get(declaration.likely_kind)
        if name and role and name.span.start <= span.end and span.start <= name.span.end:
            yield Occurrence(name.span, role, name.text, declares=True)
        yield from visit(declaration, name.text if name else "", _parents(tree, declaration))


def _parents(tree: Tree, declaration: Syntax) -> tuple[str, ...]:
    """The nodes to which the states in the declaration's patterns belong."""
    if declaration.kind == "accept" and declaration.find("pattern"):
        subject = declaration["reference"].text
        nodes = (each for each in tree.declarations if each.kind == "node" and each["name"].text == subject)
        declaration = next(nodes, declaration)
    parents = declaration.find("parents")
    return parents.texts("reference") if parents else ()
