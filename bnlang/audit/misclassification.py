"""A misclassification model: some columns are imperfect records of their nodes, whose true states are hidden."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from bnlang.model import Floats, Ints, Node
from bnlang.model.tables import configurations
from bnlang.sources.patterns import Patterns
from bnlang.stats.confusion import Confusion, fit_confusion
from bnlang.stats.roughness import Scatter, firmness, level_prior
from bnlang.stats.rows import distinct, normalised, xlogy
from bnlang.stats.thresholds import DECISIVE, LOG_FLOOR

_ROUNDS = 8
FAR_OFF = 10.0  # the `excess` of a table that only a gross error gives, by choice


def marginal(node: Node, configs: Ints, counts: Floats, level: int, tolerance: float) -> float:
    """ln P(the counts), where each configuration lies around the expert's numbers."""
    ess = firmness(node.distribution.config_ess(configs), tolerance)
    return Scatter(counts, node.distribution.probabilities(configs), ess).posterior(level_prior(level))[1]


def _with_swap(fitted: Confusion) -> Iterator[Confusion]:
    """The matrix, and then its swapped labels alone: a link that is missing nearby looks like noise on top of them."""
    yield fitted
    labels = fitted.matrix.argmax(1)
    if sorted(labels) == list(range(len(labels))) != list(labels):
        yield fitted._replace(kind="relabelled", matrix=np.eye(len(labels))[labels], labels=labels, noise=0.0)


@dataclass(frozen=True)
class _Factor:
    """A table that holds a member's true state."""

    theta: Floats
    ess: Floats
    cells: Ints  # (cases, hidden configurations) into the flat table

    def logs(self, rows: Floats) -> Floats:
        return np.asarray(np.log(rows.ravel() + LOG_FLOOR)[self.cells])

    def counts(self, weights: Floats) -> Floats:
        counts = np.bincount(self.cells.ravel(), weights.ravel(), self.theta.size)
        return counts.reshape(self.theta.shape).astype(float)

    def posterior(self, counts: Floats, level: int) -> tuple[Floats, float]:
        """The rows after these cases, and the Occam factor."""
        scatter = Scatter(counts, self.theta, self.ess)
        rows, score = scatter.posterior(level_prior(level))
        return rows, score - float(xlogy(counts, rows).sum())


