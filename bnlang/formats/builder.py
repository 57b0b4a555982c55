"""Checks what a reader finds and makes a net of it, so that every format meets the same rules and limits."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError

import numpy as np

from bnlang import limits
from bnlang.errors import BnlangError
from bnlang.formats import Origin
from bnlang.formats.family import DeclaredNode, TableBuilder, tidy
from bnlang.formats.notes import LAYOUT, NOT_UTF8, Notes, quoted_names
from bnlang.formats.positions import in_layers
from bnlang.model import Box, Floats, Network, Node
from bnlang.model.names import nearest
from bnlang.model.scales import just_above, trend
from bnlang.wording import numeral

UNNAMED = "unknown"  # what bnlearn calls a net with no name
_PIECE = re.compile(r".{1,65536}[^\s,]*", re.DOTALL)

_PROPERTY = re.compile(r"(\w*)\s*[=:]?\s*(.*)", re.DOTALL)


def numbers(text: str, line: int | None) -> Floats:
    """Numbers apart by spaces or commas. A long text is split a piece at a time, which bounds the memory."""
    words = itertools.chain.from_iterable(piece[0].replace(",", " ").split() for piece in _PIECE.finditer(text))
    try:
        return np.fromiter(map(float, words), np.float64)
    except ValueError as error:
        raise BnlangError(f"expected a number, found {str(error).partition(': ')[2][:40]}", line=line) from None


def interval_names(bounds: Floats) -> Iterable[str]:
    for low, high in map(sorted, itertools.pairwise(bounds)):
        if low == high:
            yield numeral(low)
        elif low == -math.inf:
            yield f"< {numeral(high)}"
        else:
            yield f">= {numeral(low)}" if high == math.inf else f"{numeral(low)} to {numeral(high)}"


def refuse(nodes: Iterable[tuple[str, str, int | None]]) -> None:
    """Stop if there are nodes, each a (kind, name, line), that a net of discrete chance nodes cannot express."""
    by_kind: dict[str, list[str]] = {}
    first = None
    for kind, name, line in nodes:
        by_kind.setdefault(kind, []).append(name)
        first = first or line
    if by_kind:
        found = "; ".join(
            f"{kind} node{'s' * (len(names) > 1)} {quoted_names(names)}" for kind, names in by_kind.items()
        )
        raise BnlangError(f"only discrete chance nodes can be read, and this net has {found}", line=first)


def paragraphs(*texts: str) -> str:
    return "\n".join(line.rstrip() for text in texts for line in text.strip().splitlines())


def alias_line(identifier: str, name: str) -> str:
    """A name that a format cannot hold is kept in a line of the node's comment, which the other tool saves again."""
    return f"The name {identifier} stands for {name}"


def read_alias(identifier: str, doc: str) -> tuple[str, str]:
    """The name that the identifier stands for, if any, and the rest of the comment."""
    lead, lines = alias_line(identifier, ""), doc.split("\n")
    alias = next((line.removeprefix(lead) for line in lines if line.startswith(lead)), "")
    return alias, "\n".join(line for line in lines if not line.startswith(lead))


