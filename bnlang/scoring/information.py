"""What to observe next: the mutual information of a target and each other node, given the evidence so far."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bnlang.inference.engine import Engine, Observations
from bnlang.model import Floats
from bnlang.stats.rows import xlogy

NEGLIGIBLE = 1e-12  # bits


@dataclass(frozen=True)
class Observation:
    node: str
    bits: float  # by which it is expected to lower the target's entropy
    share: float  # of that entropy
    cost: float | None = None

    @property
    def bits_per_cost(self) -> float | None:
        return self.bits / self.cost if self.cost else None


def rank_observations(
    engine: Engine, target: str, evidence: Observations, costs: Mapping[str, float] | None = None
) -> list[Observation]:
    """The most telling first. With `costs`, only the nodes that have one, by their bits for each unit of it."""
    doubt = _entropy(engine.posterior([target], evidence))
    found = []
    for node in costs or engine.network.nodes:
        if node != target and not isinstance(evidence.get(node), int):
            joint = engine.posterior([target, node], evidence)
            bits = doubt + _entropy(joint.sum(axis=0)) - _entropy(joint)
            bits = bits if bits > NEGLIGIBLE else 0.0
            found.append(Observation(node, bits, bits and min(bits / doubt, 1.0), costs[node] if costs else None))
    return sorted(found, key=lambda each: -round(each.bits, 12) / (each.cost or 1.0))


def _entropy(chances: Floats) -> float:
    return -float(np.sum(xlogy(chances, chances))) / math.log(2)
