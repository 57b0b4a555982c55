"""The observed-data likelihood as a function of one node's numbers, with all others held fixed.

Each case's likelihood is linear in the full table. So one pass of inference is enough to fit and test any row.
"""

from dataclasses import replace

import numpy as np

from bnlang.inference import TooWideError
from bnlang.model import Distribution, Floats, Ints, Network, Node
from bnlang.model.tables import configurations
from bnlang.sources.fitting import from_counts
from bnlang.sources.incomplete.likelihood import FLOOR, Likelihood
from bnlang.sources.patterns import Patterns
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import normalised, pooled, xlogy
from bnlang.stats.thresholds import EXACT_ESS, START_SMOOTHING


class RowLikelihood:
    """Log-likelihoods here are relative to that of `distribution`, under which `posterior` was found."""

    def __init__(self, distribution: Distribution, posterior: Floats, weights: Floats) -> None:
        self.distribution = distribution
        self.weights = weights
        self.configs = configurations(distribution.parent_shape)
        self.theta = np.maximum(distribution.probabilities(self.configs), FLOOR)
        self.posterior = posterior
        self.slopes = posterior / self.theta  # of each case's likelihood, by each entry of the full table

    def row_slopes(self, distribution: Distribution, row: int) -> Floats:
        """(cases, states): the slope of each case's likelihood by each number of a written row."""
        if not distribution.rows_combine:
            return np.asarray(self.slopes[:, distribution.row_of(self.configs) == row].sum(1))
        active = distribution.active(self.configs)[:, row]
        jacobian = distribution.jacobian(self.configs[active], row)
        return np.asarray(self.slopes[:, active].reshape(len(self.weights), -1) @ jacobian.reshape(len(jacobian), -1).T)

    def scores(self) -> tuple[Floats, Floats]:
        """By written row and state: the expected count less what the row predicts, and the variance of that."""
        distribution = self.distribution
        if not distribution.rows_combine and np.array_equal(distribution.patterns, self.configs):
            shares = self.posterior
        else:
            slopes = [self.row_slopes(distribution, row) for row in range(len(distribution.rows))]
            shares = np.stack(slopes, axis=1) * distribution.rows
        residuals = shares - np.einsum("nrk->nr", shares)[..., None] * distribution.rows
        return np.tensordot(self.weights, residuals, 1), np.tensordot(self.weights, residuals**2, 1)

    def effective_sizes(self) -> Floats:
        """How many complete cases would tell as much about each row."""
        rows = self.distribution.rows
        expected = self.distribution.row_counts(self.configs, np.tensordot(self.weights, self.posterior, 1)).sum(1)
        return np.asarray(np.minimum(expected, self.scores()[1].sum(1) / np.maximum((rows * (1 - rows)).sum(1), FLOOR)))

    def ratios(self, distribution: Distribution) -> Floats:
        """Each case's likelihood under other numbers."""
        return np.asarray(np.tensordot(self.slopes, distribution.probabilities(self.configs), 2))

    def fit_row(
        self, distribution: Distribution, row: int, centre: Floats | None = None, ess: float = 0.0
    ) -> tuple[float, Floats]:
        """The best log-likelihood that one row can reach, and that row. `ess` pseudo-counts hold it to `centre`."""
        start = normalised(distribution.rows[row] + 0.02) if centre is None else normalised(centre + FLOOR)
        if not distribution.is_linear:
            return self._fit_by_counts(distribution, row, start, ess)
        slopes = self.row_slopes(distribution, row)
        rest = np.maximum(self.ratios(distribution) - slopes @ distribution.rows[row], 0)
        touched = slopes.any(1)
        constant = float(xlogy(self.weights[~touched], rest[~touched]).sum())
        slopes, rest, weights = slopes[touched], rest[touched], self.weights[touched]
        if ess > EXACT_ESS:
            return constant + float(xlogy(weights, rest + slopes @ start).sum()), start
        pseudo_counts = ess * start
        allowed = start > 2 * FLOOR  # a stated 0 is exact

        def step(tables: Tables) -> tuple[float, Tables]:
            ratios = np.maximum(rest + slopes @ tables[0], 1e-300)
            value = weights @ np.log(ratios) + xlogy(pseudo_counts, tables[0] / start).sum()
            return float(value), [
                normalised((tables[0] * ((weights / ratios) @ slopes) + pseudo_counts) * allowed + FLOOR)
            ]

        value, (fitted,) = maximise(step, [start])
        return constant + value, fitted

    def _fit_by_counts(self, distribution: Distribution, row: int, start: Floats, ess: float) -> tuple[float, Floats]:
        """`fit_row` by the table's own E-step, which makes its probabilities anew in each round."""
        is_free = np.arange(len(distribution.rows))[:, None] == row
        pseudo_counts = start * (ess if ess <= EXACT_ESS else 0)

        def step(tables: Tables) -> tuple[float, Tables]:
            current = replace(distribution, rows=np.where(is_free, tables[0], distribution.rows))
            theta = current.probabilities(self.configs)
            ratios = np.maximum(np.tensordot(self.slopes, theta, 2), 1e-300)
            counts = current.row_counts(self.configs, theta * np.tensordot(self.weights / ratios, self.slopes, 1))[row]
            value = self.weights @ np.log(ratios) + xlogy(pseudo_counts, tables[0] / start).sum()
            return float(value), [normalised(counts + pseudo_counts + FLOOR)]

        if ess > EXACT_ESS:
            return step([start])[0], start
        value, (fitted,) = maximise(step, [start])
        return value, fitted

    def config_sizes(self) -> Floats:
        """The expected number of cases in each configuration."""
        return np.asarray(np.tensordot(self.weights, self.posterior, 1).sum(1))

    def fit_table(self, weights: Floats, group: Ints | None = None) -> tuple[float, Floats]:
        """For the cases with these weights: the best table, in which the configurations of each `group` share a row."""
        slopes, weights, start = self.slopes[weights > 0], weights[weights > 0], self.theta
        if group is not None:
            order = np.argsort(group)
            slopes = np.add.reduceat(slopes[:, order], np.searchsorted(group[order], np.unique(group)), axis=1)
            start = normalised(pooled(group, start, slopes.shape[1]))

        def step(tables: Tables) -> tuple[float, Tables]:
            ratios = np.maximum(np.tensordot(slopes, tables[0], 2), 1e-300)
            counts = tables[0] * np.tensordot(weights / ratios, slopes, 1)
            return float(weights @ np.log(ratios)), [normalised(counts + start / 2)]

        value, (fitted,) = maximise(step, [normalised(start + START_SMOOTHING)], precision=0.3)
        return value, fitted

    def fit_tilt(self, weights: Floats) -> tuple[float, Floats]:
        """For the cases with these weights: the best table that scales each state's odds alike in every row."""
        slopes, weights = self.slopes[weights > 0], weights[weights > 0]

        def step(tables: Tables) -> tuple[float, Tables]:
            tilted = normalised(self.theta * tables[0])
            ratios = np.maximum(np.tensordot(slopes, tilted, 2), 1e-300)
            counts = tilted * np.tensordot(weights / ratios, slopes, 1)
            scaled = tables[0] * (counts.sum(0) + 1e-3) / (counts.sum(1) @ tilted + 1e-3)
            return float(weights @ np.log(ratios)), [normalised(scaled)]

        value, (tilt,) = maximise(step, [normalised(np.ones(self.theta.shape[1]))])
        return value, normalised(self.theta * tilt)

    def residuals(self) -> Floats:
        """(cases, states): the node's state less what its parents predict, both given the case."""
        return np.asarray(np.einsum("nck->nk", self.posterior) - np.einsum("nck->nc", self.posterior) @ self.theta)


def refit(
    network: Network, families: tuple[str, ...], wanted: tuple[str, ...], recorded: frozenset[str], cases: Patterns
) -> dict[str, Node]:
    """The `wanted` nodes of a cluster as EM fits them, each row with its effective size; none if it is too wide."""
    try:
        likelihood = Likelihood(network, families, recorded, cases)
    except TooWideError:
        return {}
    reached = [name for name in wanted if name in likelihood.nodes]
    likelihood.learn({name: (likelihood.rows[name] + START_SMOOTHING) / 2 for name in reached})
    nodes = {}
    for name, posterior in likelihood.posteriors(reached).items():
        sizes = RowLikelihood(likelihood.node(name).distribution, posterior, likelihood.weights).effective_sizes()
        nodes[name] = from_counts(network[name], likelihood.rows[name] * sizes[:, None])
    return nodes
