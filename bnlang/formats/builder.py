"""Checks what a reader finds and makes a net of it, so that every format meets the same rules and limits."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from graphlib import CycleError

import numpy as np

from bnlang import limits
from bnlang.errors import BnlangError
from bnlang.formats.family import Family, Ledger, Variable, tidy
from bnlang.formats.notes import quoted_names
from bnlang.model import Floats, Network, Node
from bnlang.model.names import nearest
from bnlang.wording import numeral

UNNAMED = "unknown"  # what bnlearn calls a net with no name
_PIECE = re.compile(r".{1,65536}[^\s,]*", re.DOTALL)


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


class Builder(Ledger):
    """Declare every variable, then give each its `family` a distribution."""

    def __init__(self) -> None:
        super().__init__()
        self.name = ""
        self.doc = ""
        self.variables: dict[str, Variable] = {}
        self._states = 0

    def declare(self, name: str, states: Iterable[str], line: int | None, *docs: str) -> Variable:
        """`docs` are titles and comments; one that only repeats the name is left out."""
        name = tidy(name)
        listed = [tidy(state) for state in itertools.islice(states, limits.MAX_STATES + 1)]
        self._states += len(listed)
        if not name:
            raise BnlangError("a node has no name", line=line)
        if name in self.variables:
            raise BnlangError(f"`{name}` is declared twice", line=line)
        if not listed or "" in listed:
            raise BnlangError(f"`{name}` has {'a state with no name' if listed else 'no states'}", line=line)
        if len(listed) > limits.MAX_STATES:
            raise BnlangError(f"`{name}` has more than the limit of {limits.MAX_STATES:,} states", line=line)
        if self._states > limits.MAX_IMPORTED_STATES:
            raise BnlangError(f"the net has more than the limit of {limits.MAX_IMPORTED_STATES:,} states", line=line)
        _refuse_repeats(listed, f"`{name}` has the state", line)
        doc = paragraphs(*(text for text in docs if text != name))
        self.variables[name] = Variable(name, {state: i for i, state in enumerate(listed)}, line, doc)
        return self.variables[name]

    def set_intervals(self, variable: Variable, bounds: Floats) -> None:
        if len(bounds) != (needed := len(variable.states) + 1):
            message = f"`{variable.name}` needs {needed} bounds for its intervals, but has {len(bounds)}"
            raise BnlangError(message, line=variable.line)
        variable.descends = bool((bounds[1:] < bounds[:-1]).all())
        if not (variable.descends or (bounds[1:] > bounds[:-1]).all()):
            self.notes.add("intervals that are single points or out of order give no cuts", variable.name)
            return
        variable.cuts = tuple(sorted(bounds[1:-1].tolist()))
        if np.isfinite(bounds[[0, -1]]).any():
            self.notes.add("the first and last intervals become open-ended", variable.name)

    def find(self, name: str, line: int | None) -> Variable:
        if tidy(name) not in self.variables:
            near = nearest(name[:100], (known for known in self.variables if len(known) < 200))
            raise BnlangError(f"no node is named `{name}`" + (f": did you mean `{near}`?" if near else ""), line=line)
        return self.variables[tidy(name)]

    def family(self, child: str, parents: Sequence[str], line: int | None) -> Family:
        variable = self.find(child, line)
        if variable.distribution is not None:
            raise BnlangError(f"`{child}` has two tables", line=line)
        if len(parents) > limits.MAX_PARENTS:
            raise BnlangError(f"`{child}` has more than the limit of {limits.MAX_PARENTS:,} parents", line=line)
        found = [self.find(parent, line) for parent in parents]
        variable.parents = tuple(parent.name for parent in found)
        _refuse_repeats(variable.parents, f"`{child}` has the parent", line)
        return Family(self, variable, found, line)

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
        return network

    def _node(self, variable: Variable) -> Node:
        if variable.distribution is None:
            raise BnlangError(f"`{variable.name}` has no table of probabilities", line=variable.line)
        return Node(
            variable.name,
            variable.names or tuple(variable.states),
            variable.parents,
            variable.distribution,
            variable.cuts,
            variable.doc,
            descending=variable.descends and bool(variable.cuts),
        )


def _refuse_repeats(names: Sequence[str], subject: str, line: int | None) -> None:
    if len(set(names)) < len(names):
        raise BnlangError(f"{subject} `{Counter(names).most_common(1)[0][0]}` twice", line=line)
