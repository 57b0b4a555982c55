"""Loading, queries, error bars and sampling, side by side with pyAgrum and bnlearn.

    python benchmarks/queries.py NETS_FOLDER [NET ...] [--only single,batched] [--rscript PATH]

The folder holds the bnlearn repository's nets, as `alarm.bif.gz` and so on.
"""

import argparse
import gc
import gzip
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyagrum

import bnlang
from bnlang.inference import Engine, beta_interval, sample, variance
from bnlang.inference.planner import planner_for
from bnlang.model import Network, Node, Query, Table, Term
from bnlang.model.names import spell_query

NETS = ("alarm", "insurance", "hepar2", "water", "andes", "pathfinder", "link", "munin", "diabetes")
PEDIGREES = {  # generations, members of each, alleles, and how far along the last generation a mate is sought
    "pedigree-wide": (4, 120, 2, 10),
    "pedigree-deep": (12, 60, 2, 3),
    "pedigree-alleles": (6, 60, 3, 4),
}
SPARSE = ("munin1", *PEDIGREES)  # for single queries only
ENGINES = (pyagrum.LazyPropagation, pyagrum.VariableElimination)
OBSERVED = 5
PATIENCE = 3.0  # seconds that one contestant gets for a round of questions


class Timing(NamedTuple):
    name: str
    ours: float  # seconds
    peer: float


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # what setting up left behind
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The net as a plain BIF file in a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        bif = Path(folder, path.name.removesuffix(".gz"))
        bif.write_bytes(gzip.decompress(path.read_bytes()))
        yield bif


def pedigree(generations: int, members: int, alleles: int, reach: int, seed: int = 0) -> Network:
    """One gene in a breeding population. Sires have several mates, a third of whom come from outside."""
    rng, pairs = np.random.default_rng(seed), [*combinations_with_replacement(range(alleles), 2)]
    states, shares = tuple(f"g{a}{b}" for a, b in pairs), rng.dirichlet(np.full(alleles, 20))
    founder = np.array([shares[a] * shares[b] * (1 + (a != b)) for a, b in pairs])
    mendel = np.zeros((len(pairs),) * 3)
    for (sire, first), (dam, second) in product(enumerate(pairs), repeat=2):
        for inherited in product(first, second):
            mendel[sire, dam, pairs.index(tuple(sorted(inherited)))] += 0.25
    nodes: dict[str, Node] = {}

    def born(*parents: str) -> str:
        name = f"p{len(nodes)}"
        nodes[name] = Node(name, states, parents, Table.from_dense(mendel if parents else founder))
        return name

    last = [born() for _ in range(members)]
    for _ in range(generations - 1):
        sires, dams, last = last[::6], [name for index, name in enumerate(last) if index % 6], []
        while len(last) < members:
            place = len(last) / members
            near = np.clip(int(place * len(dams)) + rng.integers(-reach, reach + 1), 0, len(dams) - 1)
            dam = born() if rng.random() < 1 / 3 else dams[near]
            last += [born(sires[int(place * len(sires))], dam) for _ in range(rng.integers(1, 4))]
    return Network(nodes)


def located(folder: Path, name: str, scratch: Path) -> Path:
    """A net of the folder, or a pedigree that is written to `scratch`."""
    if name not in PEDIGREES:
        return folder / f"{name}.bif.gz"
    bnlang.Net(pedigree(*PEDIGREES[name])).save(bif := scratch / f"{name}.bif", force=True)
    (path := bif.with_suffix(".bif.gz")).write_bytes(gzip.compress(bif.read_bytes()))
    return path


def questions(net: bnlang.Net, count: int, seed: int) -> list[tuple[str, dict[str, str]]]:
    """A random target and five observations each, taken from a drawn case so that they are possible."""
    rng, cases = np.random.default_rng(seed), sample(net.network, count, seed)
    picks = [rng.choice(list(net.nodes), OBSERVED + 1, replace=False).tolist() for _ in range(count)]
    return [
        (target, {name: net.nodes[name].states[cases[name][case]] for name in observed})
        for case, (target, *observed) in enumerate(picks)
    ]


