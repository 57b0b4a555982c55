"""The findings on rough nets and the net that `revise --take` makes of them, beside bnlearn's tabu search.

    python -m benchmarks.revising NET... [--rscript PATH]             # simulated experts, against the true nets
    python -m benchmarks.revising NET.bn --folds 5 [--rscript PATH]   # a real net, against its own held-out cases

bnlearn gets the best of several settings for each figure: BIC, BDeu or AIC, from the expert's graph. On real cases it
has BIC or BDeu by structural EM, or its score for incomplete data, from that graph or from none.
It obeys the net's `tiers` and `forbid`.
"""

import argparse
import subprocess
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import bnlang
from benchmarks import experts
from benchmarks.faults import Scene, clean
from bnlang import formats
from bnlang.analysis import load
from bnlang.analysis.revision import Revision
from bnlang.inference import Engine

CLAIMS = {"missing-link", "superfluous-link", "reversed-link", "disputed-node", "hidden-cause", "selected-cases"}


def revised(path):
    revision = Revision(path, path.read_text(encoding="utf-8"))
    revision.take()
    return revision.analysis.network


def peer_command(path, rscript, score, start="start"):
    network, folder = formats.read(path), path.with_suffix(".peer")
    folder.mkdir(exist_ok=True)
    files = {
        "states": ["node,state", *(f"{name},{state}" for name, node in network.nodes.items() for state in node.states)],
        "links": ["from,to", *map(",".join, network.links)],
        "banned": [
            "from,to",
            *(",".join(pair) for pair in product(network.nodes, repeat=2) if not network.allows(*pair)),
        ],
    }
    for name, lines in files.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return [rscript, Path(__file__).parent / "peers" / "tabu.R", path.with_suffix(".csv"), folder, score, start]


def by_bnlearn(path, rscript, *setting):
    subprocess.run(peer_command(path, rscript, *setting), check=True, capture_output=True)
    return formats.read(path.with_suffix(".peer") / "learned.bif")


def drafts(truths, count, cases, wrong, seed):
    """Each true net, cases that stand for it, and an expert's draft with a sample."""
    for index, truth in enumerate(truths):
        world = experts.world(truth, 1)
        for number in range(count):
            rng = np.random.default_rng([seed, index, number])
            draft = experts.remembered(truth, world, wrong, 0.5, rng)
            yield truth, world, replace(clean(truth, cases, rng), belief=draft)


def simulate(options, path):
    truths = [experts.without_faint_links(formats.read(net)) for net in options.nets]
    tools = {"the expert": formats.read, "bnlang": revised}
    for score in ("bic", "bde", "aic") if options.rscript else ():
        tools[f"bnlearn, {score}"] = lambda path, score=score: by_bnlearn(path, options.rscript, score)
    print("| Cases | Net of | KL | Wrong links | Warnings | Findings that are true |\n" + "| --- " * 6 + "|")
    for cases in options.cases:
        distances, warnings, verdicts = {name: [] for name in tools}, [], []
        for truth, world, scene in drafts(truths, options.experts, cases, options.wrong, options.seed):
            found = bnlang.check(scene.save(path)).diagnostics
            warnings.append(sum(each.severity == "warning" for each in found))
            verdicts += [experts.is_true(truth, each) for each in found if each.rule in CLAIMS]
            for name, tool in tools.items():
                divergence = experts.log_likelihood(truth, world) - experts.log_likelihood(net := tool(path), world)
                distances[name].append((np.log(divergence), experts.wrong_links(truth, net)))
        for name, each in distances.items():
            logs, links = np.mean(each, axis=0)
            said = f"{np.mean(warnings):.1f} | {np.mean(verdicts or [1]):.2f}" if name == "bnlang" else "|"
            print(f"| {cases:,} | {name} | {np.exp(logs):.3g} | {links:.1f} | {said} |", flush=True)


def cross_validate(options, path):
    network, (source,) = load(options.nets[0])
    (batch,) = source.as_cases().cases.batches()
    network = network.with_nodes(*(replace(node, cuts=(), ends=None) for node in network.nodes.values()))
    tools = {"the expert": formats.read, "bnlang": revised}
    for setting in product(("bic", "bde", "pnal"), ("start", "empty")) if options.rscript else ():
        tools[f"bnlearn, {', '.join(setting)}"] = lambda path, setting=setting: by_bnlearn(
            path, options.rscript, *setting
        )
    fold, logs = (
        np.random.default_rng(options.seed).permutation(len(batch)) % options.folds,
        {name: [] for name in tools},
    )
    for held in range(options.folds):
        Scene(network, batch.take(np.flatnonzero(fold != held)).columns).save(path)
        for name, tool in tools.items():
            logs[name].append(Engine(tool(path)).log_likelihoods(batch.take(np.flatnonzero(fold == held)).columns))
    logs = {name: np.concatenate(each).clip(-100) for name, each in logs.items()}
    print("| Net of | Held-out log-likelihood a case | Less bnlang's | Its standard error |\n" + "| --- " * 4 + "|")
    for name, each in logs.items():
        gaps = each - logs["bnlang"]
        print(f"| {name} | {each.mean():.3f} | {gaps.mean():+.3f} | {gaps.std() / len(gaps) ** 0.5:.3f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nets", nargs="+", type=Path)
    parser.add_argument("--cases", nargs="+", type=int, default=[200, 2000, 20_000])
    parser.add_argument("--experts", type=int, default=3, help="for each net")
    parser.add_argument("--wrong", type=float, default=0.25, help="faulty links, as a share of the true ones")
    parser.add_argument("--folds", type=int)
    parser.add_argument("--rscript", help="an Rscript that has bnlearn and data.table")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (cross_validate if options.folds else simulate)(options, Path(folder, "net.bn"))


if __name__ == "__main__":
    main()
