"""How well probabilities foretell outcomes.

Each measure is an estimate with its influence on each case, from which one formula gives every standard error: the
linearisation of Binder (1983), which respects weights and clusters. For the AUC that is the method of DeLong, DeLong
and Clarke-Pearson (1988).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.model import Floats, Ints
from bnlang.stats.tails import wilson_interval

LEAST_CHANCE = float(np.finfo(float).eps)  # in a log-loss, as one outcome that is ruled out would make it infinite
BINS = 10
FINE_BINS = 1000  # predictions that take only a few values keep a bin each


class Linearised(NamedTuple):
    value: float
    influence: Floats  # (rows,): the estimate's error is about the weighted mean of these

    def minus(self, other: "Linearised") -> "Linearised":
        """The paired difference of two estimates from the same cases."""
        return Linearised(self.value - other.value, self.influence - other.influence)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of cases, and how they were drawn."""

    counts: Floats  # how many identical cases each row is
    weights: Floats  # how much of the population each row stands for, with all its cases
    clusters: Ints | None = None

    @cached_property
    def shares(self) -> Floats:
        return self.weights / float(self.weights.sum())

    @cached_property
    def units(self) -> float:
        """The number of independent draws."""
        return float(self.counts.sum() if self.clusters is None else self._cluster.max() + 1)

    @cached_property
    def _cluster(self) -> Ints:
        assert self.clusters is not None
        return np.unique(self.clusters, return_inverse=True)[1]

    def mean(self, values: Floats) -> Linearised:
        mean = float(self.shares @ values)
        return Linearised(mean, values - mean)

    def variance(self, estimate: Linearised) -> float:
        """G / (G − 1) times the sum of the squared totals of G clusters. Without clusters, each case is one."""
        pulls = self.shares * estimate.influence
        squares = pulls**2 / self.counts if self.clusters is None else np.bincount(self._cluster, pulls) ** 2
        return float(squares.sum()) * self.units / (self.units - 1) if self.units > 1 else math.inf

    def interval(self, estimate: Linearised, least: float = -math.inf, most: float = math.inf) -> tuple[float, float]:
        """Student's 95% interval."""
        from scipy.special import stdtrit

        half = float(stdtrit(max(self.units - 1, 1), 0.975)) * math.sqrt(self.variance(estimate))
        return max(estimate.value - half, least), min(estimate.value + half, most)

    def share_interval(self, share: Linearised, fallback: float | None = None) -> tuple[float, float]:
        """Wilson's 95% interval at the effective number of cases (Korn and Graubard, 1998).

        A share of 0 or 1 shows no spread, and is taken to rest on `fallback` cases, or on Kish's effective number.
        """
        from scipy.special import ndtri, stdtrit

        spread, variance = share.value * (1 - share.value), self.variance(share)
        size = min(self.units, 1 / float((self.shares**2 / self.counts).sum()), fallback or math.inf)
        if spread > 1e-12 and variance > 1e-24:
            size = spread / variance * float(ndtri(0.975) / stdtrit(max(self.units - 1, 1), 0.975)) ** 2
        low, high = wilson_interval(np.array(share.value).clip(0, 1), np.array(size))
        return float(low), float(high)

    def take(self, rows: Ints) -> "Sample":
        return Sample(self.counts[rows], self.weights[rows], None if self.clusters is None else self.clusters[rows])


class Curve(NamedTuple):
    """The calibration of one state. The arrays have an entry for each bin of predictions."""

    said: Floats
    happened: Floats
    low: Floats
    high: Floats
    cases: Floats


