"""The marginal likelihood of a node given any parents, under priors made from the expert's numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bnlang.model import Distribution, Floats, Ints, Node, Table
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import config_weights, fitted_counts
from bnlang.sources.memo import remembered
from bnlang.stats.roughness import ANY_LEVEL, Scatter, firmness, level_prior, log_sum
from bnlang.stats.rows import normalised, pooled, xlogy

# The priors of the score, by choice.
_AVERAGED_DOUBT = 0.3  # the chance that rows averaged over a parent are not as good as the expert's others
_UNSHARED = 0.1  # the chance that configurations which share a written row have rows of their own
_ADDED_DOUBT = 0.75  # the chance that the expert's rows are unlike their others once the node has a new parent
_TILT_ROUNDS = 3  # of iterative proportional fitting


@dataclass(frozen=True, eq=False)
class Written:
    """The expert's rows over some of their parents, and what the cases make of them."""

    node: Node
    posterior: Distribution
    score: float  # ln P(the cases), if the configurations that share a row are alike
    occam: float  # the score less the log-likelihood of the posterior


@remembered
def narrowed(source: CaseSource, node: Node, kept: tuple[str, ...]) -> Node:
    """Without the other parents: their causes are struck out, or the rows averaged as the cases weigh them."""
    if node.table_from is not None:  # its numbers are those of cases, and so no prior
        return replace(node, parents=kept, distribution=Table.flat(source.shape(kept), len(node.states)))
    table = node.distribution
    gone = tuple(axis for axis, parent in enumerate(node.parents) if parent not in kept)
    if table.rows_combine:
        for axis in reversed(gone):
            table = table.without(axis)
    elif gone:
        weights = config_weights(table, *source.family(node.name, node.parents))
        rows = normalised((table.dense * weights[..., None]).sum(gone))
        table = Table.from_dense(rows, table.ess[table.assignment].min(gone))
    return replace(node, parents=kept, distribution=table) if gone else node


@remembered
def row_scatter(source: CaseSource, node: Node, tolerance: float) -> Scatter:
    """The cases of each written row around its numbers."""
    table, family = node.distribution, source.family(node.name, node.parents)
    return Scatter(fitted_counts(table, *family), table.rows, firmness(table.ess, tolerance))


@remembered
def written(source: CaseSource, node: Node, kept: tuple[str, ...], level: int, tolerance: float) -> Written:
    """Where rows combine, the score is Cheeseman and Stutz's (1996) approximation."""
    own = narrowed(source, node, kept)
    table, (configs, counts) = own.distribution, source.family(node.name, kept)
    scatter = row_scatter(source, own, tolerance)
    rows, total = scatter.posterior(level_prior(level) if own is node else level_prior(level, _AVERAGED_DOUBT))
    posterior, occam = replace(table, rows=rows), total - float(xlogy(scatter.counts, rows).sum())
    return Written(own, posterior, occam + float(xlogy(counts, posterior.probabilities(configs)).sum()), occam)


def tilted(counts: Floats, centre: Floats, columns: Sequence[tuple[Ints, int]]) -> tuple[Floats, float]:
    """A multinomial logit: each state of each column scales the odds alike in every row. Also its Occam penalty.

    The factors have Gamma(1, 1) priors, and are fitted by iterative proportional fitting.
    """
    cases, states = counts.sum(1, keepdims=True), counts.shape[1]
    observed = [pooled(column, counts, size) for column, size in columns]
    factors = [np.ones(each.shape) for each in observed]
    for _ in range(_TILT_ROUNDS):
        for (column, size), seen, factor in zip(columns, observed, factors, strict=True):
            step = (seen + 1) / (pooled(column, centre * cases, size) + factor)
            factor *= step
            centre = normalised(centre * step[column])
    penalty = 0.0
    for seen, factor in zip(observed, factors, strict=True):
        free = (1 - 1 / states) * (1 - 1 / len(seen))  # the share of the factors that can be told apart
        penalty += (factor - 1 - np.log(factor)).sum() + np.log1p(seen * (1 - normalised(seen))).sum() * free / 2
    return centre, float(penalty)


class FamilyScore:
    """A node with some of its own parents and some `added` ones. Two priors share the belief.

    In one, the configurations lie around the posterior of the written rows, tilted by the added parents. It lets a
    large table borrow strength. In the other, each lies around the expert's own number. Where an added parent is a
    child in the expert's net, that number follows by Bayes' rule from the child's table, which `effects` holds.
    """

    def __init__(
        self,
        base: Written,
        added: Mapping[str, int],
        effects: Sequence[Node],
        configs: Ints,
        counts: Floats,
        level: int,
        tolerance: float,
    ) -> None:
        node, own = base.node, configs[:, : len(base.node.parents)]
        columns = dict(zip((*node.parents, *added), configs.T, strict=True))
        centre, penalty = tilted(counts, base.posterior.probabilities(own), [(columns[n], added[n]) for n in added])
        stated = node.distribution.probabilities(own)
        for effect in effects:
            stated = normalised(stated * _likelihood(effect, node, columns))
        self._scatters = (
            Scatter(counts, centre, firmness(np.full(len(counts), np.inf), tolerance)),
            Scatter(counts, stated, firmness(node.distribution.config_ess(own), tolerance)),
        )
        priors = np.array([ANY_LEVEL / 2, level_prior(level, _ADDED_DOUBT) / 2])
        if not added:
            priors = np.array([level_prior(0, _UNSHARED) * (1 - _UNSHARED), level_prior(level) * _UNSHARED])
        logs = np.log(priors) + [scatter.log_marginals for scatter in self._scatters]
        logs[0] += base.occam - penalty
        self.score = log_sum(logs)
        self._posterior = np.exp(logs - self.score)

    def mean(self) -> Floats:
        """(configurations, states)."""
        parts = zip(self._scatters, self._posterior, strict=True)
        means = [levels.sum() * scatter.mean(normalised(levels)) for scatter, levels in parts if levels.sum() > 1e-9]
        return normalised(np.sum(means, axis=0))


def _likelihood(effect: Node, node: Node, columns: Mapping[str, Ints]) -> Floats:
    """(configurations, the node's states): P(the effect's state | each), by a table whose parents are all given."""
    observed = columns[effect.name]
    configs = np.stack([columns.get(parent, observed) for parent in effect.parents], axis=1)
    chances = []
    for state in range(len(node.states)):
        configs[:, effect.parents.index(node.name)] = state
        chances.append(effect.distribution.probabilities(configs)[np.arange(len(configs)), observed])
    return np.stack(chances, axis=1) + 1e-6
