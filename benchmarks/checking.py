"""Whole `bnlang check` processes, and the peers that test every existing and candidate link of the same files."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.faults import KINDS, blank, clean, plant
from bnlang import formats

PEERS = Path(__file__).parent / "peers"
PATIENCE = 45  # seconds of tests, after which a peer's time is extrapolated
# As after `pip install`: bytecode is cached, and the libraries choose their own threads.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE" and not k.startswith("OPENBLAS")}


class Run(NamedTuple):
    seconds: float
    output: str


def run(*command, timeout=None):
    start = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, env=ENVIRONMENT, timeout=timeout)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return Run(time.perf_counter() - start, done.stdout)


def weighed(*arguments):
    """Seconds and peak megabytes. A child's peak starts at its parent's, so a small process stands in between."""
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    result = run(sys.executable, "-c", script, sys.executable, "-m", "bnlang", *arguments)
    return result.seconds, int(result.output.split()[-1]) * 1024 / 1e6


def bnlang(*arguments):
    return run(sys.executable, "-m", "bnlang", *arguments)


def check(*paths, repeats=5):
    return median(bnlang("check", "--exit-zero", *paths).seconds for _ in range(repeats))


def prepare(net: Path, cases: int, folder: Path, damage: str = "") -> Path:
    """A .bn file and its CSV, which is clean, has five "faults", or is 20% "empty"."""
    path = folder / f"{net.name.partition('.')[0]}-{cases}{damage}.bn"
    if not path.exists():
        rng, truth = np.random.default_rng(8), formats.read(net)
        scene = plant(truth, KINDS, cases, rng) if damage == "faults" else clean(truth, cases, rng)
        if damage == "empty":
            blank(scene, 0.2, rng)
        scene.save(path)
    return path


def complete_cases(path: Path, folder: Path) -> Path:
    """A copy of a net with one CSV or Parquet source, beside those of its rows that have no gap."""
    import pandas as pd

    from bnlang.analysis import load

    network, (source,) = load(path)
    sizes, name = source.cases.sizes, network.sources[0].path
    kept = np.concatenate([np.all([b.columns[n] < sizes[n] for n in sizes], 0) for b in source.cases.batches()])
    (folder := folder / f"{path.stem}-complete").mkdir(exist_ok=True)
    if name.endswith(".parquet"):
        pd.read_parquet(path.parent / name)[kept].to_parquet(folder / name, index=False)
    else:
        pd.read_csv(path.parent / name, dtype=str, keep_default_na=False)[kept].to_csv(folder / name, index=False)
    return Path(shutil.copy(path, folder))


def peers(path: Path, rscript: str | None) -> dict[str, float]:
    """Each peer's seconds. They refuse a column with one value, so they are spared its tests."""
    from bnlang.analysis import load

    network, (source,) = load(path)
    varied = [name for name in network.nodes if np.count_nonzero(source.family(name, ())[1]) > 1]
    tests = []
    for child in random.Random(0).sample(varied, len(varied)):
        parents, below = [name for name in network[child].parents if name in varied], network.descendants([child])
        tests += [",".join([child, a, *(b for b in parents if b != a)]) for a in varied if a not in below]
    path.with_suffix(".tests").write_text("\n".join(tests) + "\n")

    def seconds(*program):
        result = run(*program, path.with_suffix(".csv"), path.with_suffix(".tests"), PATIENCE)
        done, testing = map(float, result.output.split())
        return result.seconds + testing * (len(tests) / done - 1)

    programs = {"pyAgrum": (sys.executable, PEERS / "link_times.py")}
    programs |= {"bnlearn": (rscript, PEERS / "link_times.R")} if rscript else {}
    times = {name: [seconds(*program)] for name, program in programs.items()}
    for name, runs in times.items():
        if runs[0] < 20:
            runs += [seconds(*programs[name]) for _ in range(4)]
    return {name: median(runs) for name, runs in times.items()}
