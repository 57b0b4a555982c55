"""How an answer depends on each number, when the rest of the number's row keeps its proportions.

The answer is then a ratio of two linear functions of the number (Coupé and van der Gaag, 2002), so two derivatives
give the whole curve.
"""

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from bnlang.inference import ImpossibleEvidenceError
from bnlang.model import Assertion, Floats, Network, Node, Query
from bnlang.scoring.estimate import NEGLIGIBLE, derivatives, engine_of, probability

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TRIED = 20  # candidates for the smallest change that are checked by inference


@dataclass(frozen=True)
class Influence:
    node: str
    row: int
    state: int
    value: float
    derivative: float
    at_zero: float  # the answer if the number were 0; NaN if the evidence would be impossible
    at_one: float


@dataclass(frozen=True)
class Change:
    node: str
    row: int
    state: int
    old: float
    new: float


class _Curves:
    """When one number moves by d, the answer becomes `answer + slope·d / (1 + bend·d)`."""

    def __init__(self, network: Network, side: Query | float) -> None:
        self._slopes: dict[str, Floats] = {}
        self._bends: dict[str, Floats] = {}
        if not isinstance(side, Query):
            self.answer = side
            return
        self.answer = probability(network, side)
        self._slopes = {node.name: _covaried(node, rows) for node, rows in derivatives(network, side)}
        evidence = replace(side, targets=side.evidence, evidence=())
        if side.evidence and (chance := engine_of(network).gradient(evidence)).probability:
            self._bends = {
                name: _covaried(network[name], rows) / chance.probability for name, rows in chance.rows.items()
            }

    @property
    def nodes(self) -> list[str]:
        return list(self._slopes)

    def at(self, node: Node) -> tuple[Floats, Floats]:
        flat = np.zeros_like(node.distribution.rows)
        return self._slopes.get(node.name, flat), self._bends.get(node.name, flat)


def influences(network: Network, query: Query, top: int) -> list[Influence]:
    """The numbers with the steepest derivatives. A row of two numbers is listed once."""
    curves, found = _Curves(network, query), []
    for name in curves.nodes:
        values, (slope, bend) = network[name].distribution.rows, curves.at(network[name])
        steepness = np.abs(slope[:, :1] if values.shape[1] == 2 else slope)
        for index in np.argsort(-steepness, axis=None, kind="stable")[:top].tolist():
            at = divmod(index, steepness.shape[1])
            if steepness[at] > NEGLIGIBLE:
                at_zero, at_one = [
                    _settled(curves.answer, float(slope[at] * step / scale))
                    if (scale := 1 + bend[at] * step) > NEGLIGIBLE
                    else math.nan
                    for step in (-values[at], 1 - values[at])
                ]
                found.append(Influence(name, at[0], at[1], float(values[at]), float(slope[at]), at_zero, at_one))
    return sorted(found, key=lambda influence: -abs(influence.derivative))[:top]


def holds(left: float, relation: str, right: float) -> bool:
    """Values that differ only by rounding error are equal."""
    return bool(_OPERATORS[relation](0.0 if math.isclose(left, right, rel_tol=1e-10) else left - right, 0.0))


def smallest_change(network: Network, assertion: Assertion) -> Change | None:
    """The least move of one number that makes the assertion hold, rounded to a number that one would write."""
    left, right = _Curves(network, assertion.left), _Curves(network, assertion.right)
    gap, candidates = left.answer - right.answer, []
    for name in dict.fromkeys(left.nodes + right.nodes):
        node, values = network[name], network[name].distribution.rows
        (a, b), (c, d) = left.at(node), right.at(node)
        # The two sides meet where gap + a·x/(1 + b·x) = c·x/(1 + d·x), a quadratic in the step x.
        square, linear = gap * b * d + a * d - c * b, gap * (b + d) + a - c
        with np.errstate(divide="ignore", invalid="ignore"):
            half = -(linear + np.copysign(np.sqrt(linear**2 - 4 * square * gap), linear)) / 2
            steps = np.stack([gap / half, half / square])
            is_valid = (np.abs(values + steps - 0.5) <= 0.5 + NEGLIGIBLE) & (
                np.minimum(b * steps, d * steps) > 1e-9 - 1
            )
        sizes = np.where(is_valid & (np.abs(a) + np.abs(c) > NEGLIGIBLE), np.abs(steps), np.inf)
        for index in np.argsort(sizes, axis=None, kind="stable")[:_TRIED]:
            root, row, state = map(int, np.unravel_index(index, sizes.shape))
            if np.isfinite(sizes[root, row, state]):
                candidates.append((round(sizes[root, row, state], 12), name, row, state, steps[root, row, state]))
    for _, name, row, state, step in sorted(candidates)[:_TRIED]:
        old = float(network[name].distribution.rows[row, state])
        for new in _round_numbers(old, float(step)):
            if _satisfies(network.with_nodes(with_number(network[name], row, state, new)), assertion):
                return Change(name, row, state, old, new)
    return None


def with_number(node: Node, row: int, state: int, value: float) -> Node:
    rows = node.distribution.rows.copy()
    rest = np.where(np.arange(rows.shape[1]) == state, 0.0, rows[row] if rows[row, state] < 1 else 1.0)
    rows[row] = rest * (1 - value) / rest.sum()
    rows[row, state] = value
    return replace(node, distribution=replace(node.distribution, rows=rows))


def _settled(answer: float, move: float) -> float:
    """Their sum, within 0 and 1, and 0 if they cancel but for rounding."""
    return min(answer + move, 1.0) if answer + move > NEGLIGIBLE * answer else 0.0


def _covaried(node: Node, gradient: Floats) -> Floats:
    """The derivatives when the rest of the row gives way in proportion, or evenly if it is all zeros."""
    values = node.distribution.rows
    pulled = values * gradient
    even = (gradient.sum(axis=1, keepdims=True) - gradient) / max(values.shape[1] - 1, 1)
    rest: Floats = np.divide(pulled.sum(axis=1, keepdims=True) - pulled, 1 - values, out=even, where=values < 1)
    return gradient - rest


def _round_numbers(old: float, step: float) -> list[float]:
    """Short numbers beside the point where the two sides meet, the nearest to `old` first."""
    meeting = min(max(old + step, 0.0), 1.0)
    scale = min(size for size in (abs(step), meeting, 1 - meeting, 1.0) if size > NEGLIGIBLE)
    digits = max(3, 1 - math.floor(math.log10(scale)))
    around = (round(round(meeting, digits) + shift * 10**-digits, digits) for shift in (-1, 0, 1))
    return sorted((number for number in around if 0 <= number <= 1), key=lambda number: abs(number - old))


def _satisfies(network: Network, assertion: Assertion) -> bool:
    try:
        left, right = (
            probability(network, side) if isinstance(side, Query) else side
            for side in (assertion.left, assertion.right)
        )
    except ImpossibleEvidenceError:
        return False
    return holds(left, assertion.operator, right)
