"""Bucket elimination: from scopes to a greedy order, and from an order to a program."""

import heapq
import math
import random
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from operator import itemgetter

from bnlang.inference.contraction import LETTERS, SMALL, spell_subscripts
from bnlang.inference.errors import TooWideError
from bnlang.inference.program import Program, Step
from bnlang.limits import MAX_INFERENCE_ENTRIES

STEPS_KEPT = 2**14
MOST_OPERANDS = 6
TINY = 256  # entries up to which even a call with many operands costs less than another call

Group = tuple[Callable[[list[int]], tuple[int, ...]], str, int, str]  # picks its operands; subscripts, span, output


def greedy_order(
    scopes: Iterable[str], size: Mapping[str, int], keep: Container[str] = (), *, by_fill: bool = False, seed: int = 0
) -> list[str]:
    """Eliminate next the variable with the smallest clique, or with the lightest fill-in: slower, and often better.

    A seed other than 0 blurs the fill-in, for another try.
    """
    neighbours: dict[str, set[str]] = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(scope)
    states, blur = size.__getitem__, random.Random(seed).uniform

    def score(variable: str) -> tuple[float, int, str]:
        clique = neighbours[variable]
        # A hub is scored again for each of its neighbours, so this must not grow with their number.
        entries = math.prod(map(states, clique)) if len(clique) <= len(LETTERS) else 2 ** len(LETTERS)
        if entries > MAX_INFERENCE_ENTRIES:
            return math.inf, entries, variable
        fill = sum([size[other] * sum(map(states, clique - neighbours[other])) for other in clique]) if by_fill else 0
        return fill * blur(1, 2) if seed else fill, entries, variable

    scores = {variable: score(variable) for variable in neighbours if variable not in keep}
    heap = sorted(scores.values())
    order: list[str] = []
    while scores:
        best = heapq.heappop(heap)
        fill, _, variable = best
        if scores.get(variable) is not best:
            continue
        if fill == math.inf:  # hopeless from here on, and ever slower to score
            return order + sorted(scores, key=scores.__getitem__)
        order.append(variable)
        del scores[variable]
        clique = neighbours.pop(variable)
        clique.remove(variable)
        for other in clique:
            neighbours[other] |= clique
            neighbours[other].remove(variable)
        for other in clique:
            if other in scores:
                scores[other] = score(other)
                heapq.heappush(heap, scores[other])
    return order


