"""A misclassification model: some columns are imperfect records of their nodes, whose true states are hidden."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnlang.model import Floats, Ints, Node
from bnlang.model.tables import configurations
from bnlang.sources.patterns import Patterns
from bnlang.stats.confusion import Confusion, fit_confusion
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import distinct, normalised, posterior_mean, prior_divergence

_FLOOR = 1e-9
_LOOSE = 1.0  # the ess of rows that are not the expert's


@dataclass(frozen=True)
class _Factor:
    """A table that holds a member's true state."""

    theta: Floats
    ess: Floats
    cells: Ints  # (cases, hidden configurations) into the flat table; one past its end where it does not apply

    def logs(self, rows: Floats) -> Floats:
        return np.append(np.log(rows.ravel() + _FLOOR), 0.0)[self.cells]

    def counts(self, weights: Floats) -> Floats:
        counts = np.bincount(self.cells.ravel(), weights.ravel(), self.theta.size + 1)
        return counts[:-1].reshape(self.theta.shape).astype(float)


class MisclassificationModel:
    """`families` are those that hold a member and can be counted, and `loose` those whose numbers are not the expert's.

    A case takes part through the families that it records in full.
    """

    def __init__(
        self, members: Sequence[Node], families: Sequence[Node], loose: frozenset[str], cases: Patterns
    ) -> None:
        self.members, self.weights = members, cases.weights / cases.share
        self.hidden = configurations(tuple(len(member.states) for member in members))
        self.recorded = [cases.column(member.name) for member in members]
        self.factors: list[_Factor] = []
        own = {}
        for node in families:
            own[node.name] = self._factor(node, cases, node.name in loose)
            self.factors.append(own[node.name][0])
        for axis, member in enumerate(members):
            states = len(member.states)
            bare, usual = self.recorded[axis] < states, np.ones(states)
            if member.name in own:
                factor, complete = own[member.name]
                bare &= ~complete
                usual += self.weights[complete] @ factor.theta[factor.cells[complete, 0] // states]
            # Without its parents, a member's own frequency is left free, so that it counts for neither side.
            if bare.any():
                cells = np.where(bare[:, None], self.hidden[:, axis], states)
                self.factors.append(_Factor(normalised(usual)[None], np.full(1, _LOOSE), cells))

    def _factor(self, node: Node, cases: Patterns, is_loose: bool) -> tuple[_Factor, NDArray[np.bool_]]:
        sizes = (*node.distribution.parent_shape, len(node.states))
        seen, index = distinct(np.stack([cases.column(name) for name in node.family], axis=1))
        complete = np.asarray((seen < sizes).all(1))
        codes = np.repeat(seen[complete, None].astype(np.intp), len(self.hidden), axis=1)
        for axis, member in enumerate(self.members):
            if member.name in node.family:
                codes[:, :, node.family.index(member.name)] = self.hidden[:, axis]
        configs, row = distinct(codes.reshape(-1, len(sizes))[:, :-1])
        cells = np.full((len(seen), len(self.hidden)), len(configs) * sizes[-1])
        cells[complete] = row.reshape(codes.shape[:2]) * sizes[-1] + codes[:, :, -1]
        ess = np.full(len(configs), _LOOSE) if is_loose else node.distribution.config_ess(configs)
        return _Factor(node.distribution.probabilities(configs), ess, cells[index]), complete[index]

    def _readings(self, axis: int, matrix: Floats) -> Floats:
        """ln P(what each case records of a member | each hidden configuration)."""
        with np.errstate(divide="ignore"):
            logs = np.log(np.vstack([matrix.T, np.full(len(matrix), 1 / len(matrix))]))
        return np.asarray(logs[:, self.hidden[:, axis]][self.recorded[axis]])

    def explain(self, worth: float) -> tuple[float, list[Confusion]]:
        """The members' confusion matrices and penalised gain. If that cannot reach `worth`, they may stay faithful."""
        support = np.sum([factor.logs(factor.theta) for factor in self.factors], axis=0)
        matrices = [normalised(np.eye(len(member.states)) + 0.1) for member in self.members]
        confusions: list[Confusion] = []
        is_alone = len(matrices) == 1
        for _ in range(1 if is_alone else 4):
            confusions = []
            for axis, member in enumerate(self.members):
                logs = support + sum(self._readings(i, matrix) for i, matrix in enumerate(matrices) if i != axis)
                states = len(member.states)
                truth = np.exp(logs - logs.max(1, keepdims=True)) @ np.eye(states)[self.hidden[:, axis]]
                seen = self.recorded[axis] < states
                truth = normalised(truth[seen]) + 1e-300
                confusion = fit_confusion(
                    truth, self.recorded[axis][seen], self.weights[seen], worth if is_alone else 0
                )
                confusions.append(confusion)
                matrices[axis] = confusion.matrix
        if all(confusion.kind == "faithful" for confusion in confusions):
            return -math.inf, confusions
        gain = self._fit(matrices) - self._fit([np.eye(len(matrix)) for matrix in matrices])
        return gain - sum(confusion.penalty for confusion in confusions), confusions

    def _fit(self, matrices: list[Floats]) -> float:
        """The log-likelihood under these confusion matrices, with each table moving as far as its `ess` lets it."""
        readings = sum(self._readings(axis, matrix) for axis, matrix in enumerate(matrices))

        def step(tables: Tables) -> tuple[float, Tables]:
            pairs = list(zip(self.factors, tables, strict=True))
            logs = np.asarray(readings + sum(factor.logs(rows) for factor, rows in pairs))
            peak = logs.max(1, keepdims=True)
            joint = np.exp(logs - peak)
            total = joint.sum(1, keepdims=True)
            value = self.weights @ (peak + np.log(total))[:, 0]
            value -= sum(prior_divergence(factor.theta, rows, factor.ess).sum() for factor, rows in pairs)
            weights = joint * (self.weights[:, None] / total)
            return float(value), [
                posterior_mean(factor.counts(weights), factor.theta, factor.ess) for factor in self.factors
            ]

        return maximise(step, [factor.theta for factor in self.factors], rounds=4, precision=1.0)[0]