class Builder:
    """Declare every variable, then give each its `family` a distribution."""

    def __init__(self) -> None:
        self.name = ""
        self.doc = ""
        self.variables: dict[str, DeclaredNode] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        self.origins: dict[str, Origin] = {}
        self.notes = Notes()
        self.entries = 0  # of all the tables so far
        self._layout: dict[str, Box] = {}
        self._states = 0

    def declare(self, name: str, states: Iterable[str], line: int | None, *docs: str, title: str = "") -> DeclaredNode:
        """A title or comment that only repeats the name is left out."""
        name = tidy(name)
        listed = [tidy(state) for state in itertools.islice(states, limits.MAX_STATES + 1)]
        self._states += len(listed)
        if not name:
            raise BnlangError("a node has no name", line=line)
        if any("\ufffd" in word for word in (name, *listed)):
            raise BnlangError(NOT_UTF8, line=line)
        if name in self.variables:
            raise BnlangError(f"`{name}` is declared twice", line=line)
        if not listed or "" in listed:
            raise BnlangError(f"`{name}` has {'a state with no name' if listed else 'no states'}", line=line)
        if len(listed) > limits.MAX_STATES:
            raise BnlangError(f"`{name}` has more than the limit of {limits.MAX_STATES:,} states", line=line)
        if self._states > limits.MAX_IMPORTED_STATES:
            raise BnlangError(f"the net has more than the limit of {limits.MAX_IMPORTED_STATES:,} states", line=line)
        _refuse_repeats(listed, f"`{name}` has the state", line)
        alias, doc = read_alias(name, paragraphs(*(text for text in docs if text != name)))
        title = "" if tidy(title).strip() in (name, alias) else tidy(title).strip()
        self.variables[name] = DeclaredNode(
            name, {state: i for i, state in enumerate(listed)}, line, doc, title, tidy(alias)
        )
        return self.variables[name]

    def place(self, name: str, box: Box) -> None:
        """A node or a group."""
        if all(abs(number) <= limits.MAX_COORDINATE for number in box):
            self._layout[name] = box

    def set_intervals(self, variable: DeclaredNode, bounds: Floats) -> None:
        if len(bounds) != (needed := len(variable.states) + 1):
            message = f"`{variable.name}` needs {needed} bounds for its intervals, but has {len(bounds)}"
            raise BnlangError(message, line=variable.line)
        descends = bool(bounds[0] > bounds[-1])
        rising = (bounds[::-1] if descends else bounds).tolist()
        # A number on a cut lies above it, so an interval that is a single point ends just above that point.
        cuts = [just_above(high) if low == high else high for low, high in itertools.pairwise(rising[:-1])]
        is_ordered = all(low <= high for low, high in itertools.pairwise([*rising, math.inf]))
        if not (
            is_ordered
            and np.isfinite(cuts).all()
            and (np.diff(cuts) > 0).all()
            and max(cuts, default=rising[0]) <= rising[-1]
        ):
            self.notes.add("intervals that are out of order give no cuts", variable.name)
            return
        if not cuts:
            return
        variable.cuts, variable.descends = tuple(cuts), descends
        low, high = (end if math.isfinite(end) else None for end in (rising[0], rising[-1]))
        variable.ends = low, high
        if np.isfinite(bounds[[0, -1]]).any():
            self.notes.add("the first and last intervals become open-ended", variable.name)

    def find(self, name: str, line: int | None) -> DeclaredNode:
        if tidy(name) not in self.variables:
            near = nearest(name[:100], (known for known in self.variables if len(known) < 200))
            raise BnlangError(f"no node is named `{name}`" + (f": did you mean `{near}`?" if near else ""), line=line)
        return self.variables[tidy(name)]

    def family(self, child: str, parents: Sequence[str], line: int | None) -> TableBuilder:
        variable = self.find(child, line)
        if variable.distribution is not None:
            raise BnlangError(f"`{child}` has two tables", line=line)
        if len(parents) > limits.MAX_PARENTS:
            raise BnlangError(f"`{child}` has more than the limit of {limits.MAX_PARENTS:,} parents", line=line)
        found = [self.find(parent, line) for parent in parents]
        variable.parents = tuple(parent.name for parent in found)
        _refuse_repeats(variable.parents, f"`{child}` has the parent", line)
        return TableBuilder(self, variable, found, line)

    def network(self) -> Network:
        if not self.variables:
            raise BnlangError("the file holds no nodes")
        nodes = {name: self._node(variable) for name, variable in self.variables.items()}
        network = Network(nodes, "" if self.name == UNNAMED else tidy(self.name), paragraphs(self.doc))
        try:
            _ = network.order
        except CycleError as error:
            cycle = error.args[1]
            line = self.variables[cycle[0]].line
            raise BnlangError(f"the links form a cycle: {' -> '.join(cycle)}", line=line) from None
        for name, text in (
            (self.name, self.name + self.doc),
            *((node.name, node.title + node.doc) for node in nodes.values()),
        ):
            if "\ufffd" in text:
                self.notes.add("bytes that are not UTF-8 become \ufffd in the documentation", name)
        return self._with_aliases(replace(network, groups=self.groups, layout=self._authored(network)))

    def _authored(self, network: Network) -> dict[str, Box]:
        """No layout if all nodes lie on one spot, or where an export puts those that nobody has placed."""
        spots = {name: box[:2] for name, box in self._layout.items() if name in network.nodes}
        if len(set(spots.values())) < 2 or spots == in_layers(network):
            return {}
        return {name: box for name, box in self._layout.items() if name in spots or name in self.groups}

    def _with_aliases(self, network: Network) -> Network:
        """The nodes under the names that an export had to change, unless one of those is taken."""
        names = {name: variable.alias or name for name, variable in self.variables.items()}
        names |= {group: group for group in self.groups}
        if len(set(names.values())) < len(names):
            self.notes.add("the nodes' former names are not restored, since one of them is taken")
            return network
        self.origins = {names[name]: origin for name, origin in self.origins.items()}
        nodes = (
            replace(node, name=names[node.name], parents=tuple(map(names.__getitem__, node.parents)))
            for node in network.nodes.values()
        )
        return replace(
            network,
            nodes={node.name: node for node in nodes},
            groups={group: tuple(map(names.__getitem__, members)) for group, members in self.groups.items()},
            layout={names[name]: box for name, box in network.layout.items()},
        )

    def _node(self, variable: DeclaredNode) -> Node:
        if variable.distribution is None:
            raise BnlangError(f"`{variable.name}` has no table of probabilities", line=variable.line)
        states = variable.names or tuple(variable.states)
        against = "ascending" if variable.descends else "descending"
        return Node(
            variable.name,
            states,
            variable.parents,
            variable.distribution,
            variable.cuts,
            variable.doc,
            descending=variable.descends,
            is_reversed=bool(variable.cuts) and trend(states, variable.cuts) == against,
            title=variable.title,
            ends=variable.ends,
        )


def _refuse_repeats(names: Sequence[str], subject: str, line: int | None) -> None:
    if len(set(names)) < len(names):
        raise BnlangError(f"{subject} `{Counter(names).most_common(1)[0][0]}` twice", line=line)


def property_docs(notes: Notes, properties: Iterable[str]) -> list[str]:
    """The titles and comments among the free-form properties of BIF and XMLBIF. The others are reported."""
    docs = []
    for text in properties:
        key, value = _PROPERTY.findall(_bare(text))[0]
        if key.lower() in ("label", "title", "comment", "description"):
            docs.append(_bare(value))
        elif key in ("position", "software"):
            notes.add(LAYOUT)
        elif key:
            notes.add("these properties are not kept", key)
    return docs


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch('"[^"]*"', text) else text
