"""The best graph near the expert's, and how sure each of its edits is.

Hill climbing adds, removes and reverses links. It can be led astray by an early choice, so each edit is then undone
and banned, and the climb repeated. A better graph takes the place of the best; a worse one gives the edit its margin.
Nodes are taken in the order of their names, so no result depends on the order of columns or declarations.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain, combinations
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from bnlang.model import Link
from bnlang.stats.rows import naming_penalty
from bnlang.structure.scores import OUT_OF_REACH, Scores

Graph = Mapping[str, frozenset[str]]  # each node's parents

# The prior on graphs, as ln odds against each departure from the expert's. A new link also pays ln(nodes) to be named.
ADDING, REMOVING, REVERSING = 1.5, 2.0, 3.0
UNDOUBTED = 6.0  # more for removing a link that its own test does not dispute, as one that others merely stand in for
UNSTATED = 1e3  # the same without numbers, where a weak link loses by its score alone although it is there
UPSTREAM = 1.0  # more for a new link from a node with more ancestors than its child has in the expert's net
DIRECTED = 3.0  # the margin from which a new link's direction is stated
# Cases that want more new links than an expert would forget hold unrecorded causes, which feign colliders. A link into
# one of the expert's roots then costs more, in proportion to the excess.
_FORGOTTEN, _INTO_ROOT = 0.25, 12.0  # new links for each node; and the price for each one more, by resampling a survey
_DETOUR = 8.0  # the most that a reversal may lose and still be tried, for the moves that it opens
_SHOWN = 2  # new parents of a node that are tried on their tests' word
# A climb ends if so many steps as good as its next would leave it so far behind. Half would change results.
_STEPS, _FAR_BEHIND = 3, 20.0
_TIE = 1e-6


class Edit(NamedTuple):
    """A link that is removed or reversed is named as the expert has it."""

    kind: Literal["add", "remove", "reverse"]
    parent: str
    child: str

    @property
    def link(self) -> Link:
        return Link(self.parent, self.child)


@dataclass(frozen=True)
class Support:
    gain: float  # over the same graph with this edit undone
    margin: float  # over the best graph that lacks the edit; for a new link, that lacks it in both directions
    rivals: tuple[Edit, ...]  # what that graph has instead
    is_directed: bool


class _Move(NamedTuple):
    loss: float  # so that the best move sorts first
    kind: str
    parent: str
    child: str


class Tests(Protocol):
    """What the search asks of the calibrated tests."""

    marginal: Collection[frozenset[str]]  # the pairs that are named if they stay significant, whatever the score

    shown: Mapping[str, tuple[str, ...]]  # for each node, the new parents whose tests fired, the strongest first

    def doubts(self, parent: str, child: str) -> bool:
        """Whether the cases fit better without one of the expert's links than with its table."""

    def refutes(self, parent: str, child: str) -> bool:
        """The same, at the level that raises a warning."""

    def claimed(self, parent: str, child: str) -> float:
        """The χ² that the cases would show if one of the expert's links had the effect that its rows have in common."""

    def supports(self, parent: str, child: str, others: frozenset[str]) -> bool:
        """Whether the cases show one of the expert's links, given these other parents."""

    def shows(self, parent: str, child: str, parents: frozenset[str]) -> bool:
        """Whether one of these parents, which the expert lacks, is significant given the others."""

    def withstands(self, parent: str, child: str, parents: frozenset[str]) -> bool:
        """Whether it is no artefact of the design, whose effect the score takes to be the same in all families."""


