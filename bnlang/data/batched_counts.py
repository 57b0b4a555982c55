"""Small families are counted together: one pass fills their joint table, and each is a margin of it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_MOST_CELLS = 255  # so that a cell's number is one byte
_CASES_PER_CELL = 64  # with fewer, the joint table costs more than the passes that it saves
_MOST_TRIED = 4  # of the latest groups, and of those that share each node


class FamilyGroup(NamedTuple):
    members: list[int]  # indices of the families
    nodes: dict[str, int]  # the axes of the joint table, with their lengths


def group_families(families: Sequence[Sequence[str]], spans: Mapping[str, int], cases: int) -> list[FamilyGroup]:
    """Each family joins the group that it enlarges least, the largest family first."""

    def cells(nodes: Iterable[str]) -> int:
        return math.prod(spans[node] for node in nodes)

    most = min(_MOST_CELLS, cases // _CASES_PER_CELL)
    found: list[FamilyGroup] = []
    sizes: list[float] = []
    holding: dict[str, list[int]] = {}
    for index in sorted(range(len(families)), key=lambda index: -cells(families[index])):
        family = families[index]
        tried = {*range(len(found))[-_MOST_TRIED:], *(at for n in family for at in holding.get(n, [])[-_MOST_TRIED:])}
        growths = ((cells(node for node in family if node not in found[at].nodes), at) for at in tried)
        _, at = min((pair for pair in growths if pair[0] * sizes[pair[1]] <= most), default=(0, len(found)))
        if at == len(found):
            found.append(FamilyGroup([], {}))
            sizes.append(0)
        members, nodes = found[at]
        members.append(index)
        for node in family:
            if node not in nodes:
                nodes[node] = spans[node]
                holding.setdefault(node, []).append(at)
        sizes[at] = cells(nodes)
    return found
