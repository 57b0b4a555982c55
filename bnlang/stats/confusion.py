"""How a column records a hidden truth: the confusion matrix P(recorded | true) that best explains the cases."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from bnlang.model import Floats, Ints
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import bic_penalty, normalised, pooled

Kind = Literal["faithful", "relabelled", "noisy", "unrelated", "confused"]


class Confusion(NamedTuple):
    kind: Kind
    matrix: Floats  # (true, recorded)
    gain: float  # in log-likelihood over a faithful column
    penalty: float
    labels: Ints  # the label that each true state mostly gets
    noise: float = 0.0  # the share of readings that are random
    cut_gain: float = 0.0  # the gain of cutting the column off from the truth, which is the paper's test


def fit_confusion(truth: Floats, recorded: Ints, weights: Floats, worth: float = 0.0) -> Confusion:
    """`truth` is (cases, states): P(true state | the rest of the case). The fit is by EM (Dawid and Skene, 1979).

    Simpler matrices compete by BIC, and are tried only if the free one gains `worth`.
    """
    states, total = truth.shape[1], float(weights.sum())
    same = np.arange(states)
    baseline = float(weights @ np.log(truth[np.arange(len(truth)), recorded]))
    # Sorted by their reading, the cases of each column of the matrix are one product.
    order = np.argsort(recorded, kind="stable")
    ends = np.cumsum(np.bincount(recorded, minlength=states))[:-1]
    by_reading = list(zip(np.split(truth[order], ends), np.split(weights[order], ends), strict=True))

    def expect(matrix: Floats) -> tuple[float, Floats]:
        gain, slopes = -baseline, np.empty((states, states))
        for reading, (own, cases) in enumerate(by_reading):
            likelihood = np.maximum(own @ matrix[:, reading], 1e-300)
            gain += float(cases @ np.log(likelihood))
            slopes[:, reading] = cases / likelihood @ own
        return gain, slopes * matrix

    def fit(update: Callable[[Floats], Floats], start: Floats) -> tuple[float, Floats]:
        def step(tables: Tables) -> tuple[float, Tables]:
            gain, counts = expect(tables[0])
            return gain, [update(counts)]

        gain, (matrix,) = maximise(step, [start], precision=0.2)
        return gain, matrix

    def noisy(labels: Ints) -> Confusion:
        def update(counts: Floats) -> Floats:
            return _mixed(labels, np.clip((1 - counts[same, labels].sum() / total) * states / (states - 1), 0, 1))

        gain, matrix = fit(update, _mixed(labels, 0.2))
        noise, moved = float(matrix.min() * states), int((labels != same).sum())
        cost = float(bic_penalty(noise * total, 1)) + moved * math.log(states)
        return Confusion("relabelled" if moved else "noisy", matrix, gain, cost, labels, noise, cut_gain)

    faithful = Confusion("faithful", np.eye(states), 0.0, 0.0, same)
    gain, free = fit(lambda counts: normalised(counts + 1e-3 * _mixed(same, 0.01)), _mixed(same, 0.5))
    if gain <= max(worth, 0.0):
        return faithful
    cut = np.tile(np.bincount(recorded, weights, states) / total, (states, 1))
    cut_gain = expect(cut)[0]
    misread = expect(free)[1][~np.eye(states, dtype=bool)]
    choices = [
        faithful,
        noisy(same),
        Confusion("unrelated", cut, cut_gain, float(bic_penalty(total, states - 1)), same, 1.0, cut_gain),
        Confusion("confused", free, gain, float((bic_penalty(misread, 1) + 2)[misread > 1].sum()), same, 0.0, cut_gain),
    ]
    labels = _best_labels(pooled(recorded, np.log(truth + 0.01) * weights[:, None], states).T)
    if (labels != same).any():
        choices.append(noisy(labels))
    return max(choices, key=lambda confusion: confusion.gain - confusion.penalty)


def _mixed(labels: Ints, noise: float) -> Floats:
    return np.asarray((1 - noise) * np.eye(len(labels))[labels] + noise / len(labels))


def _best_labels(score: Floats) -> Ints:
    """A permutation that scores well on (true, recorded), by swapping pairs for as long as that clearly helps."""
    labels = np.arange(len(score))
    while True:
        table = score[:, labels]
        gains = table + table.T - table.diagonal() - table.diagonal()[:, None]
        first, second = np.unravel_index(gains.argmax(), gains.shape)
        if gains[first, second] < 5:
            return labels
        labels[[first, second]] = labels[[second, first]]
