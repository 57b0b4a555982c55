"""The marginal likelihood of a node given any parents, under priors made from the expert's numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bnlang.model import Distribution, Floats, Ints, Node, Table
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import config_weights, fitted_counts
from bnlang.sources.memo import remembered
from bnlang.stats.roughness import ANY_LEVEL, Scatter, firmness, level_prior
from bnlang.stats.rows import normalised, xlogy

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


class Family(NamedTuple):
    """A node with some of its own parents and some `added` ones: all that its score rests on, but for the cases."""

    base: Written
    added: tuple[str, ...]
    effects: tuple[Node, ...]  # the tables of the added parents that are the node's children in the expert's net
    level: int
    tolerance: float

    @property
    def parents(self) -> tuple[str, ...]:
        return *self.base.node.parents, *self.added


def tilted(counts: Floats, centre: Floats, columns: Sequence[Ints], widths: Ints) -> tuple[Floats, Floats]:
    """Multinomial logits: each state of each column scales the odds alike in all of a family's rows. Also their Occam
    penalties. The factors have Gamma(1, 1) priors, and are fitted by iterative proportional fitting.

    `widths` is (columns, families): the number of states, or 0. Each column numbers the states of all families in
    turn, and gives the next number to the rows of a family that lacks it.
    """
    counts, centre, states = counts.T.copy(), centre.T.copy(), counts.shape[1]  # numpy is slow along a short last axis
    cases, sizes = counts.sum(0), widths.sum(1) + 1
    cells = [(each + size * np.arange(states)[:, None]).ravel() for each, size in zip(columns, sizes, strict=True)]

    def totals(column: int, values: Floats) -> Floats:
        return np.bincount(cells[column], values.ravel(), states * sizes[column]).reshape(states, -1).astype(float)

    observed = [totals(column, counts) for column in range(len(cells))]
    factors = [np.ones(each.shape) for each in observed]
    for _ in range(_TILT_ROUNDS):
        for column, (seen, factor) in enumerate(zip(observed, factors, strict=True)):
            step = (seen + 1) / (totals(column, centre * cases) + factor)
            step[:, -1] = 1
            factor *= step
            centre *= step.take(cells[column]).reshape(states, -1)
            centre /= np.maximum(centre.sum(0), 1e-300)
    penalties = np.zeros(widths.shape[1])
    for seen, factor, width in zip(observed, factors, widths, strict=True):
        owner = np.arange(len(width)).repeat(width)
        free = (1 - 1 / states) * (1 - 1 / width[owner])  # the share of the factors that can be told apart
        spread = np.log1p(seen * (1 - normalised(seen.T).T)).sum(0)[:-1]
        penalties += np.bincount(owner, (factor - 1 - np.log(factor)).sum(0)[:-1] + spread * free / 2, len(width))
    return centre.T, penalties


class FamilyScores:
    """Of families whose nodes have as many states, together since each is little work. Two priors share the belief.

    In one, the configurations lie around the posterior of the written rows, tilted by the added parents. It lets a
    large table borrow strength. In the other, each lies around the expert's own number. Where an added parent is a
    child in the expert's net, that number follows by Bayes' rule from the child's table.
    """

    def __init__(self, source: CaseSource, families: Sequence[Family], counted: Sequence[tuple[Ints, Floats]]) -> None:
        counts, lengths = np.concatenate([each for _, each in counted]), [len(each) for _, each in counted]
        centre, stated, ess = map(np.concatenate, zip(*map(_prior_rows, families, counted), strict=True))
        self._owner, depth = np.arange(len(families)).repeat(lengths), max(len(each.added) for each in families)
        widths, codes = np.zeros((depth, len(families)), np.intp), np.zeros((depth, len(counts)), np.intp)
        for index, (family, (configs, _), end) in enumerate(zip(families, counted, accumulate(lengths), strict=True)):
            if added := len(family.added):
                widths[:added, index] = source.shape(family.added)
                codes[:added, end - len(configs) : end] = configs.T[-added:]
        starts = np.where(widths > 0, widths.cumsum(1) - widths, widths.sum(1, keepdims=True))
        centre, penalties = tilted(counts, centre, list(codes + starts[:, self._owner]), widths)
        tolerance = families[0].tolerance
        self._scatters = (
            Scatter(counts, centre, firmness(np.full(len(counts), np.inf), tolerance)),
            Scatter(counts, stated, firmness(ess, tolerance)),
        )
        logs = np.array([_log_priors(each.level, bool(each.added)) for each in families])  # (families, 2, levels)
        for prior, scatter in enumerate(self._scatters):
            logs[:, prior] += scatter.log_marginals_by(self._owner, len(families))
        logs[:, 0] += ([each.base.occam for each in families] - penalties)[:, None]
        self.scores: Floats = np.logaddexp.reduce(logs.reshape(len(logs), -1), axis=1)
        self._posterior = np.exp(logs - self.scores[:, None, None])

    def means(self) -> Floats:
        """(configurations, states), for each family in turn."""
        parts = zip(self._scatters, self._posterior[self._owner].swapaxes(0, 1), strict=True)
        return normalised(np.sum([levels.sum(1)[:, None] * each.mean(normalised(levels)) for each, levels in parts], 0))


@cache
def _log_priors(level: int, has_added: bool) -> Floats:
    """(2, levels)."""
    if has_added:
        return np.log([ANY_LEVEL / 2, level_prior(level, _ADDED_DOUBT) / 2])
    return np.log([level_prior(0, _UNSHARED) * (1 - _UNSHARED), level_prior(level) * _UNSHARED])


def _prior_rows(family: Family, counted: tuple[Ints, Floats]) -> tuple[Floats, Floats, Floats]:
    """For each configuration: the posterior of its written row, the expert's numbers, and their `ess`."""
    node, configs = family.base.node, counted[0]
    own = configs[:, : len(node.parents)]
    stated = node.distribution.probabilities(own)
    for effect in family.effects:
        stated = normalised(stated * _likelihood(effect, node, dict(zip(family.parents, configs.T, strict=True))))
    return family.base.posterior.probabilities(own), stated, node.distribution.config_ess(own)


def _likelihood(effect: Node, node: Node, columns: Mapping[str, Ints]) -> Floats:
    """(configurations, the node's states): P(the effect's state | each), by a table whose parents are all given."""
    observed = columns[effect.name]
    configs = np.stack([columns.get(parent, observed) for parent in effect.parents], axis=1)
    chances = []
    for state in range(len(node.states)):
        configs[:, effect.parents.index(node.name)] = state
        chances.append(effect.distribution.probabilities(configs)[np.arange(len(configs)), observed])
    return np.stack(chances, axis=1) + 1e-6
