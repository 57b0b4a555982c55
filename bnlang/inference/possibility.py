"""A few cases drawn from the net. Evidence that one of them shows is possible, with no inference at all."""

from functools import cache

import numpy as np

from bnlang.inference.factors import Evidence, Factors
from bnlang.model import Floats, Ints

CASES, ENTRIES = 2048, 2**20  # at most; the second counts the states of a variable in every case


class PossibleCases:
    """A variable is drawn when it is first asked about. What is drawn changes the work done, never an answer."""

    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._rng = np.random.default_rng(0)
        self._cases = min(CASES, ENTRIES // max(factors.graph.size.values()) + 1)
        self._columns: dict[str, Ints] = {}
        self._showing = cache(self._find_showing)

    def doubtful(self, roots: str, evidence: Evidence) -> str:
        """Those of the roots whose evidence, with that of their ancestors, no case shows.

        Roots with no ancestor in common are independent, so different cases may show them.
        """
        lineage, groups = self._factors.graph.lineage, list[tuple[str, set[str]]]()
        for root in roots:
            members, ancestors = root, lineage(root)
            for group in [group for group in groups if not ancestors.isdisjoint(group[1])]:
                groups.remove(group)
                members, ancestors = members + group[0], ancestors | group[1]
            groups.append((members, ancestors))
        found = []
        for members, ancestors in groups:
            unseen, cases = [*evidence.soft], -1
            for observation in evidence.hard.items():
                if observation[0] in ancestors:
                    if shared := cases & self._showing(*observation):
                        cases = shared
                    else:
                        unseen.append(observation[0])
            if unseen:
                found += [root for root in members if not lineage(root).isdisjoint(unseen)]
        return "".join(sorted(found))

    def _find_showing(self, variable: str, state: int) -> int:
        """A bit for each case."""
        return int.from_bytes(np.packbits(self._column(variable) == state).tobytes())

    def _column(self, wanted: str) -> Ints:
        pending, columns = [wanted], self._columns
        while pending:
            variable = pending.pop()
            parents = self._factors.graph.family[variable][:-1]
            if undrawn := [parent for parent in parents if parent not in columns]:
                pending += [variable, *undrawn]
            elif variable not in columns:
                columns.setdefault(variable, self._draw(self._factors[variable], [*map(columns.__getitem__, parents)]))
        return columns[wanted]

    def _draw(self, table: Floats, parents: list[Ints]) -> Ints:
        sums = table.reshape(-1, table.shape[-1]).cumsum(axis=1).T
        sums = sums.take(np.ravel_multi_index(parents, table.shape[:-1]), axis=1) if parents else sums
        # Below the last sum, so that a state with probability 0 is never drawn.
        drawn: Ints = (sums[:-1] <= self._rng.random(self._cases) * sums[-1]).sum(axis=0, dtype=np.int32)
        return drawn