class Search:
    """`least` is the margin that an edit needs. The pairs in `fixed` stay as they are where a climb starts."""

    def __init__(self, scores: Scores, tests: Tests | None, least: float, tick: Callable[[], None]) -> None:
        self.scores, self.least, self.tests, self._tick = scores, least, tests, tick
        self._removing = cache(self._price_of_removing)
        nodes = scores.expert.nodes
        self.expert: Graph = {name: frozenset(nodes[name].parents) for name in sorted(nodes)}
        self.naming = naming_penalty(len(nodes)) + ADDING
        self._free, self._above = sorted(scores.free), _Ancestry(self.expert)
        self._into_root = 0.0
        self.fixed: set[frozenset[str]] = set()
        self.value = cache(self._value)
        self._changes_of = cache(self._changes)
        self._gaining: dict[tuple[object, ...], list[_Move]] = {}

    def _value(self, child: str, parents: frozenset[str]) -> float:
        """ln of the family's marginal likelihood and prior. A reversed link pays at both of its ends."""
        own = self.expert[child]
        penalty = sum(self._removing(parent, child) for parent in own - parents)
        for new in parents - own:
            if child in self.expert[new]:
                penalty += REVERSING - self._removing(child, new)
            else:
                penalty += self.naming + UPSTREAM * self._is_upstream(new, child)
        if not own and self.scores.expert.children[child]:  # a node with no link at all may be merely unplaced
            penalty += self._into_root * sum(self._is_upstream(new, child) for new in parents)
        value = self.scores.score(child, parents) - penalty
        for new in sorted(parents - own):
            if self.tests and frozenset((new, child)) in self.tests.marginal and value > OUT_OF_REACH:
                floor = self.value(child, parents - {new}) + self.least + _TIE * 10
                value = floor if value < floor and self.tests.shows(new, child, parents) else value
        return value

    def _price_of_removing(self, parent: str, child: str) -> float:
        undoubted = UNDOUBTED if self.scores.expert[child].table_from is None else UNSTATED
        return REMOVING + undoubted * bool(self.tests and not self.tests.doubts(parent, child))

    def _is_upstream(self, parent: str, child: str) -> bool:
        return len(self._above[parent]) > len(self._above[child])

    def gain(self, graph: Graph, over: Graph) -> float:
        changed = (name for name in graph if graph[name] != over[name])
        return sum((self.value(name, graph[name]) - self.value(name, over[name]) for name in changed), 0.0)

    def _can_add(self, parent: str, child: str) -> bool:
        """Also where neither node may cause the other: that link stands for a hidden cause, and spares false ones."""
        expert = self.scores.expert
        if parent not in self.scores.columns or expert.allows(parent, child):
            return parent in self.scores.columns
        return child not in self.expert[parent] and (not expert.allows(child, parent) or parent in self._above[child])

    def _changes(self, child: str, parents: frozenset[str]) -> list[tuple[str, str, frozenset[str]]]:
        """Each addition and removal, with the parents that it leaves."""
        self._tick()
        # A node's descendants may fill its list of candidates, so a parent whose own test fired is always tried.
        shown = self.tests.shown.get(child, ()) if self.tests and parents == self.expert[child] else ()
        others = {*self.scores.candidates(child, parents), *shown[:_SHOWN], *self.expert[child]} - parents
        changes = [("add", other, parents | {other}) for other in sorted(others) if self._can_add(other, child)]
        return changes + [("remove", parent, parents - {parent}) for parent in sorted(parents)]

    def _moves(self, graph: Graph, children: Iterable[str]) -> dict[str, list[_Move]]:
        """For each node, the changes to its parents that gain. They depend on those parents and on theirs."""
        keys = {child: (child, *((parent, graph[parent]) for parent in graph[child])) for child in children}
        if new := [child for child, key in keys.items() if key not in self._gaining]:
            turnable = {
                child: [name for name in sorted(graph[child] & self.scores.free) if self._can_add(child, name)]
                for child in new
            }
            wanted = [(child, each[2]) for child in new for each in self._changes_of(child, graph[child])]
            wanted += [(child, graph[child]) for child in new]
            wanted += [(parent, graph[parent] | {child}) for child in new for parent in turnable[child]]
            self.scores.prepare(wanted)
            for child in new:
                now, gains = self.value(child, graph[child]), []
                for kind, other, parents in self._changes_of(child, graph[child]):
                    gains.append((gain := self.value(child, parents) - now, kind, other))
                    if kind == "remove" and other in turnable[child]:
                        gain += self.value(other, graph[other] | {child}) - self.value(other, graph[other])
                        gains.append((gain, "reverse", other))
                self._gaining[keys[child]] = [
                    _Move(-round(gain, 6), kind, other, child) for gain, kind, other in gains if gain > _TIE
                ]
        return {child: self._gaining[key] for child, key in keys.items()}

    def climb(
        self, start: Graph, near: Iterable[str], held: Iterable[frozenset[str]] = (), rival: Graph | None = None
    ) -> Graph:
        """Only moves `near` these nodes, and near later changes, are tried. The `held` pairs are left alone.

        It ends early where its steps have become too small to bring it near the `rival`.
        """
        graph, held = dict(start), {*held, *self.fixed}
        behind = self.gain(rival, start) if rival else 0.0
        moves: dict[str, list[_Move]] = {}
        while True:
            near = set(near)
            moves |= self._moves(graph, [name for name in self._free if name in near or near & graph[name]])
            above = _Ancestry(graph)
            allowed = (
                move
                for move in sorted(chain.from_iterable(moves.values()))
                if not _closes_cycle(above, move) and frozenset(move[2:]) not in held
            )
            if not (best := next(allowed, None)) or behind + _STEPS * best.loss > _FAR_BEHIND:
                return graph
            behind += best.loss
            graph[best.child] ^= {best.parent}
            if best.kind == "reverse":
                graph[best.parent] |= {best.child}
            near = (best.child, best.parent) if best.kind == "reverse" else (best.child,)

    def with_link(self, start: Graph, parent: str, child: str) -> Graph | None:
        """In place of its reverse, and of the weakest links on any cycle that it closes. None if that cannot be."""
        if not self._can_add(parent, child) or child not in self.scores.free:
            return None
        graph = {**start, parent: start[parent] - {child}}
        while child in (above := _Ancestry(graph))[parent]:
            between = {name for name in (*above[parent], parent) if child in above[name]}
            cuts = [
                (self.value(name, graph[name] - {other}) - self.value(name, graph[name]), other, name)
                for name in between & self.scores.free
                for other in graph[name] & {child, *between}
                if frozenset((name, other)) not in self.fixed
            ]
            if not cuts:
                return None
            _, other, name = max(cuts)
            graph[name] -= {other}
        return {**graph, child: graph[child] | {parent}}

    def edits(self, graph: Graph, children: Iterable[str] | None = None) -> Iterator[Edit]:
        for child in self.expert if children is None else children:
            own = self.expert[child]
            for parent in sorted(graph[child] ^ own):
                if parent in own:
                    yield Edit("reverse" if child in graph[parent] else "remove", parent, child)
                elif child not in self.expert[parent]:
                    yield Edit("add", parent, child)

    def _contrary(self, graph: Graph, edit: Edit, *, turned: bool = False) -> Graph | None:
        """The best graph near this one in which the pair is as the expert has it, or else a new link is turned."""
        _, parent, child = edit
        if frozenset(edit.link) in self.fixed:
            return None
        if turned:
            start = self.with_link(graph, child, parent)
        elif edit.kind == "add":
            start = undone(graph, edit)
        else:  # new links into a wrongly turned link's end would hold it in place
            new = (each for each in graph[parent] - self.expert[parent] if frozenset((each, parent)) not in self.fixed)
            start = self.with_link(
                {**graph, parent: graph[parent].difference(new if edit.kind == "reverse" else ())}, parent, child
            )
        if start is None:
            return None
        return self.climb(start, (name for name in graph if graph[name] != start[name]), [frozenset(edit.link)], graph)

    def run(self, start: Graph, near: Collection[str]) -> tuple[Graph, dict[Edit, Support]]:
        graph, before = self.climb(start, near), None
        added = sum(edit.kind == "add" for edit in self.edits(graph))
        if (excess := added / len(graph) - _FORGOTTEN) > 0:
            self._into_root = _INTO_ROOT * excess
            self.value.cache_clear()
            self._gaining.clear()
            graph = self.climb(graph, (name for name in graph if graph[name] and not self.expert[name]))
        while graph is not before:
            graph = before = self._settled(graph, self._higher)[0]
            for name in sorted({*near, *(name for edit in self.edits(graph) for name in edit.link)} & self.scores.free):
                for parents in self._turnable(graph, name):
                    graph = self._turned(graph, name, parents, near) or graph
        return self._settled(graph, self._closer)

    def _settled(
        self, graph: Graph, replacement: Callable[[Graph, Graph, Edit], Graph | None]
    ) -> tuple[Graph, dict[Edit, Support]]:
        """Try the contrary of each edit, until none gives a replacement for the graph."""
        while True:
            before, supports = graph, {}
            for edit in list(self.edits(graph)):
                if graph is not before and edit not in self.edits(graph, [edit.child]):
                    continue
                other = self._contrary(graph, edit)
                turned = self._contrary(graph, edit, turned=True) if edit.kind == "add" else None
                supports[edit] = self._support(graph, edit, other, turned)
                graph = next(filter(None, (replacement(graph, each, edit) for each in (other, turned) if each)), graph)
            if graph is before:
                return graph, supports

    def _turnable(self, graph: Graph, name: str) -> list[list[str]]:
        """Each link into the node that is cheap to turn; and its new links at once, which hold each other in place."""
        loose = [each for each in sorted(graph[name] & self.scores.free) if frozenset((each, name)) not in self.fixed]
        new = [each for each in loose if each not in self.expert[name]]
        cheap = [[each] for each in loose if self.gain(edited(graph, [Edit("reverse", each, name)]), graph) > -_DETOUR]
        return cheap + [new] * (len(new) > 1)

    def _turned(self, graph: Graph, name: str, parents: list[str], near: Collection[str]) -> Graph | None:
        """The graph that a climb reaches with these links turned, if that is better."""
        start: Graph = {**graph, name: graph[name].difference(parents)}
        for other in parents:
            start = self.with_link(start, name, other) or start
        changed = [each for each in graph if graph[each] != start[each]]
        # A turned link may let one between distant nodes through, so the nodes above it look again.
        near, held = {*changed, *ancestors(graph, name).intersection(near)}, [frozenset((name, p)) for p in parents]
        turned = self.climb(start, near, held, graph)
        if len(parents) > 1:  # most of them only patched the first one's direction
            turned = self.climb(turned, changed)
        return turned if self.gain(turned, graph) > _TIE else None

    def _higher(self, graph: Graph, other: Graph, edit: Edit) -> Graph | None:
        if self.gain(graph, other) > _FAR_BEHIND:
            return None
        freed = self.climb(other, edit.link)
        return freed if self.gain(freed, graph) > _TIE else None

    def _closer(self, graph: Graph, other: Graph, edit: Edit) -> Graph | None:
        """Where the data leave the direction open, the graph that keeps more of the expert's links and roots.

        A new link is not turned at a loss for a root's sake alone, since a forgotten link makes a false root.
        """

        def departures(each: Graph) -> tuple[int, int]:
            edits = list(self.edits(each, changed))
            added = [edit for edit in edits if edit.kind == "add" and self._is_upstream(*edit.link)]
            return sum(edit.kind == "reverse" for edit in edits), sum(not self.expert[edit.child] for edit in added)

        changed = _ends_of_changes(graph, other).union(edit.link)
        is_simpler = len(list(self.edits(other, changed))) < len(list(self.edits(graph, changed)))
        near = [other] * (is_simpler or is_equivalent(other, graph))
        if edit.kind == "reverse" and edit.child not in ancestors(undone(graph, edit), edit.child):
            near.append(undone(graph, edit))
        closer = (each for each in near if departures(each) < departures(graph) and self._is_open(graph, each))
        return next(closer, None)

    def _is_open(self, graph: Graph, turned: Graph) -> bool:
        return self.gain(graph, turned) < DIRECTED or is_equivalent(graph, turned)

    def _support(self, graph: Graph, edit: Edit, other: Graph | None, turned: Graph | None) -> Support:
        gain = self.gain(graph, undone(graph, edit))
        is_directed = turned is None or not self._is_open(graph, turned)
        if other is None:
            return Support(gain, gain, (), is_directed)
        changed = _ends_of_changes(graph, other)
        ours = set(self.edits(graph, changed))
        rivals = tuple(each for each in self.edits(other, sorted(changed)) if each not in ours)
        return Support(gain, self.gain(graph, other), rivals, is_directed)


