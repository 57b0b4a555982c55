"""From the parts of a net back to the text."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from bnlang.diagnostics import Span
from bnlang.model import Place
from bnlang.syntax import Syntax

_NAMED = ("network", "node", "group", "source", "proposal")
_ENCLOSING: dict[str, Literal["table", "parents", "node", "source"]] = {
    **dict.fromkeys(("number", "row"), "table"),
    "parent": "parents",
    **dict.fromkeys(("parents", "table"), "node"),
    **dict.fromkeys(("column", "path"), "source"),
}


class SourceMap(NamedTuple):
    nodes: Mapping[str, Syntax]  # each node's declaration; its parts are looked up on demand
    others: Mapping[Place, Syntax]

    def syntax(self, place: Place) -> Syntax | None:
        """The declaration, statement or word at the place, if the text has one."""
        kind, name, item, state = place
        if kind in ("path", "column"):
            source = self.others.get(Place("source", name))
            if kind == "path" or not source:
                return source and source.find("path")
            return next((each for each in source.all("column") if each.texts("reference") == (item,)), None)
        if kind not in ("node", "parents", "parent", "table", "row", "number"):
            return self.others.get(place)
        node = self.nodes.get(name)
        if kind == "node" or not node:
            return node
        if kind in ("parents", "parent"):
            parents = node.find("parents")
            if kind == "parents" or not parents:
                return parents
            return next((each for each in parents.all("reference") if each.text == item), None)
        table = node.find("table", "noisy")
        if kind == "table" or not table:
            return table
        row = next(table.rows(int(item or 0)), None)
        if kind == "row" or not row:
            return row
        effect = row.find("numbers") or row["outcome"]
        words = effect.children or [effect]
        return words[min(state or 0, len(words) - 1)]  # a noisy-or row has one number for both states

    def span(self, place: Place) -> Span:
        """What to underline: a name or keyword for the large things, and the nearest enclosing one for the absent."""
        found = self.syntax(place)
        if found and (place.kind in _NAMED or place.kind == "table"):
            return (found.find("name") or found["keyword"]).span
        if found:
            return found.span
        if place.kind == "network":
            return Span(0, 0)
        if place.kind == "column" and Place("source", place.name) not in self.others:  # the caller gave the data
            return self.span(Place("node", str(place.item)))
        return self.span(Place(_ENCLOSING[place.kind], place.name) if place.kind in _ENCLOSING else Place("network"))