class MisclassificationModel:
    """`families` are those that hold a member and can be counted. `level` is the roughness of their numbers."""

    def __init__(
        self, members: Sequence[Node], families: Sequence[Node], level: int, tolerance: float, cases: Patterns
    ) -> None:
        self.members, self.weights, self.level, self.tolerance = members, cases.weights, level, tolerance
        self.hidden = configurations(tuple(len(member.states) for member in members))
        self.recorded = [cases.column(member.name) for member in members]
        self.factors = [self._factor(node, cases) for node in families]
        for axis, member in enumerate(members):
            if all(
                node.name != member.name for node in families
            ):  # without its parents, its frequency is left free, and counts for neither side
                states, cells = len(member.states), np.tile(self.hidden[:, axis], (len(cases), 1))
                self.factors.append(_Factor(np.full((1, states), 1 / states), np.full(1, float(states)), cells))
        self._support = np.sum([factor.logs(factor.theta) for factor in self.factors], axis=0)

    def _factor(self, node: Node, cases: Patterns) -> _Factor:
        seen, index = distinct(np.stack([cases.column(name) for name in node.family], axis=1))
        codes = np.repeat(seen[:, None].astype(np.intp), len(self.hidden), axis=1)
        for axis, member in enumerate(self.members):
            if member.name in node.family:
                codes[:, :, node.family.index(member.name)] = self.hidden[:, axis]
        configs, row = distinct(codes.reshape(-1, len(node.family))[:, :-1])
        cells = row.reshape(codes.shape[:2]) * len(node.states) + codes[:, :, -1]
        table = node.distribution
        return _Factor(table.probabilities(configs), firmness(table.config_ess(configs), self.tolerance), cells[index])

    def _readings(self, axis: int, matrix: Floats) -> Floats:
        """ln P(what each case records of a member | each hidden configuration)."""
        with np.errstate(divide="ignore"):
            logs = np.log(matrix.T)
        return np.asarray(logs[:, self.hidden[:, axis]][self.recorded[axis]])

    def explain(self, worth: float) -> tuple[float, list[Confusion]]:
        """The members' confusion matrices and penalised gain. If that cannot reach `worth`, they may stay faithful."""
        confusions = self._confusions(worth)
        return self._gain(confusions), confusions

    def mend(self) -> tuple[float, list[Confusion]]:
        """The same, if the matrices make more tables fit than there are members, and spoil none. Else no matrices."""
        fitted = self._confusions(0)
        before = self._excess([np.eye(len(each.matrix)) for each in fitted])
        for confusions in product(*map(_with_swap, fitted)) if all(each.kind != "faithful" for each in fitted) else ():
            after = self._excess([each.matrix for each in confusions])
            if ((before > FAR_OFF) & (after < DECISIVE)).sum() > len(fitted) and (after < before + DECISIVE).all():
                return self._gain(confusions), list(confusions)
        return -math.inf, []

    def _confusions(self, worth: float) -> list[Confusion]:
        matrices = [normalised(np.eye(len(member.states)) + 0.1) for member in self.members]
        confusions: list[Confusion] = []
        is_alone = len(matrices) == 1
        for _ in range(1 if is_alone else 4):
            confusions = []
            for axis, member in enumerate(self.members):
                logs = self._support + sum(self._readings(i, matrix) for i, matrix in enumerate(matrices) if i != axis)
                states = len(member.states)
                truth = np.exp(logs - logs.max(1, keepdims=True)) @ np.eye(states)[self.hidden[:, axis]]
                truth = normalised(truth) + 1e-300
                confusion = fit_confusion(truth, self.recorded[axis], self.weights, worth if is_alone else 0)
                confusions.append(confusion)
                matrices[axis] = confusion.matrix
        return confusions

    def _gain(self, confusions: Sequence[Confusion]) -> float:
        if all(confusion.kind == "faithful" for confusion in confusions):
            return -math.inf
        matrices = [confusion.matrix for confusion in confusions]
        gain = self._fit(matrices) - self._fit([np.eye(len(matrix)) for matrix in matrices])
        return gain - sum(confusion.penalty for confusion in confusions)

    def _excess(self, matrices: Sequence[Floats]) -> Floats:
        """How far off each stated table is, if the members are read through these matrices."""
        logs = self._support + sum(self._readings(axis, matrix) for axis, matrix in enumerate(matrices))
        weights = normalised(np.exp(logs - logs.max(1, keepdims=True))) * self.weights[:, None]
        return np.array([Scatter(f.counts(weights), f.theta, f.ess).excess(self.level) for f in self.factors])

    def _fit(self, matrices: list[Floats]) -> float:
        """ln P(the cases) under these confusion matrices, with the tables' priors of the family score.

        It is Cheeseman and Stutz's (1996) approximation: the likelihood at the posterior mean, and an Occam factor.
        """
        readings = sum(self._readings(axis, matrix) for axis, matrix in enumerate(matrices))
        tables, occam, best = [factor.theta for factor in self.factors], -math.inf, -math.inf
        for _ in range(_ROUNDS):
            logs = np.asarray(readings + sum(f.logs(rows) for f, rows in zip(self.factors, tables, strict=True)))
            peak = logs.max(1, keepdims=True)
            joint = np.exp(logs - peak)
            total = joint.sum(1, keepdims=True)
            before, best = best, max(best, float(self.weights @ (peak + np.log(total))[:, 0]) + occam)
            if best < before + 0.5 and occam > -math.inf:
                break
            weights = joint * (self.weights[:, None] / total)
            fits = [factor.posterior(factor.counts(weights), self.level) for factor in self.factors]
            tables, occam = [rows for rows, _ in fits], sum(each for _, each in fits)
        return best
