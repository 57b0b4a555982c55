"""How often `bnlang links --node` disputes a sound column, and one with a tenth of its readings random.

    python benchmarks/node_tests.py NET

Each run draws new cases and tests a random node, or a group of three. With an `ess`, it first draws the true tables
from the net's Dirichlets.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from bnlang import formats
from bnlang.audit.node_test import node_test
from bnlang.data import open_cases
from bnlang.inference import sample
from bnlang.model import DataSource, Network
from bnlang.sources.cases import CaseSource


def with_tables(network: Network, **changes: dict[str, np.ndarray]) -> Network:
    return network.with_nodes(
        *(
            replace(node, distribution=replace(node.distribution, **{key: new[name] for key, new in changes.items()}))
            for name, node in network.nodes.items()
        )
    )


def pvalue(network: Network, ess: float, cases: int, size: int, noise: float, rng: np.random.Generator) -> float:
    rows = {name: node.distribution.rows for name, node in network.nodes.items()}
    stated = with_tables(network, ess={name: np.full(len(each), ess) for name, each in rows.items()})
    if ess < math.inf:
        rows = {name: np.array([rng.dirichlet(row * ess) for row in each]) for name, each in rows.items()}
    columns = sample(with_tables(network, rows=rows), cases, int(rng.integers(2**31)))
    members = [str(name) for name in rng.choice(list(network.nodes), size, replace=False)]
    for name in members:
        random = rng.integers(len(network[name].states), size=cases)
        columns[name] = np.where(rng.random(cases) < noise, random, columns[name])
    frame = pa.table({name: pa.array(network[name].states).take(codes) for name, codes in columns.items()})
    source = CaseSource("cases", open_cases(DataSource("cases", ""), network, Path(), frame=frame))
    return node_test(stated, source, members).pvalue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", type=Path)
    parser.add_argument("--runs", type=int, default=300)
    arguments = parser.parse_args()
    network, rng = formats.read(arguments.net), np.random.default_rng(0)
    print("| Tested | Cases | `ess` | Sound, p ≤ 0.05 | Sound, p ≤ 0.01 | Noisy, p ≤ 0.05 |\n" + "| --- " * 6 + "|")
    for size, cases, ess in (1, 200, math.inf), (1, 2000, math.inf), (3, 2000, math.inf), (1, 2000, 50):
        sound = np.array([pvalue(network, ess, cases, size, 0, rng) for _ in range(arguments.runs)])
        noisy = np.array([pvalue(network, ess, cases, size, 0.1, rng) for _ in range(arguments.runs // 6)])
        shares = " | ".join(f"{each.mean():.1%}" for each in (sound <= 0.05, sound <= 0.01, noisy <= 0.05))
        print(f"| {'A group' if size > 1 else 'A node'} | {cases:,} | {ess:g} | {shares} |".replace("inf", "none"))


if __name__ == "__main__":
    main()
