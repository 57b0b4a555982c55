"""What belongs at a place in a half-written declaration, judged by the words before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from bnlang.compiler import Compilation
from bnlang.compiler.judgements import SUBJECTS
from bnlang.diagnostics import Span
from bnlang.ide import declared
from bnlang.syntax.lines import plain_lines
from bnlang.syntax.words import DECLARATIONS, TOKEN, name_of

_DESIGN = ("cluster", "survey-weight", "selected", "time", "random-sample")
_OPENERS = {
    "": DECLARATIONS,
    "network": ("alpha", "tolerance", "ess"),
    "node": ("states", "parents", "table", "noisy-or", "noisy-max", "logistic", "cuts", "ess", "title"),
    "data": ("column", "missing", "ignore", "weight", "encoding", "sheet", *_DESIGN),
    "queries": ("P",),
    "propose": ("add", "remove", "alpha"),
}
_BETWEEN = frozenset((",", "(", ")", "|", "=", ":", "->", "<", "<=", ">", ">="))


@dataclass(frozen=True)
class Slot:
    role: Literal["", "node", "parent", "cause", "subject", "state", "source", "column", "rule"] = ""
    node: str = ""  # whose state, parent or cause; a subject is a node or a group
    keywords: tuple[str, ...] = ()


class Context:
    """The heads of the open blocks, and the words of the statement so far."""

    def __init__(self, compilation: Compilation, start: int) -> None:
        self._compilation = compilation
        self._offset = start
        self.heads: list[list[str]] = []
        self.words: list[str] = []

    def read(self, end: int) -> Iterator[tuple[Span, str]]:
        """Yields each word up to `end` before taking it in, so that `slot` then describes that word's place."""
        start = self._offset
        text = plain_lines(self._compilation.text[start:end])
        done = 0
        for token in TOKEN.finditer(text):
            self._skip(text[done : token.start()])
            word, done = token[0], token.end()
            yield Span(start + token.start(), start + done), word
            if word == "{":
                self.heads, self.words = [*self.heads, self.words], []
            elif word == "}":
                self.heads, self.words = self.heads[:-1], []
            elif word[0] != "#":
                self.words.append(word)
        self._skip(text[done:])

    @property
    def block(self) -> str:
        return self.heads[-1][0] if self.heads and self.heads[-1] else ""

    @property
    def owner(self) -> str:
        """The name of the declaration."""
        return _name(self.heads[0], 1) if self.heads else ""

    def slot(self) -> Slot:
        words, block = self.words, self.block
        last = words[-1] if words else ""
        if block in ("", "queries") and _is_in_query(words):
            return _in_query(words)
        if not words and block in _OPENERS:
            return Slot(keywords=_OPENERS[block])
        if block in ("table", "noisy-or", "noisy-max", "logistic"):
            return self._in_row(last)
        match block, words:
            case "", ["accept", *rest]:
                return self._in_accept(rest)
            case ("", ["forbid"] | ["forbid", _, "->"]) | ("tiers", []):
                return Slot("subject", keywords=("*",))
            case "", ["forbid", _, "->", _]:
                return Slot(keywords=("because",))
            case ("tiers", [*_, ","]) | ("layout", []) | ("data", ["column"] | ["column", *_, ","]):
                return Slot("subject")
            case ("", ["assert"] | ["assert", *_, "<" | "<=" | ">" | ">="]) | ("queries", [_, ":"]):
                return Slot(keywords=("P",))
            case "node", ["table", "from"]:
                return Slot("source")
            case "node", ["parents"] | ["parents", *_, ","]:
                return Slot("parent", self.owner)
            case ("group", [] | [*_, ","]) | ("propose", ["add" | "remove"] | [_, _, "->"]):
                return Slot("node")
            case "data", ["weight" | "cluster" | "survey-weight" | "time"] | ["column", _, "from"]:
                return Slot("column")
            case "data", ["ignore", _, *_, "where" | "and"]:
                return Slot("column")
            case "data", ["selected"]:
                return Slot(keywords=("by",))
            case "data", ["selected", "by"]:
                return Slot("node")
            case ("", ["data" | "opinion", _]) | ("node", ["table"]) | ("data", ["time" | "column", _]):
                return Slot(keywords=("from",))
            case "data", ["ignore", *rest] if "where" not in rest[1:]:
                return Slot("subject") if not rest or last == "," else Slot(keywords=("where",))
            case "data", ["ignore", *rest] if "=" in rest and last not in (",", "=", "and") and rest[-2] != "and":
                return Slot(keywords=("and",))
            case "data", ["missing", _, *rest]:
                if "in" not in rest:
                    return Slot(keywords=() if last == "," else ("in",))
                return Slot("subject" if last in ("in", ",") else "")
            case "node", ["cuts", _, *_] if last not in (",", ">", "from", "to") and "to" not in words:
                directions = () if {"ascending", "descending", "from"} & {*words} else ("ascending", "descending")
                return Slot(keywords=(*directions, *("from",) * ("from" not in words), "to"))
            case "column", []:
                return Slot("state", _name(self.heads[-1], 1))
        return Slot()

    def _skip(self, gap: str) -> None:
        if "\n" in gap and self.words[-1:] != [","]:
            self.words = []

    def _in_row(self, last: str) -> Slot:
        words, is_table = self.words, self.block == "table"
        if last == "->":
            return Slot("state", self.owner)
        if ":" in words or "->" in words or (is_table and not declared.parents(self._compilation, self.owner)):
            return Slot(keywords=("rest",) if last in ("", ",", ":") else () if "ess" in words else ("ess",))
        if is_table:
            return self._in_pattern(self.owner, words)
        if not words:
            return Slot("cause", self.owner, ("base" if self.block == "logistic" else "leak",))
        return Slot("state", _name(words, 0)) if last == "=" else Slot()

    def _in_pattern(self, node: str, words: list[str]) -> Slot:
        parents, index = declared.parents(self._compilation, node), words.count(",")
        if index >= len(parents) or (words and words[-1] != ","):
            return Slot()
        return Slot("state", parents[index], ("*",) if words else ("*", "else"))

    def _in_accept(self, words: list[str]) -> Slot:
        match words:
            case []:
                return Slot("rule")
            case [rule] if "query" in SUBJECTS.get(rule, ()):
                return Slot(keywords=("P",))
            case [rule]:
                takes = SUBJECTS.get(rule, ("node",))
                keywords = ("below",) * ("size" in takes) + ("because", "in") * ("nothing" in takes)
                return Slot("" if {"size", "nothing"}.issuperset(takes) else "subject", keywords=keywords)
            case [rule, "below"] if "size" in SUBJECTS.get(rule, ()):
                return Slot()
            case [rule, "in" | "because" as keyword, *rest] if "nothing" in SUBJECTS.get(rule, ()):
                return self._in_accept([rule, "", keyword, *rest])
            case [_, _, "->"] | [_, *_, ","] if "(" not in words:
                return Slot("node")
            case [_, node, "(", *pattern] if ")" not in pattern:
                return self._in_pattern(name_of(node), pattern)
            case [_, _, *_, "in"]:
                return Slot("source")
        return Slot() if "because" in words[2:] else Slot(keywords=("because",) if "in" in words else ("because", "in"))


def _in_query(words: list[str]) -> Slot:
    if words[-1] == "=":
        return Slot("state", _name(words, -2))
    if words[-1] not in _BETWEEN or words[-1] == ")":
        return Slot()
    is_given = words.count("(") - words.count(")") == 1 and "|" in takewhile("P".__ne__, reversed(words))
    return Slot("node", keywords=("do",) * is_given)


def _is_in_query(words: list[str]) -> bool:
    is_about_row = words[:1] == ["accept"] and "query" not in SUBJECTS.get("".join(words[1:2]), ())
    return words.count("(") > words.count(")") and not is_about_row


def _name(words: list[str], index: int) -> str:
    return name_of(words[index]) if -len(words) <= index < len(words) else ""
