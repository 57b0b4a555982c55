"""A few cases drawn from the net. Evidence that one of them shows is possible, with no inference at all."""

import numpy as np

from bnlang.inference.factors import Factors
from bnlang.model import Ints

CASES = 256


class PossibleCases:
    """A variable is drawn when it is first asked about. What is drawn changes the work done, never an answer."""

    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._rng = np.random.default_rng(0)
        self._columns: dict[str, Ints] = {}
        self._showing: dict[tuple[str, int], int] = {}

    def unseen(self, hard: dict[str, int]) -> set[str]:
        """Variables to leave out, so that some case shows all the rest."""
        left_out, cases = set(), -1
        for observation in hard.items():
            if observation not in self._showing:
                matches = self._column(observation[0]) == observation[1]
                self._showing[observation] = int.from_bytes(np.packbits(matches).tobytes())
            if cases & self._showing[observation]:
                cases &= self._showing[observation]
            else:
                left_out.add(observation[0])
        return left_out

    def _column(self, wanted: str) -> Ints:
        pending, columns = [wanted], self._columns
        while pending:
            variable = pending.pop()
            parents = self._factors.graph.family[variable][:-1]
            if undrawn := [parent for parent in parents if parent not in columns]:
                pending += [variable, *undrawn]
            elif variable not in columns:
                rows = self._factors[variable][tuple(map(columns.__getitem__, parents))]
                # The first of racing exponential clocks is a draw from their rates.
                drawn = (rows / self._rng.standard_exponential((CASES, rows.shape[-1]))).argmax(axis=1)
                columns.setdefault(variable, drawn)
        return columns[wanted]