class Scheduler:
    """Serves any part of a net in one order. The same buckets turn up in most questions, so their steps are kept."""

    def __init__(self, order: Sequence[str], size: Mapping[str, int], *, is_batched: bool = False) -> None:
        self._tiny = 0 if is_batched else TINY  # many cases share the cost of a call
        self._rank = {variable: rank for rank, variable in enumerate(order)}.__getitem__
        self._states = size.__getitem__
        self._step = lru_cache(STEPS_KEPT)(self._spell_step)
        self._groups = lru_cache(STEPS_KEPT)(self._choose_groups)
        self._first = lru_cache(STEPS_KEPT)(lambda scope: min(scope, key=self._rank) if scope else "")
        self._entries = lru_cache(STEPS_KEPT)(lambda scope: math.prod(map(self._states, set(scope))))

    def schedule(self, leaves: Sequence[str], keep: str, *, fuse: bool = True) -> Program:
        """Sum every variable out but `keep`, the result's axes. With `fuse`, one step may sum out several.

        The buckets form a tree. Those on the way from `keep` to the root wait, and are then taken from the root down,
        so that no step has to carry `keep` along.
        """
        scopes = list(leaves)
        steps: list[Step] = []
        scope_of, step = scopes.__getitem__, self._step

        def combine(slots: list[int], summed: str, output: str | None = None) -> int:
            if len(slots) > 2:
                for group, subscripts, entries, scope in self._groups(summed, output, *map(scope_of, slots)):
                    steps.append((group(slots), subscripts, entries))
                    slots.append(len(scopes))
                    scopes.append(scope)
                return slots[-1]
            subscripts, entries, scope = step(summed, output, *map(scope_of, slots))
            steps.append((tuple(slots), subscripts, entries))
            scopes.append(scope)
            return len(scopes) - 1

        buckets = defaultdict(list)
        for slot, first in enumerate(map(self._first, leaves)):
            buckets[first].append(slot)
        on_way = set(keep)
        waiting: list[tuple[list[int], str]] = []  # factors, and the variables that no earlier ones have
        for variable in sorted(set("".join(leaves)), key=self._rank):
            if not (slots := buckets.get(variable)):
                continue
            if variable in on_way:
                if (new := set("".join(map(scope_of, slots))) - on_way) or not waiting:
                    on_way |= new
                    waiting.append((slots, "".join(sorted(new))))
                else:
                    waiting[-1][0].extend(slots)
                continue
            if fuse and len(slots) == 1 and (slot := slots[0]) >= len(leaves):
                # A lone result: the step that makes it can sum this variable out as well.
                operands = steps[index := slot - len(leaves)][0]
                subscripts, entries, scopes[slot] = step("", scopes[slot][1:], *map(scope_of, operands))
                steps[index] = operands, subscripts, entries
            else:
                slot = combine(slots, variable)
            buckets[scopes[slot][:1]].append(slot)
        above = buckets[""]
        for slots, summed in waiting[:0:-1]:
            above = [combine(slots + above, summed)]
        combine(waiting[0][0] + above if waiting else above, "", keep)
        spans = [*map(itemgetter(2), steps)]
        if sum(spans) > MAX_INFERENCE_ENTRIES < (held := sum(map(self._entries, scopes[len(leaves) :]))):
            raise TooWideError(held)
        return Program(steps, scopes, sum(spans), max(spans))

    def _choose_groups(self, summed: str, output: str | None, *bucket: str) -> list[Group]:
        """The smallest factors are multiplied first, until one call can take the rest. Products extend the bucket."""
        scopes = list(bucket)
        groups: list[Group] = []
        scope_of, entries = scopes.__getitem__, self._entries
        if (span := entries("".join(scopes))) > MAX_INFERENCE_ENTRIES:
            raise TooWideError(span)
        most = MOST_OPERANDS if span <= self._tiny else 3 if span <= SMALL else 2
        sizes = [*map(entries, scopes)]
        rest = sorted(range(len(scopes)), key=sizes.__getitem__)
        while len(rest) > most:
            group: Sequence[int] = rest[: min(MOST_OPERANDS, len(rest) - most + 1)]
            while len(group) > 2 and entries("".join(map(scope_of, group))) > self._tiny:
                group = group[:-1]
            if len(group) == 2 and span > SMALL and scopes[rest[0]] != scopes[rest[1]]:
                group = min(combinations(rest[:3], 2), key=lambda two: entries(scopes[two[0]] + scopes[two[1]]))
            subscripts, size, scope = self._step("", None, *map(scope_of, group))
            groups.append((itemgetter(*group), subscripts, size, scope))
            for member in group:
                rest.remove(member)
            scopes.append(scope)
            sizes.append(size)
            insort(rest, len(scopes) - 1, key=sizes.__getitem__)
        return [*groups, (itemgetter(*rest), *self._step(summed, output, *map(scope_of, rest)))]

    def _spell_step(self, summed: str, output: str | None, *scopes: str) -> tuple[str, int, str]:
        """The subscripts, span and output of a step that sums out `summed`, or else all but `output`."""
        clique = "".join(sorted(set("".join(scopes)), key=self._rank))
        entries = math.prod(map(self._states, clique))
        if entries > MAX_INFERENCE_ENTRIES or len(clique) > len(LETTERS):
            raise TooWideError(max(entries, 2 ** len(clique)))
        if output is None:
            output = clique
            for variable in summed:
                output = output.replace(variable, "")
        letters = str.maketrans(clique, LETTERS[: len(clique)])
        return spell_subscripts(scopes, output).translate(letters), entries, output