def ask_pyagrum(model: object, asked: list[tuple[str, dict[str, str]]], answers: list[list[float]]) -> float:
    """Seconds a question in the better engine, which is reused. It stops early if slow, and must agree with us."""
    best = np.inf
    for kind in ENGINES:
        engine, found, start, last = kind(model), [], time.perf_counter(), None
        for target, evidence in asked:
            if (target, evidence.keys()) == last:  # lets it keep its tree
                engine.updateEvidence(evidence)
            else:
                engine.setEvidence(evidence)
                engine.setTargets({target})
            last = target, evidence.keys()
            found.append(engine.posterior(target).tolist())
            if time.perf_counter() - start > PATIENCE:
                break
        best = min(best, (time.perf_counter() - start) / len(found))
        np.testing.assert_allclose(np.concatenate(found), np.concatenate(answers[: len(found)]), atol=1e-5)
    return best


def loading(path: Path) -> list[Timing]:
    """Our .bn and .npz against pyAgrum's BIF, imports aside; the best of three."""
    with unpacked(path) as bif:
        net, files = bnlang.load(bif), [bif.with_suffix(".bn"), bif.with_suffix(".npz")]
        for file in files:
            net.save(file)
        loads = [*(partial(bnlang.load, file) for file in files), partial(pyagrum.loadBN, str(bif))]
        *ours, peer = np.min([[seconds(load) for load in loads] for _ in range(3)], axis=0)
    return [Timing(f"load {bif.stem} from {file.suffix}", best, peer) for file, best in zip(files, ours, strict=True)]


