"""Which rows and links a disputed answer comes from (Greiner, Cheng and Darken, §3, comment 6)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from bnlang.model import Link, Network, Query
from bnlang.scoring.estimate import derivatives
from bnlang.scoring.fitted import FittedSource

NOTABLE = 0.1  # of the gap
EXPLAINED = 1 / 3  # the least of it that the tables must carry to be blamed at all
MOST_ROWS = 5

Part = TypeVar("Part")


class Share(NamedTuple):
    node: str
    row: int
    gap: float  # what the source's numbers in this row would add to the answer, to first order


@dataclass(frozen=True)
class Blame:
    rows: tuple[Share, ...]  # the largest first
    nodes: tuple[str, ...]  # whose tables carry a notable part of the gap, the largest first
    links: tuple[Link, ...]  # the most suspect first
    cleared: tuple[Link, ...]  # agreeing queries depend on them too, and they carry little of the gap


def dependencies(network: Network, weights: Mapping[Query, float]) -> Counter[str]:
    """For each table, the weight of the queries that it can affect."""
    found: Counter[str] = Counter()
    for query, weight in weights.items():
        found.update({node.name: weight for node, _ in derivatives(network, query)})
    return found


def blame(
    network: Network, query: Query, source: FittedSource, gap: float, disputed: Counter[str], agreed: Counter[str]
) -> Blame:
    """`gap` is the source's answer less the net's. `disputed` and `agreed` are the queries' `dependencies`."""
    parts, shares = {}, []
    for node, slopes in derivatives(network, query):
        moves = np.nan_to_num(slopes * (source.rows(network, node.name) - node.distribution.rows)).sum(axis=1)
        parts[node.name] = moves.sum() / gap
        shares += [Share(node.name, row, float(moves[row])) for row in np.argsort(-moves / gap)[:MOST_ROWS].tolist()]
    nodes = _notable(parts) if sum(parts.values()) >= EXPLAINED else []
    rows = _notable({share: share.gap / gap for share in shares if share.node in nodes})
    # A gap that no table explains lies in the structure, and then only the other queries can narrow it down.
    suspects = nodes or [name for name in parts if disputed[name] > agreed[name]]
    suspects = sorted(suspects, key=lambda name: agreed[name] - disputed[name])
    cleared = [name for name in parts if agreed[name] and name not in suspects]
    return Blame(tuple(rows[:MOST_ROWS]), tuple(nodes), _links_into(network, suspects), _links_into(network, cleared))


def _notable(parts: Mapping[Part, float]) -> list[Part]:
    """The largest first. If the gap is spread thin, those near the largest."""
    least = min(NOTABLE, max(parts.values(), default=0.0) / 2)
    return sorted((key for key, part in parts.items() if part > max(least, 0.0)), key=lambda key: -parts[key])


def _links_into(network: Network, nodes: list[str]) -> tuple[Link, ...]:
    return tuple(Link(parent, name) for name in nodes for parent in network[name].parents)
