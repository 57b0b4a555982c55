"""The syntax tree. Its kinds are the names of the grammar's rules, and these:

keyword    a keyword, as the first child of its statement or further on
block      the `{` that opens a statement's block
rows       a run of plain rows, which `Syntax.rows` and `Syntax.walk` take apart on demand
broken     a statement that does not parse; its text is the keyword that it seems to start with
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bnlang.diagnostics import Diagnostic, Span
from bnlang.syntax.words import TOKEN, name_of


@dataclass(slots=True, eq=False)
class Branch:
    """Offsets count from the start of the declaration's text, so a branch is reused wherever that text moves."""

    kind: str
    start: int
    end: int
    text: str = ""
    children: tuple["Branch", ...] = ()
    quoted: bool = False


class Syntax:
    """A branch at its place in the file."""

    __slots__ = ("branch", "kind", "offset")

    def __init__(self, branch: Branch, offset: int) -> None:
        self.branch = branch
        self.kind = branch.kind
        self.offset = offset

    def __repr__(self) -> str:
        return f"<{self.kind} {self.text!r} {self.span.start}..{self.span.end}>"

    @property
    def text(self) -> str:
        """A leaf's value, without quotes; a declaration's documentation."""
        return self.branch.text

    @property
    def quoted(self) -> bool:
        return self.branch.quoted

    @property
    def span(self) -> Span:
        return Span(self.branch.start + self.offset, self.branch.end + self.offset)

    @property
    def children(self) -> list["Syntax"]:
        return [Syntax(child, self.offset) for child in self.branch.children]

    def all(self, *kinds: str) -> list["Syntax"]:
        return [Syntax(child, self.offset) for child in self.branch.children if child.kind in kinds]

    def find(self, *kinds: str) -> "Syntax | None":
        for child in self.branch.children:
            if child.kind in kinds:
                return Syntax(child, self.offset)
        return None

    def __getitem__(self, kind: str) -> "Syntax":
        """The first child of a kind that the grammar guarantees."""
        if found := self.find(kind):
            return found
        raise KeyError(kind)

    def texts(self, kind: str) -> tuple[str, ...]:
        return tuple([child.text for child in self.branch.children if child.kind == kind])

    @property
    def likely_kind(self) -> str:
        """For a statement that does not parse, what it seems to be."""
        return self.text if self.kind == "broken" else self.kind

    @property
    def is_broken(self) -> bool:
        return self.kind == "broken" or any(child.is_broken for child in self.children)

    def lines(self) -> Iterator[tuple[int, str]]:
        """The offset and the text of each row in a run of plain rows."""
        start = self.span.start
        for line in self.text.split("\n"):
            yield start, line
            start += len(line) + 1

    def rows(self, first: int = 0) -> Iterator["Syntax"]:
        """The written rows of a `table` or `noisy` block, from the one with this index on."""
        for child in self.all("row", "cause", "rows"):
            for start, line in child.lines() if child.kind == "rows" else [(0, "")]:
                if (first := first - 1) < 0:
                    yield plain_row(start, line) if line else child

    def within(self, span: Span) -> Iterator["Syntax"]:
        """The children that touch the span, with plain rows taken apart."""
        for child in self.children:
            if child.span.start <= span.end and span.start <= child.span.end:
                if child.kind != "rows":
                    yield child
                    continue
                for start, line in child.lines():
                    if start <= span.end and span.start <= start + len(line):
                        yield plain_row(start, line)

    def walk(self, span: Span | None = None) -> Iterator["Syntax"]:
        """This and all below it in the order of the text, or only what touches the span."""
        yield self
        for child in self.within(span or self.span):
            yield from child.walk(span)


def plain_row(offset: int, line: str) -> Syntax:
    """What the parser would have made of one line of a run of plain rows."""

    def leaf(kind: str, word: re.Match[str]) -> Branch:
        return Branch("any" if word[0] == "*" else kind, *word.span(), name_of(word[0]), (), word[0][0] == '"')

    def over(kind: str, *children: Branch) -> Branch:
        return Branch(kind, children[0].start, children[-1].end, "", children)

    words = [word for word in TOKEN.finditer(line) if word[0] != ","]
    divide = next(index for index, word in enumerate(words) if word[0] in (":", "->"))
    pattern = over("pattern", *(leaf("state", word) for word in words[:divide]))
    rest, ess = words[divide + 1 :], []
    if len(rest) > 2 and rest[-2][0] == "ess":
        rest, ess = rest[:-2], [over("ess", leaf("keyword", rest[-2]), leaf("number", rest[-1]))]
    if words[divide][0] == ":":
        return Syntax(over("row", pattern, over("numbers", *(leaf("number", word) for word in rest)), *ess), offset)
    return Syntax(over("row", pattern, leaf("outcome", rest[0]), *ess), offset)


class Tree(NamedTuple):
    text: str
    declarations: tuple[Syntax, ...]
    errors: tuple[Diagnostic, ...]

    def within(self, span: Span) -> Iterator[Syntax]:
        """The declarations that touch the span."""
        for each in self.declarations:
            if each.offset + each.branch.start <= span.end and span.start <= each.offset + each.branch.end:
                yield each

    def at(self, offset: int) -> list[Syntax]:
        """What holds or ends at the offset, from the declaration down to the leaf."""
        point = Span(offset, offset)
        path: list[Syntax] = []
        around = list(self.within(point))
        while around:
            path.append(around[-1])
            around = list(path[-1].within(point))
        return path