def single(path: Path, count: int = 1000) -> list[Timing]:
    """Seconds a query, from a freshly loaded net: all planning counts."""
    with unpacked(path) as bif:
        net, model = bnlang.load(bif), pyagrum.loadBN(str(bif))
    asked = questions(bnlang.load(path), count if bif.stem != "diabetes" else count // 20, seed=1)
    planner_for.cache_clear()
    answers = []
    ours = seconds(lambda: answers.extend([*net.posterior(*question).values()] for question in asked))
    return [Timing(f"query {bif.stem}", ours / len(asked), ask_pyagrum(model, asked, answers))]


def batched(path: Path, cases: int = 10_000, batches: int = 4) -> list[Timing]:
    """Seconds a batch from a pandas frame of text. Where pyAgrum runs out of patience, its time is extrapolated."""
    with unpacked(path) as bif:
        net, model = bnlang.load(bif), pyagrum.loadBN(str(bif))
    drawn = net.sample(cases, seed=2)
    net.posteriors(next(iter(net.nodes)), drawn.slice(0, 1).select([1]).to_pandas())  # imports
    ours = peer = 0.0
    for target, evidence in questions(net, batches, seed=3):
        frame = drawn.select(list(evidence)).to_pandas().astype(str)
        start = time.perf_counter()
        answers = net.posteriors(target, frame)
        ours += time.perf_counter() - start
        peer += cases * ask_pyagrum(model, [(target, row) for row in frame.to_dict("records")], answers.tolist())
    return [Timing(f"batch of {cases:,} on {bif.stem}", ours / batches, peer / batches)]


def gappy(path: Path, cases: int = 10_000) -> list[Timing]:
    """The same with a column for every node but the target, and some of the cells empty."""
    with unpacked(path) as bif:
        net, model = bnlang.load(bif), pyagrum.loadBN(str(bif))
    rng, timings = np.random.default_rng(5), []
    drawn = net.sample(cases, seed=6).to_pandas().astype(str)
    net.posteriors(drawn.columns[0], drawn.head(1))  # imports
    for share in (0.05, 0.2):
        ours = peer = 0.0
        for target in rng.choice(list(net.nodes), 3, replace=False).tolist():
            frame = drawn.mask(rng.random(drawn.shape) < share).drop(columns=target)
            marked = frame.fillna("?")  # pathfinder has a state named NA, which makes NaN ambiguous
            start = time.perf_counter()
            answers = net.posteriors(target, marked)
            ours += time.perf_counter() - start
            asked = [(target, row.dropna().to_dict()) for _, row in frame.head(300).iterrows()]
            peer += cases * ask_pyagrum(model, asked, answers.tolist())
        timings.append(Timing(f"batch of all columns, {share:.0%} empty, on {bif.stem}", ours / 3, peer / 3))
    return timings


def error_bars(path: Path, count: int = 300) -> list[Timing]:
    """An answer with its interval against our own plain answer: in the engine, and through `Net.query`.

    There the plain answer is that of the same net without `ess`, which needs no derivatives.
    """
    exact = bnlang.load(path)
    tables = [(node, node.distribution) for node in exact.nodes.values()]
    network = exact.network.with_nodes(
        *(replace(node, distribution=replace(table, ess=np.full_like(table.ess, 100))) for node, table in tables)
    )
    asked = [
        (target, {name: network[name].states.index(state) for name, state in evidence.items()})
        for target, evidence in questions(exact, count, seed=4)
    ]
    beta_interval(0.5, 0.01)  # imports

    def query(target: str, evidence: dict[str, int]) -> Query:
        return Query((Term(target, 0),), tuple(map(Term._make, evidence.items())))

    def plain(engine: Engine, target: str, evidence: dict[str, int]) -> None:
        engine.posterior([target], evidence)

    def with_bars(engine: Engine, target: str, evidence: dict[str, int]) -> None:
        gradient = engine.gradient(query(target, evidence))
        beta_interval(gradient.probability, variance(network, gradient))

    def each(answer: Callable[[Engine, str, dict[str, int]], None]) -> float:
        planner_for.cache_clear()
        engine = Engine(network)
        return seconds(lambda: [answer(engine, *question) for question in asked]) / count

    def from_text(net: bnlang.Net) -> float:
        planner_for.cache_clear()
        return seconds(lambda: [net.query(text).interval() for text in texts]) / count

    name, texts = path.name.partition(".")[0], [spell_query(network, query(*question)) for question in asked]
    bnlang.load(path).query(texts[0])  # imports
    return [
        Timing(f"error bars on {name}", each(with_bars), each(plain)),
        Timing(f"error bars on {name}, from text", from_text(bnlang.Net(network)), from_text(exact)),
    ]


def sampling(path: Path, rscript: str | None = None, cases: int = 1_000_000) -> list[Timing]:
    """In memory, and as whole processes that write CSV, against the faster peer. Without R, pyAgrum is the only one."""

    def run(*command: object) -> str:
        return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True).stdout

    with unpacked(path) as bif:
        net, model, csv = bnlang.load(bif), pyagrum.loadBN(str(bif)), bif.with_suffix(".csv")
        net.sample(1)  # imports
        drawing = seconds(lambda: net.sample(cases))
        writing = seconds(lambda: run(sys.executable, "-m", "bnlang", "sample", bif, "-n", cases, "-o", csv))
        in_memory = [seconds(lambda: pyagrum.BNDatabaseGenerator(model).drawSamples(cases))]
        script = "import sys, pyagrum as g; net = g.loadBN(sys.argv[1]); s = g.BNDatabaseGenerator(net); "
        script += f"s.drawSamples({cases}); s.toCSV(sys.argv[2])"
        to_file = [seconds(lambda: run(sys.executable, "-c", script, bif, csv))]
        if rscript := rscript or shutil.which("Rscript"):
            start = "files <- commandArgs(TRUE); net <- bnlearn::read.bif(files[1]); "
            draw = f"bnlearn::rbn(net, {cases})"
            in_memory.append(float(run(rscript, "-e", f"{start}cat(system.time({draw})[['elapsed']])", bif)))
            to_file.append(
                seconds(lambda: run(rscript, "-e", f"{start}data.table::fwrite({draw}, files[2])", bif, csv))
            )
    return [
        Timing(f"sample {cases:,} cases of {bif.stem}", drawing, min(in_memory)),
        Timing(f"sample {cases:,} cases of {bif.stem} to CSV", writing, min(to_file)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("nets", nargs="*")
    parser.add_argument("--only", default="loading,single,batched,gappy,error_bars,sampling")
    parser.add_argument("--rscript")
    options = parser.parse_args()
    benchmarks = {
        "loading": (loading, ("munin", "diabetes")),
        "single": (single, NETS + SPARSE),
        "batched": (batched, NETS),
        "gappy": (gappy, NETS),
        "error_bars": (error_bars, NETS),
        "sampling": (lambda path: sampling(path, options.rscript), ("alarm", "hepar2")),
    }
    print(f"{'':52}{'ours, ms':>12}{'peer, ms':>12}{'peer / ours':>13}")
    with tempfile.TemporaryDirectory() as scratch:
        for measure, nets in map(benchmarks.__getitem__, options.only.split(",")):
            for net in options.nets or nets:
                for name, ours, peer in measure(located(options.folder, net, Path(scratch))):
                    print(f"{name:52}{ours * 1e3:12.3f}{peer * 1e3:12.3f}{peer / ours:13.2f}", flush=True)


if __name__ == "__main__":
    main()
