"""A base rate and an odds ratio for each cause: the proportional-odds model (McCullagh, 1980)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.model.tables import ANY, LEAST_ESS, Distribution, Floats, Ints

_TINY = 1e-300
_MOST_LOG_ODDS = 200.0  # of all causes together, so that their square is finite
_RIDGE = 0.1  # information on each log-odds besides the cases', so that causes which always coincide have a variance


def odds_row(ratio: float, states: int) -> Floats:
    """An odds ratio as a row: of two matched cases that differ, the chance that the one with the cause comes first."""
    row = np.zeros(states)
    row[0], row[-1] = ratio / (1 + ratio), 1 / (1 + ratio)
    return row


class _Shifted(NamedTuple):
    """The base row b under odds ratios r. Cuts lie between the states, with one more at each end."""

    ratios: Floats  # (configurations, 1)
    scales: Floats  # (configurations, cuts): r·Σ b before the cut + Σ b after it
    cumulative: Floats  # (configurations, cuts)
    probabilities: Floats

    @classmethod
    def of(cls, base: Floats, ratios: Floats) -> "_Shifted":
        ratios = ratios[:, None]
        before, after = np.r_[0, base.cumsum()], np.r_[base[::-1].cumsum()[::-1], 0]
        scales = ratios * before + after
        return cls(ratios, scales, ratios * before / scales, ratios * base / (scales[:, 1:] * scales[:, :-1]))

    @property
    def scores(self) -> Floats:
        """∂ ln probabilities / ∂ ln r."""
        return 1 - self.cumulative[:, 1:] - self.cumulative[:, :-1]

    @property
    def spreads(self) -> Floats:
        """F·(1 − F) at the inner cuts."""
        return self.cumulative[:, 1:-1] * (1 - self.cumulative[:, 1:-1])


class Logistic(Distribution):
    """Each cause that is present multiplies the odds of "this state or an earlier one", for every state.

    The row whose pattern is all ANY is the base. Each other names one state of one parent, and is an `odds_row`.
    """

    rows_combine, is_linear, default_row = True, False, "base"
    keyword = "logistic"

    @property
    def no_effect(self) -> Floats:
        return odds_row(1.0, self.rows.shape[1])[None]

    @cached_property
    def _base(self) -> int:
        return int((self.patterns == ANY).all(1).argmax())

    @cached_property
    def _log_ratios(self) -> Floats:
        """0 for the base."""
        logs = np.log(np.maximum(self.rows[:, 0], _TINY)) - np.log(np.maximum(self.rows[:, -1], _TINY))
        return np.where(np.arange(len(logs)) == self._base, 0.0, logs)

    @cached_property
    def _shares(self) -> Floats:
        """(rows, 2): the two ends of each `odds_row`, without what smoothing has put between them."""
        ends = np.maximum(self.rows[:, [0, -1]], 1e-100)
        return np.asarray(ends / ends.sum(1, keepdims=True))

    def _shifted(self, present: Floats) -> _Shifted:
        logs = (present @ self._log_ratios).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        return _Shifted.of(self.rows[self._base], np.exp(logs))

    def _present(self, configs: Ints) -> Floats:
        return self.active(configs).astype(float)

    def probabilities(self, configs: Ints) -> Floats:
        return self._shifted(self._present(configs)).probabilities

    def odds_ratio(self, row: int, numbers: Floats) -> float | None:
        return None if row == self._base else float(max(numbers[0], 1e-100) / max(numbers[-1], 1e-100))

    def alone(self, row: int, numbers: Floats) -> Floats:
        ratio = self.odds_ratio(row, numbers)
        return numbers if ratio is None else _Shifted.of(self.rows[self._base], np.array([ratio])).probabilities[0]

    def ignores(self, axis: int) -> bool:
        return not self._log_ratios[self.patterns[:, axis] != ANY].any()

    def jacobian(self, configs: Ints, row: int) -> Floats:
        present = self._present(configs)
        at, states = self._shifted(present), self.rows.shape[1]
        if row != self._base:
            pull = np.zeros(states)
            pull[0], pull[-1] = 1 / max(self.rows[row, 0], _TINY), -1 / max(self.rows[row, -1], _TINY)
            return pull[:, None, None] * (at.probabilities * at.scores * present[:, row, None])
        is_before = np.arange(states)[:, None, None] < np.arange(states + 1)
        by_scale = np.where(is_before, at.ratios, 1) / at.scales  # (states, configurations, cuts)
        own = np.eye(states)[:, None] * (at.ratios / (at.scales[:, 1:] * at.scales[:, :-1]))
        return np.asarray(own + at.probabilities * (1 - by_scale[..., 1:] - by_scale[..., :-1]))

    def config_ess(self, configs: Ints) -> Floats:
        """The rows' variances add up in log-odds. The least certain cut decides."""
        present, base = self._present(configs), self._base
        at, own = self._shifted(present), 1 / (self.ess + 1)
        variances = np.where(np.arange(len(own)) == base, 0.0, own / self._shares.prod(1))
        stretch = at.ratios / at.scales[:, 1:-1] ** 2  # F·(1 − F) over the same of the base
        inverse = (stretch * own[base] + at.spreads * (present @ variances)[:, None]).max(1)
        with np.errstate(divide="ignore"):
            return np.asarray(np.maximum(1 / inverse - 1, LEAST_ESS))

    def row_counts(self, configs: Ints, counts: Floats) -> Floats:
        """A step of Fisher scoring, as counts: each row times a size, plus its score. A fixed point has no score.

        The size is the row's information, times the number of rows that move along with it, and is raised until no
        number falls below half or grows more than fourfold.
        """
        present, base = self._present(configs), self._base
        at, rows = self._shifted(present), np.zeros(self.rows.shape)
        rows[:, [0, -1]], rows[base] = self._shares, self.rows[base]
        weights = counts.sum(1) * present.sum(1)
        sizes = (weights * (at.probabilities * at.scores**2).sum(1)) @ present / self._shares.prod(1)
        sizes[base] = (weights @ (at.ratios / at.scales[:, 1:-1] ** 2)).max()

        scores = np.zeros(rows.shape)
        scores[:, 0] = (counts * at.scores).sum(1) @ present
        scores[:, -1] = -scores[:, 0]
        beside = (np.pad(counts, ((0, 0), (1, 0))) + np.pad(counts, ((0, 0), (0, 1)))) / at.scales
        earlier, later = beside.sum(0).cumsum()[:-1], (beside * at.ratios).sum(0)[::-1].cumsum()[-2::-1]
        scores[base] = counts.sum(0) - rows[base] * (earlier + later - counts.sum())

        steps = np.divide(scores, rows, out=np.zeros(rows.shape), where=rows > 1e-6)
        sizes = np.maximum(sizes, np.maximum(-2 * steps, steps / 3).max(1))
        return np.asarray(np.maximum(rows * sizes[:, None] + scores, 0))

    def equivalent_counts(self, configs: Ints, counts: Floats) -> Floats:
        """Each row's size gives its log-odds the variance that they have in a regression on all the causes."""
        present, base, cuts = self._present(configs), self._base, self.rows.shape[1] - 1
        at, cases, causes = self._shifted(present), counts.sum(1), np.delete(present, base, 1)
        spreads, inverse = at.spreads, cases[:, None] / np.maximum(at.probabilities, _TINY)
        among_cuts = np.diag((spreads**2 * (inverse[:, :-1] + inverse[:, 1:])).sum(0))
        next_to = np.diag((spreads[:, :-1] * spreads[:, 1:] * inverse[:, 1:-1]).sum(0), 1)
        across = (cases[:, None] * spreads * (at.scores[:, :-1] - at.scores[:, 1:])).T @ causes
        among_causes = causes.T * (cases * (at.probabilities * at.scores**2).sum(1)) @ causes
        information = np.block([[among_cuts - next_to - next_to.T, across], [across.T, among_causes]])
        variances = np.linalg.pinv(information + _RIDGE * np.eye(len(information)), 1e-14, True).diagonal()
        precisions = np.maximum(1 / np.maximum(variances, _TINY) - _RIDGE, 0)

        own = _Shifted.of(self.rows[base], np.ones(1)).spreads[0]
        size = min(precisions[:cuts][own > 1e-9] / own[own > 1e-9], default=cases.sum())
        sizes = np.insert(precisions[cuts:] / np.delete(self._shares.prod(1), base), base, size)
        return np.asarray(self.rows * sizes[:, None])
