"""Whole `bnlang fit` processes on cases with empty cells, and the peers' EM. All start from the arrows alone."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import bnlang
from benchmarks import checking
from bnlang import formats
from bnlang.model import Table

PATIENCE = 60  # seconds, after which a peer is stopped


def timings(path: Path, rscript: str | None) -> Iterator[tuple[str, float, float | None]]:
    """Each program's name and seconds, and the log-likelihood of its net unless it was stopped. Ours comes first."""
    network, data = formats.read(path), path.with_suffix(".csv")
    start, output = path.with_name("arrows.bif"), path.with_name("fitted.bif")
    flat = (
        replace(node, distribution=Table.flat(node.distribution.parent_shape, len(node.states)))
        for node in network.nodes.values()
    )
    formats.write(network.with_nodes(*flat), start, force=True)

    def likelihood() -> float:
        [score] = bnlang.load(output).score(data)
        return -float("inf") if score["impossible"] else score["log_likelihood"]

    runs = (checking.bnlang("fit", start, "--data", data, "--no-prior", "-o", output, "--force") for _ in range(3))
    yield "bnlang", min(run.seconds for run in runs), likelihood()
    programs = {"pyAgrum": (sys.executable, checking.PEERS / "fit_times.py")}
    programs |= {"bnlearn": (rscript, checking.PEERS / "fit_times.R")} if rscript else {}
    for name, program in programs.items():
        try:
            yield name, checking.run(*program, start, data, output, timeout=PATIENCE).seconds, likelihood()
        except subprocess.TimeoutExpired:
            yield name, PATIENCE, None
