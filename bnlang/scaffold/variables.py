"""From what a column holds to the states and cuts of a node."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from bnlang.data.numbers import NumberReader
from bnlang.data.problems import show
from bnlang.data.spelling import fold, trim
from bnlang.data.states import Labels, StateReader
from bnlang.data.survey import Column
from bnlang.model import Floats
from bnlang.wording import listed

MOST_STATES = 50
MOST_GRADES = 10  # a column with more distinct whole numbers is cut
BIN_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very_low", "low", "high", "very_high"),
    5: ("very_low", "low", "medium", "high", "very_high"),
}
# States that are all on one scale are listed in its order.
SCALES = (
    ("yes", "y", "true", "t", "present", "no", "n", "false", "f", "absent"),
    ("none", "zero", "very_low", "low", "medium", "normal", "high", "very_high"),
    ("none", "mild", "moderate", "severe"),
)


def variable_of(column: Column, markers: Sequence[str], decimal: str, bins: int) -> tuple[Labels | None, str]:
    """The node's states and cuts, or None if the column makes no node; and a remark, if one is due."""
    blank = StateReader(Labels(()), (), markers, decimal)
    values, indices = column.sample
    sampled = Counter(dict(zip(values, np.bincount(indices).tolist(), strict=True)))
    counts = Counter({text: n for text, n in (column.counts or sampled).items() if blank.code(text) != blank.missing})
    if not counts:
        return None, "is empty"
    reader = NumberReader(decimal)
    reader.observe(counts)
    numbers = {text: min(found) for text in counts if (found := reader.read(text))}
    is_numeric = sum(counts[text] for text in numbers) >= 0.8 * counts.total()
    if len(counts) == counts.total() > 3 and (not is_numeric or _is_serial(column.name, sorted(numbers.values()))):
        return None, "has another value in every row"
    is_whole = all(number.is_integer() for number in numbers.values())
    if is_numeric and len(set(numbers.values())) > (MOST_GRADES if is_whole else bins):
        cuts = _cuts(np.array(list(numbers.values())), np.array([counts[text] for text in numbers]), bins)
        words = [show(text) for text, _ in counts.most_common() if text not in numbers]
        remark = f"also holds {listed(words)}: map such values to states, or list them under `missing`"
        return Labels(BIN_NAMES[len(cuts) + 1], cuts), remark if words else ""
    spellings: dict[Hashable, str] = {}
    for text, _ in counts.most_common():
        spellings.setdefault(numbers.get(text, fold(text)), " ".join(trim(text).split()))
    if len(spellings) > MOST_STATES or not column.counts:
        return None, f"has more than {MOST_STATES} values"
    if len(spellings) == 1:
        return None, "has only one value"
    scale = next((scale for scale in SCALES if set(scale) >= spellings.keys()), ())
    order = sorted(spellings, key=lambda key: (isinstance(key, str), scale.index(key) if scale else key))
    return Labels(tuple(spellings[key] for key in order)), ""


def _is_serial(name: str, numbers: list[float]) -> bool:
    return fold(name).split("_")[-1] == "id" or all(after - before == 1 for before, after in pairwise(numbers))


def _cuts(numbers: Floats, counts: Floats, bins: int) -> tuple[float, ...]:
    """Round numbers that part the cases about evenly, and leave no state without any."""
    distinct, inverse = np.unique(numbers, return_inverse=True)
    below = np.cumsum(np.bincount(inverse, counts))[:-1] / counts.sum()  # the share below each of distinct[1:]
    gaps = sorted({int(np.abs(below - part / bins).argmin()) for part in range(1, bins)})
    cuts = set()
    for gap in gaps:
        near = np.flatnonzero(np.abs(below - below[gap]) <= 0.03)
        cuts.add(_roundest(float(distinct[near[0]]), float(distinct[near[-1] + 1])))
    return tuple(sorted(cuts))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    middle = low / 2 + high / 2
    first = -math.floor(math.log10(max(abs(low), abs(high))))
    candidates = (round(number, digits) + 0.0 for digits in range(first, first + 17) for number in (middle, high))
    return next((cut for cut in (0.0, *candidates) if low < cut <= high), high)
