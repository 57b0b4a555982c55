"""The copy of a net that the search repairs, and the disputes that compete to repair it."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding, Misreading, Reviser
from bnlang.model import Network, Node
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.impossible import incomplete_case
from bnlang.stats.thresholds import MISSING_SHARE, SUPERFLUOUS_SHARE, TABLE_SHARE

_FEW_COMPLETE = 0.1  # below this share of complete cases, a family is worth the price of inference


class Levels(NamedTuple):
    """The ln p at which one test of each family is significant."""

    missing: float
    superfluous: float
    table: float


@dataclass(frozen=True)
class Dispute:
    """A significant test, and the repair that would settle it."""

    rule: str
    nodes: tuple[str, ...]
    gain: float  # penalised log-likelihood, on one scale for all rules
    family: tuple[str, ...]  # the columns that could be to blame instead
    resolve: Callable[["WorkingCopy"], Finding]  # applies the repair
    acceptance: int | None = None
    rows: tuple[int, ...] = ()  # the written rows that it would revise
    pattern: tuple[int, ...] | None = None  # if it is one row of another dispute, and counts only once accepted
    group: str | None = None


class WorkingCopy:
    def __init__(self, expert: Network, source: CaseSource, alpha: float, progress: Progress) -> None:
        self.expert = expert
        self.source = source
        self.alpha = alpha
        self.progress = progress
        self.network = expert  # with every repair so far
        self.tables: dict[str, Node] = {}  # the tables still to be tested, with the expert's parents and rows
        self.claims: dict[str, Node] = {}  # the tables whose links are still to be tested
        self.excused: dict[str, NDArray[np.bool_]] = {}  # configurations that a repair already explains
        self.repaired: set[str] = set()
        self.distrusted: set[str] = set()
        self.misread: dict[str, Misreading] = {}  # distrusted columns that still tell of their nodes
        self.untested: dict[str, str] = {}  # node: why
        self.inferred: set[str] = set()  # families for the observed-data likelihood
        self.searched: set[str] = set()  # the nodes whose parents the scored search has settled
        self.reviser: Reviser | None = None  # once the search has run
        self.left = 0  # disputes, if the search stopped at too many findings
        self.sampled = 1.0  # the smallest share of the cases that it used
        self.bit = {name: 1 << index for index, name in enumerate(source.cases.nodes) if source.covers(name)}
        self._candidates: tuple[Network, Mapping[str, int]] | None = None
        self._sort_families()
        self.levels = self._levels(alpha)

    def _sort_families(self) -> None:
        expert, source = self.expert, self.source
        counted = source.countable(expert)
        families = [(node.name, node.parents) for node in counted]
        if not source.cases.in_memory:  # asked for later, each marginal would read the file again
            families += [(name, ()) for name in source.recorded]
        counts = source.cases.families(families, self.progress)
        self.tables = {node.name: node for node in counted if node.table_from is None}
        self.claims = {node.name: node for node in counted}
        if len(source.complete) == len(expert.nodes):
            return
        enough = _FEW_COMPLETE * source.cases.total
        plenty = {node.name for node, found in zip(counted, counts, strict=False) if found.counts.sum() >= enough}
        plenty -= {node.name for node in counted if incomplete_case(source, node)}  # counts pass over such a case
        relevant = expert.ancestors(source.recorded)
        self.inferred = relevant - plenty
        self.untested = {name: "nothing recorded depends on it" for name in expert.nodes if name not in relevant}

    def _levels(self, alpha: float) -> Levels:
        """Bonferroni's, from the number of tests in the expert's net. They stay as they are through the repairs."""
        pairs = cells = 0
        for name in (*self.claims, *self.inferred):
            pairs += self.candidates[name].bit_count()
        links = sum(len(node.parents) for node in self.claims.values())
        for name, node in self.tables.items():
            configs, states = self.source.cases.family(name, node.parents).counts.shape
            rows = len(node.distribution.rows)
            units = configs if rows == math.prod(node.distribution.parent_shape) else configs + rows
            cells += units * (1 if states == 2 else states)
        cells += sum(len(self.expert[name].distribution.rows) for name in self.inferred)
        shares = zip((MISSING_SHARE, SUPERFLUOUS_SHARE, TABLE_SHARE), (pairs, links, cells), strict=True)
        return Levels(*(math.log(alpha * share / max(tests, 1)) for share, tests in shares))

    @property
    def candidates(self) -> Mapping[str, int]:
        """For each node, the columns that could be one more parent and can be tested as such, as a set of bits."""
        network, bit = self.network, self.bit
        if self._candidates is None or self._candidates[0] is not network:
            everyone, biased = sum(bit.values()), self.source.biased(network)
            below: dict[str, int] = {}
            found = {}
            for name in reversed(network.order):
                below[name] = bit.get(name, 0)
                for child in network.children[name]:
                    below[name] |= below[child]
                # A link that the expert has is not missing, even after a repair has removed it.
                parents = {*network[name].parents, *self.expert[name].parents}
                barred = sum(bit.get(other, 0) for other in {*parents, *biased.get(name, ())})
                found[name] = everyone & ~below[name] & ~barred
            self._candidates = network, found
        return self._candidates[1]

    def marked(self, dispute: Dispute) -> Dispute:
        """With the `accept` that covers it."""
        index = covering(self.expert, self.source.name, dispute.rule, dispute.nodes, dispute.pattern, dispute.group)
        return dispute if index is None or dispute.acceptance is not None else replace(dispute, acceptance=index)

    def tick(self) -> None:
        """Between tests: a chance to stop the audit, or to hold it while something more urgent runs."""
        self.progress("testing", 0.5 * bool(self.searched))

    def named(self, bits: int) -> list[str]:
        return [name for name, bit in self.bit.items() if bits & bit]

    def repair(self, node: Node) -> None:
        self.network = self.network.with_nodes(node)
        self.repaired.add(node.name)
        self.inferred.discard(node.name)

    def excuse(self, name: str, configs: NDArray[np.bool_]) -> None:
        self.excused[name] = self.excused.get(name, False) | configs

    def distrust(self, name: str) -> None:
        """Set a column aside, and with it the families that hold it."""
        self.distrusted.add(name)
        self.bit.pop(name, None)
        self._candidates = None
        for child in (name, *self.network.children[name]):
            self.tables.pop(child, None)
            self.claims.pop(child, None)
            self.inferred.discard(child)

    def read_through(self, findings: Iterable[Finding]) -> None:
        """Test misread columns' families after all: each node is hidden, and its column is its noisy child."""
        self.misread = {name: each for found in findings for name, each in found.misread.items()}
        holders = {holder for name in self.misread for holder in (name, *self.network.children[name])}
        self.inferred = self.inferred | holders - self.repaired

    def forked(self) -> "WorkingCopy":
        """For tests that leave no trace in this copy."""
        other = copy.copy(self)
        other.untested = {}
        return other

    def can_count(self, name: str) -> bool:
        """Whether the node's family, as it now is, can be judged by its complete cases."""
        node = self.network[name]
        return self.distrusted.isdisjoint(node.family) and self.source.can_count(self.network, name, node.parents)
