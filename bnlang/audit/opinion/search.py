"""The net against another net, by exact inference: one finding for each cause of their differences."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.opinion import figures as say
from bnlang.audit.opinion.figures import Gap
from bnlang.audit.rules import disputed_table, missing_link, superfluous_link
from bnlang.inference import TooWideError, engine_of
from bnlang.model import Distribution, Floats, Link, Network, Node
from bnlang.sources.conditional import Conditional, behind, d_connected, frontier
from bnlang.sources.fitting import with_parents
from bnlang.sources.opinion.projection import Projection, project
from bnlang.sources.source import Source
from bnlang.stats.proportions import log_p_of_gap
from bnlang.stats.rows import xlogy
from bnlang.stats.thresholds import FIRMEST_ESS, ZERO_FLOOR

Size = Callable[[int, int], float]  # of a configuration and a state


def judge(network: Network, source: Source, alpha: float) -> tuple[list[Finding], Network]:
    """The findings, and the net with all of their repairs. Links come first, as a wrong link makes its table wrong."""
    search = _Search(network, source, alpha)
    for step in (search.add_accepted_links, search.add_their_links, search.add_other_links, search.judge_table):
        for name in search.working.order:
            if name in search.view.shared:
                try:
                    step(name)
                except TooWideError:
                    search.too_wide[name] = None
    return search.findings + say.left_out(network, source.name, search.view, list(search.too_wide)), search.working


@dataclass(frozen=True)
class _Effect:
    """What one of the given nodes does to a conditional distribution."""

    of: Conditional
    gaps: list[Gap]  # against the same distribution with that node averaged out
    gain: float


class _Search:
    def __init__(self, network: Network, source: Source, alpha: float) -> None:
        self.network = self.working = network
        self.source, self.view = source.name, source.view(network)
        self.findings: list[Finding] = []
        self.too_wide: dict[str, None] = {}
        shared = max(len(self.view.shared), 1)
        self._table_level, self._link_level = math.log(alpha / 2 / shared), math.log(alpha / 2 / shared**2)
        self._relinked: set[str] = set()  # nodes with a reported link, whose tables have to be written anew
        self._doubted: dict[str, Finding] = {}  # the unshared nodes that a reported table rests on
        self._excused: dict[str, list[dict[str, int]]] = {}  # the parents' states in which an accepted link acts

    def add_accepted_links(self, name: str) -> None:
        self._add_links(name, lambda parent: self._acceptance(missing_link.NAME, Link(parent, name)) is not None)

    def add_their_links(self, name: str) -> None:
        theirs = self.view.network
        self._add_links(name, frontier(theirs, theirs[name].parents, self.view.shared).__contains__)

    def add_other_links(self, name: str) -> None:
        """Those that the opinion has the other way round, or through a cause that the net lacks."""
        self._add_links(name, lambda parent: True)

    def _add_links(self, name: str, is_eligible: Callable[[str], bool]) -> None:
        while True:
            node, given = self.working[name], self._given(self.working[name])
            candidates = set(filter(is_eligible, self.view.d_connected(name, given)))
            if candidates:
                candidates -= d_connected(self.working, name, given)
                candidates -= self.working.descendants([name])
            effects = {
                parent: self._effect(self._theirs(node, (*given, parent)), parent)
                for parent in self.network.nodes
                if parent in candidates
            }
            if not (found := [parent for parent, effect in effects.items() if effect.gaps]):
                return
            parent = max(found, key=lambda parent: effects[parent].gain)
            self._relink(missing_link.NAME, Link(parent, name), (*node.parents, parent), effects[parent])

    def judge_table(self, name: str) -> None:
        node = self.network[name]
        given = self._given(node)
        if not self.view.can_compare(self.network, node.family) and (causes := self._their_causes(node)):
            self._judge_causes(node, causes)
            return
        theirs, ours = self._theirs(node, given), self._ours(node, given)
        gaps = self._gaps(ours.probability, ours.size, theirs, self._table_level)
        for parent in node.parents if gaps else ():
            is_idle = parent in self.view.shared and self._is_idle(name, parent)
            if is_idle and (effect := self._effect(ours, parent)).gaps:
                parents = tuple(other for other in self.working[name].parents if other != parent)
                self._relink(superfluous_link.NAME, Link(parent, name), parents, effect)
        gaps = [gap for gap in gaps if not self._is_excused(name, ours, gap)]
        if gaps and name not in self._relinked:
            self._dispute_table(node, ours, theirs, gaps)

    def _dispute_table(self, node: Node, ours: Conditional, theirs: Conditional, gaps: list[Gap]) -> None:
        projection = Projection(ours, theirs)
        by_acceptance: dict[int | None, dict[int, list[Gap]]] = {}
        for gap in gaps:
            states = dict(zip(ours.given, ours.configs[gap.config].tolist(), strict=True))
            for row in projection.rows_behind(gap.config):
                written = zip(node.parents, node.distribution.patterns[row].tolist(), strict=True)
                pattern = [states.get(parent, state) for parent, state in written]
                patterns = node.distribution.patterns[row].tolist(), pattern
                found = (
                    covering(self.network, self.source, disputed_table.NAME, (node.name,), each) for each in patterns
                )
                acceptance = next((index for index in found if index is not None), None)
                by_acceptance.setdefault(acceptance, {}).setdefault(row, []).append(gap)
        for acceptance, rows in by_acceptance.items():
            worst = {row: each[0] for row, each in rows.items()}
            configs = {row: [gap.config for gap in each] for row, each in rows.items()}
            repair = projection.repair(configs, self.network.tolerance)
            finding = replace(
                say.table(self.network, self.source, repair, worst, projection.rows, projection.sizes, theirs),
                gain=_gain(theirs, ours.probability, [config for each in configs.values() for config in each]),
                acceptance=acceptance,
            )
            self.findings.append(finding if acceptance is not None else self._unless_cascade(node, finding))
        if self.working[node.name] is node:  # a full table can follow the opinion where the written rows cannot
            self.working = self.working.with_nodes(self._refitted(node.name, node.parents))

    def _their_causes(self, node: Node) -> Distribution | None:
        """In the order of the node's own, if both nets list the same."""
        theirs = self.view.network[node.name]
        ours, said = node.distribution, theirs.distribution
        if not (ours.rows_combine and type(ours) is type(said) and set(node.parents) == set(theirs.parents)):
            return None
        turned = said.patterns[:, [theirs.parents.index(parent) for parent in node.parents]]
        places = {tuple(pattern): row for row, pattern in enumerate(turned.tolist())}
        rows = [places.pop(tuple(pattern), -1) for pattern in ours.patterns.tolist()]
        return None if places or -1 in rows else replace(ours, rows=said.rows[rows], ess=said.ess[rows])

    def _judge_causes(self, node: Node, said: Distribution) -> None:
        """For a node that is too wide to compare in every configuration."""
        ours, tolerance = node.distribution, self.network.tolerance
        cells = []
        for row, state in np.ndindex(ours.rows.shape):
            stated, theirs = float(ours.rows[row, state]), float(said.rows[row, state])
            log_p = log_p_of_gap(stated, float(ours.ess[row]), theirs, float(said.ess[row]), tolerance)
            cells.append(Gap(log_p, row, state, stated, theirs))
        by_acceptance: dict[int | None, dict[int, Gap]] = {}
        for gap in sorted(cell for cell in cells if cell.log_p < self._table_level - math.log(len(cells))):
            pattern = ours.patterns[gap.config].tolist()
            acceptance = covering(self.network, self.source, disputed_table.NAME, (node.name,), pattern)
            by_acceptance.setdefault(acceptance, {}).setdefault(gap.config, gap)
        for acceptance, rows in by_acceptance.items():
            numbers = np.where(np.isin(np.arange(len(ours.rows)), list(rows))[:, None], said.rows, ours.rows)
            repair = replace(node, distribution=replace(ours, rows=numbers))
            found = say.table(self.network, self.source, repair, rows, said.rows, said.ess)
            self.findings.append(replace(found, acceptance=acceptance))
            self.working = self.working.with_nodes(replace(node, distribution=said))

    def _unless_cascade(self, node: Node, finding: Finding) -> Finding:
        """Two tables that rest on the same node, which the opinion lacks, may both differ because of that node."""
        lacking = set(behind(self.working, node.parents, self.view.shared)) - self.view.shared
        if common := lacking & self._doubted.keys():
            return say.cascade(finding, min(common), self._doubted[min(common)])
        self._doubted |= dict.fromkeys(lacking, finding)
        return finding

    def _relink(self, rule: str, link: Link, parents: tuple[str, ...], effect: _Effect) -> None:
        repair, acceptance = self._refitted(link.child, parents), self._acceptance(rule, link)
        build = missing_link.finding if link.parent in parents else superfluous_link.finding
        found = build(
            self.source, link.parent, repair, *say.contrast(self.network, link.parent, effect.of, effect.gaps[0])
        )
        self.findings.append(replace(found, gain=effect.gain, acceptance=acceptance))
        self.working = self.working.with_nodes(repair)
        if acceptance is None:
            self._relinked.add(link.child)
        else:
            acting = np.abs(effect.of.probability - effect.of.without(link.parent)).max(axis=1) > self.network.tolerance
            for config in effect.of.configs[acting].tolist():
                states = dict(zip(effect.of.given, config, strict=True))
                del states[link.parent]
                self._excused.setdefault(link.child, []).append(states)

    def _refitted(self, name: str, parents: tuple[str, ...]) -> Node:
        node = with_parents(self.working, self.working[name], parents)
        return project(self.working.with_nodes(node), node, self._theirs(node, self._given(node)))

    def _is_idle(self, name: str, parent: str) -> bool:
        """Whether the parent makes no difference in the opinion, and none through the nodes that it lacks."""
        node = self.working[name]
        theirs = self._theirs(node, self._given(node))
        others = frontier(self.working, (other for other in node.parents if other != parent), self.view.shared)
        effect = np.abs(theirs.probability - theirs.without(parent))[theirs.mass > 0]
        return parent not in others and bool(effect.max() <= self.network.tolerance / 2 + 1e-9)

    def _is_excused(self, name: str, ours: Conditional, gap: Gap) -> bool:
        states = dict(zip(ours.given, ours.configs[gap.config].tolist(), strict=True))
        return any(
            all(acts.get(other, state) == state for other, state in states.items())
            for acts in self._excused.get(name, ())
        )

    def _effect(self, of: Conditional, parent: str) -> _Effect:
        flat = of.without(parent)
        gaps = self._gaps(flat, lambda config, state: math.inf, of, self._link_level)
        return _Effect(of, gaps, _gain(of, flat, np.flatnonzero(of.mass).tolist()) if gaps else 0.0)

    def _gaps(self, stated: Floats, size: Size, other: Conditional, level: float) -> list[Gap]:
        """The cells that differ by more than `tolerance` and both sides' `ess` allow, the worst first."""
        tolerance, said = self.network.tolerance, other.probability
        rows, states = said.shape
        level -= math.log(rows * (1 if states == 2 else states))

        def tested() -> Iterator[Gap]:
            for config, state in np.argwhere(
                np.abs(said - stated)[:, : 1 if states == 2 else None] > tolerance
            ).tolist():
                if other.mass[config]:  # of what cannot happen, a net may say anything
                    ours, theirs = float(stated[config, state]), float(said[config, state])
                    log_p = log_p_of_gap(ours, size(config, state), theirs, other.size(config, state), tolerance)
                    yield Gap(log_p, config, state, ours, theirs)

        gaps = [gap for gap in tested() if gap.log_p < level]
        return sorted(gaps, key=lambda gap: (gap.log_p, -round(abs(gap.said - gap.stated), 9)))

    def _given(self, node: Node) -> tuple[str, ...]:
        return frontier(self.working, node.parents, self.view.shared)

    def _theirs(self, node: Node, given: tuple[str, ...]) -> Conditional:
        if not self.view.can_compare(self.network, (*node.family, *given)):
            raise TooWideError(math.prod(self.network.shape((*node.family, *given))))
        return self.view.conditional(node.name, given)

    def _ours(self, node: Node, given: tuple[str, ...]) -> Conditional:
        """The node as it is written, under the repairs so far."""
        network = self.working if self.working[node.name] is node else self.working.with_nodes(node)
        return Conditional(network, engine_of(network), node.name, given)

    def _acceptance(self, rule: str, link: Link) -> int | None:
        return covering(self.network, self.source, rule, link)


def _gain(said: Conditional, stated: Floats, configs: list[int]) -> float:
    """The log-likelihood that following `said` would gain, on the cases that it is worth."""
    chosen = np.unique(configs)
    rows = said.probability[chosen]
    divergence = (xlogy(rows, rows) - xlogy(rows, np.maximum(stated[chosen], ZERO_FLOOR))).sum(axis=1)
    return float(np.minimum(said.sizes[chosen], FIRMEST_ESS * said.mass[chosen]) @ divergence)
