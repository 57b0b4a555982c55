"""The shape of the text: its outline, folds, the roles of its words, and the files that it names."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from bnlang.diagnostics import Span
from bnlang.syntax import Syntax, Tree
from bnlang.syntax.lines import plain_lines
from bnlang.syntax.words import DECLARATIONS

Role = Literal["keyword", "node", "state", "collection", "column"]

_NAME_COLUMNS = ("column", "weight", "where", "cluster", "survey_weight", "time")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("keyword", "else", "leak", "rule"), "keyword"),
    **dict.fromkeys(("state", "outcome", "value"), "state"),
    "reference": "node",
    "source": "collection",
}
_COMMENT_LINES = re.compile(r"^[ \t]*+#.*+(?:\n[ \t]*+#.*+)++", re.MULTILINE)


class Symbol(NamedTuple):
    name: str
    kind: str  # a declaration's keyword, "state" or "query"
    span: Span
    selection: Span
    detail: str = ""
    children: tuple["Symbol", ...] = ()


def symbols(tree: Tree) -> Iterator[Symbol]:
    def written(span: Span) -> str:
        return " ".join(tree.text[span.start : span.end].split())

    def leaf(syntax: Syntax, kind: str) -> Symbol:
        return Symbol(syntax.text.strip() or written(syntax.span), kind, syntax.span, syntax.span)

    for each in tree.declarations:
        kind, name = each.likely_kind, each.find("name")
        if kind not in DECLARATIONS or not (name or each.kind == kind):
            continue
        states, parents = each.find("states"), each.find("parents")
        children = [leaf(state, "state") for state in states.all("state")] if states else []
        children += [leaf(question["query"], "query") for question in each.all("question")]
        detail = "given " + ", ".join(parents.texts("reference")) if parents else "".join(each.texts("path"))
        # Without a name, a declaration goes by its first words.
        end = min((child.span.start for child in each.all("block", "reason")), default=each.span.end)
        label = leaf(name, kind).name if name else written(Span(each.span.start, end)).removesuffix(" because")
        yield Symbol(label, kind, each.span, (name or each["keyword"]).span, detail, tuple(children))


def blocks(tree: Tree) -> Iterator[Span]:
    """From each `{` to the end of its block."""
    for declaration in tree.declarations:
        for holder in (declaration, *declaration.all("table", "noisy", "column")):
            if opening := holder.find("block"):
                yield Span(opening.span.start, holder.span.end)


def comment_runs(tree: Tree) -> Iterator[Span]:
    return (Span(*found.span()) for found in _COMMENT_LINES.finditer(plain_lines(tree.text)))


def roles(tree: Tree, span: Span, *, with_rows: bool = True) -> Iterator[tuple[Span, Role]]:
    """The words that a pattern cannot tell apart, since a node may be called `data` and a state `table`."""
    groups = {name for each in tree.declarations if each.kind == "group" for name in each.texts("name")}

    def visit(holder: Syntax) -> Iterator[tuple[Span, Role]]:
        for child in holder.within(span) if with_rows else holder.children:
            if child.kind == "name":
                yield child.span, "node" if holder.likely_kind == "node" else "collection"
            elif child.kind == "reference" and child.text in groups:
                yield child.span, "collection"
            elif child.kind in _ROLES:
                yield child.span, _ROLES[child.kind]
            elif child.kind == "number" and child.text == "rest":
                yield child.span, "keyword"
            elif child.kind == "text" and holder.kind in _NAME_COLUMNS:
                if child.span == holder["text"].span:
                    yield child.span, "column"
            else:
                yield from visit(child)

    for declaration in tree.within(span):
        yield from visit(declaration)


def files(tree: Tree, folder: Path) -> Iterator[tuple[Span, Path]]:
    for declaration in tree.declarations:
        if (path := declaration.find("path")) and path.text and "\0" not in path.text:
            yield Span(path.span.start + 1, path.span.end - 1), folder / path.text
