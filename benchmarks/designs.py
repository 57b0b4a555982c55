"""Intervals, tests and the audit on cases that are not a plain sample. The net is sound throughout.

    python -m benchmarks.designs NETS/child.bif.gz NETS/insurance.bif.gz

The first table holds the 95% intervals against the true numbers. The second counts the warnings of `check`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.intervals import random_queries
from bnlang import formats
from bnlang.analysis import Workspace
from bnlang.analysis.sources import open_sources
from bnlang.inference import Engine
from bnlang.model import DataSource
from bnlang.scoring.answers import answer

DAYS = 500


def draw(network, cluster, rng, sharing=0.0):
    """Each node of a case takes its cluster's random number with the chance `sharing`, which changes no table."""
    columns = {}
    for name in network.order:
        node = network[name]
        chance = np.where(
            rng.random(len(cluster)) < sharing, rng.random(cluster.max() + 1)[cluster], rng.random(len(cluster))
        )
        rows = node.distribution.dense[tuple(columns[parent] for parent in node.parents)]
        columns[name] = (chance[:, None] >= np.atleast_2d(rows).cumsum(1)[:, :-1]).sum(1)
    return columns


def take(columns, rows):
    return {name: codes[rows] for name, codes in columns.items()}


def open_effect(network, rng):
    """A node with parents, and a state of it that has a share between 0.1 and 0.4."""
    for name in rng.permutation([name for name, node in network.nodes.items() if node.parents]).tolist():
        shares = Engine(network).posterior([name], {})
        if len(states := np.flatnonzero((shares > 0.1) & (shares < 0.4))):
            return name, int(states[0])
    raise SystemExit("no node is uncertain enough")


def plain(network, cases, rng):
    days = np.datetime64("2025-01-01") + rng.integers(DAYS, size=cases)
    extra = {"id": rng.permutation(cases), "site": rng.integers(40, size=cases), "date": days}
    return draw(network, np.arange(cases), rng), extra, {}


def visits(network, cases, rng):
    patient = rng.permutation(cases) // 5
    return draw(network, patient, rng, 0.9), {"patient": patient}, {"cluster": "patient"}


def sites(network, cases, rng):
    site = rng.choice(60, cases, p=rng.dirichlet(np.full(60, 5)))
    return draw(network, site, rng, 0.3), {"site": site}, {"cluster": "site"}


def chosen(network, cases, rng, size=1):
    """One state of one node is four times as likely to be kept."""
    (name, state), cluster = open_effect(network, rng), np.arange(4 * cases) // size
    pool = draw(network, cluster, rng, 0.7 * (size > 1))
    chance = np.where(pool[name] == state, 1, 0.25)
    kept = np.flatnonzero(rng.random(len(chance)) < chance)[:cases]
    return name, take(pool, kept), rng.lognormal(0, 0.5, cases) / chance[kept], cluster[kept]


def weighted(network, cases, rng):
    _, columns, weights, _ = chosen(network, cases, rng)
    return columns, {"w": weights}, {"survey_weight": "w"}


def weighted_clusters(network, cases, rng):
    _, columns, weights, cluster = chosen(network, cases, rng, 25)
    return columns, {"w": weights, "psu": cluster}, {"survey_weight": "w", "cluster": "psu"}


def selected(network, cases, rng):
    name, columns, *_ = chosen(network, cases, rng)
    return columns, {}, {"selected_by": name}


