"""Whole `bnlang predict` processes from CSV to CSV, and the peers that give the same probabilities."""

import csv
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import checking
from benchmarks.queries import unpacked

PATIENCE = 20  # seconds of predictions, after which a peer's time is extrapolated
COMPARED = 200  # cases


def ours(net: Path, data: Path, target: str, output: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    return checking.weighed("predict", net, data, "--target", target, "-o", output, "--force")


def answers(output: Path, target: str) -> np.ndarray:
    with output.open(newline="") as file:
        rows = islice(csv.DictReader(file), COMPARED)
        return np.array([[float(row[name]) for name in row if name.startswith(f"P({target} = ")] for row in rows])


def with_pyagrum(net: Path, data: Path, target: str, cases: int, expected: np.ndarray) -> float:
    """One engine for all cases, told only what is observed in the target's Markov blanket if that is complete.

    Its time leaves out starting up and writing the results.
    """
    import pyagrum

    with unpacked(net) as bif:
        model = pyagrum.loadBN(str(bif))
    blanket = {model.variable(node).name() for node in pyagrum.MarkovBlanket(model, target).nodes()} - {target}
    engine, found = pyagrum.LazyPropagation(model), []
    engine.addTarget(target)
    start = time.perf_counter()
    with data.open(newline="") as file:
        for row in csv.DictReader(file):
            names = blanket if all(map(row.get, blanket)) else row.keys() - {target}
            engine.setEvidence({name: row[name] for name in names if row[name]})
            found.append(engine.posterior(target).toarray())
            if (seconds := time.perf_counter() - start) > PATIENCE:
                break
    np.testing.assert_allclose(found[:COMPARED], expected[: len(found)], atol=1e-5)
    return seconds * cases / len(found)


def with_bnlearn(net: Path, data: Path, target: str, cases: int, rscript: str | None) -> float:
    """By likelihood weighting, its method that uses all the evidence without a further package."""
    if not rscript:
        print("Rscript is not found, so bnlearn is left out", file=sys.stderr)
        return np.inf
    with unpacked(net) as bif:
        said = checking.run(rscript, checking.PEERS / "predict_times.R", bif, data, target, PATIENCE).output
    done, seconds = map(float, said.split())
    return seconds * cases / done