def edited(graph: Graph, edits: Iterable[Edit]) -> Graph:
    """Each edit is made if the graph lacks it, and undone if the graph has it. The result may have a cycle."""
    result = dict(graph)
    for kind, parent, child in edits:
        result[child] ^= {parent}
        if kind == "reverse":
            result[parent] ^= {child}
    return result


def _ends_of_changes(graph: Graph, other: Graph) -> set[str]:
    return {name for child in graph if graph[child] != other[child] for name in (child, *graph[child] ^ other[child])}


def undone(graph: Graph, edit: Edit) -> Graph:
    return edited(graph, [edit])


def ancestors(graph: Graph, node: str, known: Mapping[str, set[str]] = MappingProxyType({})) -> set[str]:
    """Without the node itself, unless it is on a cycle. Those of some other nodes may be `known`."""
    found = set(graph[node])
    pending = list(found)
    while pending:
        if (name := pending.pop()) in known:
            found |= known[name]
        elif new := graph[name] - found:
            found |= new
            pending += new
    return found


class _Ancestry(dict[str, set[str]]):
    """Each node's ancestors, found when they are first asked for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __missing__(self, node: str) -> set[str]:
        return self.setdefault(node, ancestors(self.graph, node, self))


def _closes_cycle(above: _Ancestry, move: _Move) -> bool:
    if move.kind == "reverse":
        return any(move.parent in above[other] for other in above.graph[move.child])
    return move.kind == "add" and move.child in above[move.parent]


def is_equivalent(first: Graph, second: Graph) -> bool:
    """Markov equivalence: the same skeleton and the same colliders (Verma and Pearl, 1990)."""
    changed = [name for name in first if first[name] != second[name]]

    def pattern(graph: Graph) -> set[tuple[str, ...]]:
        found: set[tuple[str, ...]] = set()
        for child in changed:
            found |= {tuple(sorted((parent, child))) for parent in graph[child]}
            pairs = combinations(sorted(graph[child]), 2)
            found |= {(a, b, child) for a, b in pairs if a not in graph[b] and b not in graph[a]}
        return found

    return pattern(first) == pattern(second)