def repeated(network, cases, rng):
    return take(draw(network, np.arange(cases), rng), np.r_[:cases, : cases // 3]), {}, {"has_repeats": True}


def whole_weights(network, cases, rng):
    return draw(network, np.arange(cases), rng), {"w": rng.lognormal(6, 0.6, cases).astype(int)}, {"weight": "w"}


def late_change(network, cases, rng):
    """In the last 5% of the days, one state's odds are five times as high in every row of one table."""
    (name, state), (columns, extra, _) = open_effect(network, rng), plain(network, cases, rng)
    table = network[name].distribution
    rows = table.rows * np.where(np.arange(table.rows.shape[1]) == state, 5, 1)
    changed = replace(network[name], distribution=replace(table, rows=rows / rows.sum(1, keepdims=True)))
    later = draw(network.with_nodes(changed), np.arange(cases), rng)
    is_later = extra["date"] >= np.datetime64("2025-01-01") + DAYS * 19 // 20
    return {name: np.where(is_later, later[name], codes) for name, codes in columns.items()}, extra, {}


def collect(network, design, cases, rng, is_declared=True):
    columns, extra, lines = design(network, cases, rng)
    frame = pa.table({name: pa.array(network[name].states).take(codes) for name, codes in columns.items()} | extra)
    return replace(network, sources=(DataSource("cases", "cases.csv", **(lines if is_declared else {})),)), frame


def coverage(network, design, cases, runs, rng):
    """Of nodes' shares, of the numbers in tables, and of answers. Each must expect 10 cases on both sides."""
    found, engine = ([], [], []), Engine(network)
    for _ in range(runs):
        declared, frame = collect(network, design, cases, rng)
        _, (source,) = open_sources(declared, Path("net.bn"), frame)
        for name, node in network.nodes.items():
            pairs = (
                (source.marginal(network, name), engine.posterior([name], {})),
                (source.rows(network, name), node.distribution.rows),
            )
            for hits, (said, truth) in zip(found, pairs, strict=False):
                is_dense = np.minimum(truth, 1 - truth) * said.size[:, None] >= 10
                hits += ((said.low <= truth) & (truth <= said.high))[is_dense].tolist()
        for query in random_queries(network, 10, rng):
            (each,) = answer(network, query, [source])
            said = each.by_source["cases"]
            if min(each.probability, 1 - each.probability) * said.estimate.size >= 10:
                found[2].append(said.interval()[0] <= each.probability <= said.interval()[1])
    return found


def warnings(network, design, cases, rng, is_declared):
    declared, frame = collect(network, design, cases, rng, is_declared)
    analysis = Workspace().check_network(declared, Path("net.bn"), data=frame)
    return [found.rule for found in analysis.diagnostics if found.severity in ("error", "warning")]


COVERED = {
    "Five visits a patient": visits,
    "60 sites": sites,
    "Survey weights": weighted,
    "Weights and clusters": weighted_clusters,
}
CHECKED = [
    ("A plain sample with an id, a site and a date", plain, False, None),
    *((f"{title}, declared", design, True, None) for title, design in COVERED.items()),
    ("Selected by a node, declared", selected, True, None),
    ("Five visits a patient", visits, False, "dependent-cases"),
    ("60 sites", sites, False, "dependent-cases"),
    ("A third of the rows repeated", repeated, False, "dependent-cases"),
    ("Survey weights given as `weight`", whole_weights, True, "dependent-cases"),
    ("Selected by a node", selected, False, "selected-cases"),
    ("A change in the last 5% of the days", late_change, False, "drift"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nets", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=50, help="for each net and design, in the first table")
    parser.add_argument("--files", type=int, default=20, help="the same in the second")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    networks, rng = [formats.read(path) for path in options.nets], np.random.default_rng(options.seed)
    print("| Cases | Shares of nodes | Numbers in tables | Answers |\n| --- | ---: | ---: | ---: |")
    for title, design in COVERED.items() if options.runs else ():
        found = [coverage(network, design, options.cases, options.runs, rng) for network in networks]
        shares = (f"{np.concatenate(parts).mean():.3f}" for parts in zip(*found, strict=True))
        print(f"| {title} | {' | '.join(shares)} |", flush=True)
    print("\n| Cases | Right rule, or silence | Warnings a file |\n| --- | ---: | ---: |")
    for title, design, is_declared, rule in CHECKED if options.files else ():
        said = [
            warnings(net, design, options.cases, rng, is_declared) for net in networks for _ in range(options.files)
        ]
        named = np.mean([rule in rules if rule else not rules for rules in said])
        print(f"| {title} | {named:.2f} | {np.mean(list(map(len, said))):.2f} |", flush=True)


if __name__ == "__main__":
    main()
