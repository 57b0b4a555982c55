"""How an answer depends on each number, when the rest of the number's row keeps its proportions.

The answer is then a ratio of two linear functions of the number (Coupé and van der Gaag, 2002), so two derivatives
give the whole curve. In a table that is not linear in its rows, points of the curve are found by inference.
"""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bnlang.inference import ImpossibleEvidenceError, engine_of
from bnlang.model import Assertion, Floats, Network, Node, Query
from bnlang.model.logistic import odds_row
from bnlang.scoring.estimate import NEGLIGIBLE, derivatives, probability

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BISECTED = 3  # the steepest numbers of a table that is not linear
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
        self.slopes: dict[str, Floats] = {}
        self._bends: dict[str, Floats] = {}
        if not isinstance(side, Query):
            self.answer = side
            return
        self.answer = probability(network, side)
        self.slopes = {node.name: _covaried(node, rows) for node, rows in derivatives(network, side)}
        evidence = replace(side, targets=side.evidence, evidence=())
        if side.evidence and (chance := engine_of(network).gradient(evidence)).probability:
            self._bends = {
                name: _covaried(network[name], rows) / chance.probability for name, rows in chance.rows.items()
            }

    def at(self, node: Node) -> tuple[Floats, Floats]:
        flat = np.zeros_like(node.distribution.rows)
        return self.slopes.get(node.name, flat), self._bends.get(node.name, flat)


def influences(network: Network, query: Query, top: int) -> list[Influence]:
    """The numbers with the steepest derivatives. A row of two numbers is listed once."""
    curves, found = _Curves(network, query), []
    for name in curves.slopes:
        values, (slope, bend) = network[name].distribution.rows, curves.at(network[name])
        if not network[name].distribution.is_linear:
            numbers = sorted(_written(network[name], slope), key=lambda each: -abs(each.derivative))[:top]
            for each in numbers:
                ends = (with_number(network[name], each.row, each.state, end) for end in (0.0, 1.0))
                at_zero, at_one = (_answer(network.with_nodes(node), query) for node in ends)
                found.append(replace(each, at_zero=at_zero, at_one=at_one))
            continue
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


def _written(node: Node, slopes: Floats) -> Iterator[Influence]:
    """The numbers that move the answer, with each odds ratio and its derivative on its own scale."""
    for row, numbers in enumerate(node.distribution.rows):
        ratio = node.distribution.odds_ratio(row, numbers)
        for state in range(len(numbers) if ratio is None and len(numbers) > 2 else 1):
            value, slope = float(numbers[state]), float(slopes[row, state])
            if ratio is not None:
                value, slope = ratio, slope * value * (1 - value) / ratio
            if abs(slope) > NEGLIGIBLE:
                yield Influence(node.name, row, state, value, slope, math.nan, math.nan)


def _answer(network: Network, side: Query | float) -> float:
    try:
        return probability(network, side) if isinstance(side, Query) else side
    except ImpossibleEvidenceError:
        return math.nan


def holds(left: float, relation: str, right: float) -> bool:
    """Values that differ only by rounding error are equal."""
    return bool(_OPERATORS[relation](0.0 if math.isclose(left, right, rel_tol=1e-10) else left - right, 0.0))


def smallest_change(network: Network, assertion: Assertion) -> Change | None:
    """The least move of one number that makes the assertion hold, rounded to a number that one would write."""
    left, right = _Curves(network, assertion.left), _Curves(network, assertion.right)
    gap, candidates = left.answer - right.answer, []
    searched: list[tuple[float, Change]] = []
    for name in left.slopes | right.slopes:
        node, values = network[name], network[name].distribution.rows
        (a, b), (c, d) = left.at(node), right.at(node)
        if not node.distribution.is_linear:
            steepest = sorted(_written(node, a - c), key=lambda each: -abs(each.derivative * each.value))[:_BISECTED]
            searched += filter(None, (_bisected(network, assertion, each, gap) for each in steepest))
            continue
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
    least, change = min(searched, key=lambda each: each[0], default=(math.inf, None))
    for size, name, row, state, step in sorted(candidates)[:_TRIED]:
        if size > least:
            break
        old = float(network[name].distribution.rows[row, state])
        for new in _round_numbers(old, float(step)):
            if _satisfies(network.with_nodes(with_number(network[name], row, state, new)), assertion):
                return Change(name, row, state, old, new)
    return change


def _bisected(network: Network, assertion: Assertion, number: Influence, gap: float) -> tuple[float, Change] | None:
    """The nearest value of three digits that satisfies the assertion, and how far the row then moves."""
    node, row, state = network[number.node], number.row, number.state
    is_ratio = node.distribution.odds_ratio(row, node.distribution.rows[row]) is not None

    def satisfies(value: float) -> bool:
        return _satisfies(network.with_nodes(with_number(node, row, state, value)), assertion)

    near, far = number.value, (1e6 if is_ratio else 1.0) if gap * number.derivative < 0 else 1e-6
    if not satisfies(far):
        return None
    while (middle := float(f"{math.sqrt(max(near, 1e-12) * far):.3g}")) not in (near, far):
        near, far = (near, middle) if satisfies(middle) else (middle, far)
    move = with_number(node, row, state, far).distribution.rows[row, state] - node.distribution.rows[row, state]
    return abs(float(move)), Change(node.name, row, state, number.value, far)


def with_number(node: Node, row: int, state: int, value: float) -> Node:
    """`value` is a probability, or the odds ratio of a row that holds one."""
    rows = node.distribution.rows.copy()
    if node.distribution.odds_ratio(row, rows[row]) is not None:
        rows[row] = odds_row(value, rows.shape[1])
        return node.with_table(rows=rows)
    rest = np.where(np.arange(rows.shape[1]) == state, 0.0, rows[row] if rows[row, state] < 1 else 1.0)
    rows[row] = rest * (1 - value) / rest.sum()
    rows[row, state] = value
    return node.with_table(rows=rows)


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
    return holds(_answer(network, assertion.left), assertion.operator, _answer(network, assertion.right))
