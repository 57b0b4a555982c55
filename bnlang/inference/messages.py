"""Partial results kept from one question to the next. Most of a net is untouched by what changed between them."""

from collections.abc import Sequence

from bnlang.inference.contraction import contract
from bnlang.inference.factors import Evidence, Factors
from bnlang.inference.planner import Plan
from bnlang.model import Floats

ENTRIES_KEPT = 2**22
OVERHEAD = 40  # of keeping one array, in entries

Store = dict[tuple[object, ...], Floats]


class Messages:
    """A step is known by the identity of its operands, which stay alive for as long as it is kept.

    When the store is full it becomes the old one. What is used again moves back, after its operands, and the rest goes.
    """

    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._stores: tuple[Store, Store] = {}, {}
        self._entries = 0

    def forward(
        self, plan: Plan, evidence: Evidence, extras: Sequence[Floats] = (), *, keep: bool = False
    ) -> list[Floats]:
        """What the plan's program gives going forward. The arrays may be shared, so they must not be changed."""
        factors, hard = self._factors, evidence.hard
        if plan.soft or plan.program.cost > ENTRIES_KEPT:
            return plan.program.forward([*factors.leaves(plan, evidence), *extras], keep=keep)
        if self._entries > ENTRIES_KEPT:
            self._stores, self._entries = ({}, self._stores[0]), 0
        (kept, old), family = self._stores, factors.graph.family
        values: list[Floats] = []
        for variable, scope in zip(plan.tables, plan.scopes, strict=False):
            if scope == family[variable]:
                values.append(factors[variable])
                continue
            key: tuple[object, ...] = (variable, *map(hard.get, family[variable]))
            if (value := kept.get(key)) is None:
                value = self._keep(kept, key, old[key] if key in old else factors.sliced(variable, hard))
            values.append(value)
        for extra in extras:
            values.append(self._keep(kept, (extra.shape, extra.tobytes()), extra))
        names = [*map(id, values)]
        name_of, value_of = names.__getitem__, values.__getitem__
        for slots, subscripts, entries in plan.program.steps:
            if (value := kept.get(key := (subscripts, *map(name_of, slots)))) is None:
                value = old[key] if key in old else contract(subscripts, [*map(value_of, slots)], entries)
                value = self._keep(kept, key, value)
            values.append(value)
            names.append(id(value))
        return values

    def _keep(self, kept: Store, key: tuple[object, ...], value: Floats) -> Floats:
        self._entries += value.size + OVERHEAD
        return kept.setdefault(key, value)  # if another thread was first, its array is the one that stays alive
