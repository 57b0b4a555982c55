"""The column that counts identical cases."""

import numpy as np

from bnlang.data.numbers import NumberReader
from bnlang.data.problems import show
from bnlang.data.table import Cells
from bnlang.errors import BnlangError
from bnlang.limits import MAX_CASES
from bnlang.model import Ints


class WeightReader:
    """Reads the column once from top to bottom, and keeps its sum within the limit."""

    def __init__(self, column: str, decimal: str) -> None:
        self._column = column
        self._numbers = NumberReader(decimal)
        self._total = 0
        self._may_group = bool(decimal)  # else 1.250 is a count only beside plain ones

    def read(self, cells: Cells, lines: Ints | None) -> Ints:
        self._numbers.observe(cells.values)
        self._may_group = self._may_group or any(map(str.isdecimal, cells.values))
        counts = np.bincount(cells.indices, minlength=len(cells.values)).tolist()
        weights = [self._weight(text) if count else 0 for text, count in zip(cells.values, counts, strict=True)]
        if min(weights) < 0:
            row = np.array([weight < 0 for weight in weights])[cells.indices].argmax()
            text = cells.values[cells.indices[row]]
            fault = self._fault(text)
            advice = "; if it says how much of a population a case stands for, declare it as `survey-weight`"
            raise BnlangError(
                f"the weight in column {show(self._column)} is {fault}: a weight is a count of cases, "
                f"so it must be a whole number, 0 or more{advice * fault.startswith('fractional')}",
                line=None if lines is None else int(lines[row]),
            )
        self._total += sum(weight * count for weight, count in zip(weights, counts, strict=True))
        if self._total > MAX_CASES:
            raise BnlangError(f"the weights in column {show(self._column)} add up to more than the limit of 2^53 cases")
        return np.array(weights, np.int64)[cells.indices]

    def _weight(self, text: str) -> int:
        """Negative if the text is not a count."""
        if text.isdecimal() and len(text) < 20:
            return int(text)
        numbers = self._numbers.read(text)
        whole = [int(number) for number in numbers if number.is_integer()]
        return whole[0] if len(whole) == 1 and (len(numbers) == 1 or self._may_group) else -1

    def _fault(self, text: str) -> str:
        numbers = self._numbers.read(text)
        if len(numbers) == 1:
            return f"{'negative' if min(numbers) < 0 else 'fractional'} ({show(text)})"
        if numbers:
            return f"ambiguous ({show(text)} could be {' or '.join(f'{number:g}' for number in sorted(numbers))})"
        return f"not a number ({show(text)})" if text.strip() else "empty"
