"""What the expert's table claims for each of its links, and what the cases say to that."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from bnlang.model import Floats, Ints, Node
from bnlang.model.ranks import ranks_without_each
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import config_weights
from bnlang.sources.memo import remembered
from bnlang.stats.independence import GTest, claim_test
from bnlang.stats.rows import log_marginal, normalised, pooled, xlogy
from bnlang.stats.tails import log_normal_tail
from bnlang.stats.thresholds import EXACT_ESS, LEAST_ODDS_RATIO, SUPPORT, SUSPICIOUS

_BEYOND_DOUBT = 140  # G for each degree of freedom: p < 1e-30, even if all of them move as one


@dataclass(frozen=True)
class Strata:
    """A family's counts, arranged to test one parent given the others."""

    configs: Ints
    counts: Floats
    stratum: Ints  # of each configuration
    value: Ints  # the parent's state in each configuration
    shape: tuple[int, int, int]
    corrected: Callable[[], GTest] | None = None  # the same test under a complex design

    def spread(self, rows: Floats) -> Floats:
        """Rows by configuration, as a table with the axes (stratum, node, parent)."""
        table = np.zeros(self.shape)
        table[self.stratum, :, self.value] = rows
        return table

    @cached_property
    def test(self) -> GTest:
        test = GTest(self.spread(self.counts))
        # Each row's own effect is in the counts. What is left is that rows vary together, where they share clusters.
        if self.corrected and test.df < test.statistic < _BEYOND_DOUBT * test.df:
            return self.corrected().applied_to(test.table)
        return test


def correction(source: CaseSource, child: str, parents: Iterable[str], parent: str) -> Callable[[], GTest] | None:
    given = tuple(sorted(set(parents) - {parent}))
    return partial(source.independence, child, given, (parent,)) if source.design.cluster else None


@remembered
def stratify(source: CaseSource, child: str, parents: tuple[str, ...], parent: str) -> Strata:
    configs, counts = source.family(child, parents)
    axis = parents.index(parent)
    stratum = _strata(source, child, parents)[axis]
    shape = int(stratum.max(initial=-1)) + 1, counts.shape[1], source.cases.sizes[parent]
    return Strata(configs, counts, stratum, configs[:, axis], shape, correction(source, child, parents, parent))


@remembered
def _strata(source: CaseSource, child: str, parents: tuple[str, ...]) -> list[Ints]:
    return ranks_without_each(source.family(child, parents)[0])


@remembered
def _stated(source: CaseSource, node: Node) -> tuple[Floats, Floats]:
    """The numbers and the `ess` of each configuration that occurs. The claims of all its parents share them."""
    configs, _ = source.family(node.name, node.parents)
    return node.distribution.probabilities(configs), node.distribution.config_ess(configs)


class Claim:
    """The influence that a table gives one parent."""

    def __init__(self, source: CaseSource, node: Node, parent: str) -> None:
        self.node, self.parent = node, parent
        self.strata = strata = stratify(source, node.name, node.parents, parent)
        self.theta, self.ess = _stated(source, node)
        self.expected = self.theta * strata.counts.sum(1, keepdims=True)
        self.merged = normalised(self._pooled(self.expected))  # the table with the parent averaged out

    def _pooled(self, rows: Floats) -> Floats:
        return pooled(self.strata.stratum, rows, self.strata.shape[0])

    @cached_property
    def implied(self) -> GTest:
        """The counts that the table predicts. Their G is the non-centrality 2m·I(A; B | C)."""
        return GTest(self.strata.spread(self.expected))

    @cached_property
    def _merged_ess(self) -> Floats:
        ess = np.full(len(self.merged), np.inf)
        np.minimum.at(ess, self.strata.stratum, self.ess)
        return ess

    @cached_property
    def log_p(self) -> float:
        """Of the table, against the view that the parent makes no difference."""
        configs, counts, table = self.strata.configs, self.strata.counts, self.node.distribution
        if (self.ess > EXACT_ESS).all():
            return claim_test(counts, self.theta, self.merged[self.strata.stratum])
        # A likelihood ratio exceeds 1/p with a chance of at most p, whatever its distribution.
        if table.rows_combine:
            stated = log_marginal(counts, self.theta, self.ess)
        else:
            stated = log_marginal(table.row_counts(configs, counts), table.rows, table.ess)
        return min(0.0, stated - log_marginal(self._pooled(counts), self.merged, self._merged_ess))

    def makes_a_difference(self) -> NDArray[np.bool_]:
        """For each configuration: whether the table changes with the parent's state."""
        configs, differs = self.strata.configs.copy(), np.zeros(len(self.theta), bool)
        for state in range(self.strata.shape[2]):
            configs[:, self.node.parents.index(self.parent)] = state
            differs |= (self.node.distribution.probabilities(configs) != self.theta).any(1)
        return differs

    @cached_property
    def information(self) -> float:
        """I(A; B | C) in nats, under the table, with the parents about as common as in the cases."""
        table, strata = self.node.distribution, self.strata
        if math.prod(table.parent_shape) > 2**16:
            return self.implied.statistic / 2 / max(float(strata.counts.sum()), 1)
        weights = config_weights(table, strata.configs, strata.counts)
        joint = table.dense * (weights / weights.sum())[..., None]
        merged = normalised(joint.sum(self.node.parents.index(self.parent), keepdims=True))
        return max(0.0, float((xlogy(joint, table.dense) - xlogy(joint, merged)).sum()))


class LinkClaim(Claim):
    """A link into a `table from` claims only that some state of the parent has the least odds ratio, or more."""

    def __init__(self, source: CaseSource, node: Node, parent: str) -> None:
        super().__init__(source, node, parent)
        strata = self.strata
        self.theta = self.merged[strata.stratum]
        self.theta[strata.value == 0, self.theta.sum(0).argmax()] *= LEAST_ODDS_RATIO
        self.theta = normalised(self.theta)
        self.expected = self.theta * strata.counts.sum(1, keepdims=True)

    @cached_property
    def log_p(self) -> float:
        """Two one-sided tests (Schuirmann, 1987) of Peto's odds ratio, for each pair of states against the others.

        All must reject, so the largest p needs no correction. Effects that cancel between strata are left to G.
        """
        test = self.strata.test
        if not test.df or test.is_significant(SUSPICIOUS):
            return 0.0
        by_state, by_value = normalised(test.table.sum(2)), normalised(test.table.sum(1))
        cases = np.maximum(test.table.sum((1, 2)) - 1, 0)
        variance = np.einsum("s,sk,sv->kv", cases, by_state * (1 - by_state), by_value * (1 - by_value))
        excess = np.abs((test.table - test.expected).sum(0))
        z = (math.log(LEAST_ODDS_RATIO) * variance - excess) / np.sqrt(np.maximum(variance, 1e-300))
        return float(log_normal_tail(z.min()))

    @cached_property
    def information(self) -> float:
        return 0.0


@remembered
def claim(source: CaseSource, node: Node, parent: str) -> Claim:
    kind = Claim if node.table_from is None else LinkClaim
    return kind(source, node, parent)


@remembered
def unsupported(source: CaseSource, child: str, parents: tuple[str, ...]) -> list[str]:
    """The parents whose influence the cases do not show."""
    tests = {parent: stratify(source, child, parents, parent).test for parent in parents}
    return [parent for parent, test in tests.items() if test.table.size and not test.is_significant(SUPPORT)]