@dataclass(frozen=True, eq=False)
class Forecasts:
    chances: Floats  # (rows, states)
    outcomes: Ints  # (rows,)
    sample: Sample

    @classmethod
    def joined(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        """Such as the batches of a file, or the folds of a cross-validation. A cluster has one number in them all."""
        clusters = [part.sample.clusters for part in parts if part.sample.clusters is not None]
        sample = Sample(
            np.concatenate([part.sample.counts for part in parts]),
            np.concatenate([part.sample.weights for part in parts]),
            np.concatenate(clusters) if clusters else None,
        )
        chances, outcomes = [part.chances for part in parts], [part.outcomes for part in parts]
        return cls(np.concatenate(chances), np.concatenate(outcomes), sample)

    @cached_property
    def chance_of_outcome(self) -> Floats:
        return self.chances[np.arange(len(self.outcomes)), self.outcomes]

    def base_rate(self) -> "Forecasts":
        """The forecasts that give every case the outcomes' own frequencies."""
        rates = np.bincount(self.outcomes, self.sample.shares, self.chances.shape[1])
        return Forecasts(np.broadcast_to(rates, self.chances.shape), self.outcomes, self.sample)

    def log_loss(self) -> Linearised:
        """The mean of −ln P(the outcome)."""
        return self.sample.mean(0.0 - np.log(self.chance_of_outcome.clip(LEAST_CHANCE, 1)))

    def brier(self) -> Linearised:
        """The mean of Σ (chance − outcome)² over the states; with two states, for one of them (Brier, 1950)."""
        squares = np.einsum("ij,ij->i", self.chances, self.chances) - 2 * self.chance_of_outcome + 1
        return self.sample.mean(squares.clip(min=0) / (2 if self.chances.shape[1] == 2 else 1))

    def accuracy(self) -> Linearised:
        return self.sample.mean((likeliest(self.chances) == self.outcomes).astype(float))

    def auc(self) -> Linearised | None:
        """The mean, over the states that occur, of the area under the ROC curve of each against the rest."""
        states = np.flatnonzero(np.bincount(self.outcomes))
        if len(states) < 2:
            return None
        areas = [self._area(state) for state in states[: 1 if self.chances.shape[1] == 2 else None].tolist()]
        return Linearised(float(np.mean([a.value for a in areas])), np.mean([a.influence for a in areas], axis=0))

    def _area(self, state: int) -> Linearised:
        """The chance that a case with the state is ranked above one without. A tie counts half."""
        ranks = np.unique(_rounded(self.chances[:, state]), return_inverse=True)[1]
        is_case = self.outcomes == state
        cases, controls = (np.bincount(ranks, self.sample.shares * side) for side in (is_case, ~is_case))
        beaten = (controls.cumsum() - controls / 2) / controls.sum()
        beating = 1 - (cases.cumsum() - cases / 2) / cases.sum()
        area = float(cases @ beaten / cases.sum())
        influence = np.where(is_case, (beaten[ranks] - area) / cases.sum(), (beating[ranks] - area) / controls.sum())
        return Linearised(area, influence)

    def confusion(self) -> Floats:
        """(outcomes, likeliest states): weighted cases, scaled to add up to the number of cases."""
        states, sample = self.chances.shape[1], self.sample
        cells = self.outcomes.astype(np.intp) * states + likeliest(self.chances)
        totals = np.bincount(cells, sample.weights, states**2) * (sample.counts.sum() / sample.weights.sum())
        return np.asarray(totals, float).reshape(states, states)

    def calibration(self, state: int, fewest: int = 1) -> Curve:
        """By tenths of the predicted chance, or by its values if it takes no more than ten."""
        bins = np.minimum(self.chances[:, state] * FINE_BINS + 1e-9, FINE_BINS - 1).astype(np.intp)
        if np.count_nonzero(np.bincount(bins)) > BINS:
            bins //= FINE_BINS // BINS
        points = []
        for chosen in np.flatnonzero(np.bincount(bins, self.sample.counts) >= fewest):
            part = self.sample.take(rows := np.flatnonzero(bins == chosen))
            said, happened = part.mean(self.chances[rows, state]), part.mean((self.outcomes[rows] == state) * 1.0)
            points.append((said.value, happened.value, *part.share_interval(happened), part.counts.sum()))
        return Curve(*np.array(points).reshape(-1, len(Curve._fields)).T)


def likeliest(chances: Floats) -> Ints:
    """For each row. Of states that are equally likely, the first."""
    return np.asarray(_rounded(chances).argmax(axis=1))


def _rounded(chances: Floats) -> Floats:
    """To 40 bits, so that answers that differ only by the order of their sums are ties."""
    fractions, exponents = np.frexp(chances)
    return np.asarray(np.ldexp(np.rint(fractions * 2**40), exponents - 40))
