"""Write trees.csv and june.csv, from a net in which raking matters."""

import csv
from pathlib import Path

import numpy as np

import bnlang

HERE = Path(__file__).parent
HOURS = {"dry": (4, 20), "damp": (20, 40), "wet": (40, 70)}

# The log-odds of spots add up over Variety, Wetness, Sprayed and Raked.
spots = 1 / (1 + np.exp(-sum(np.ix_([0.4, -1.6], [-1.4, 0, 1.2], [-1.3, 0], [-0.7, 0.5]))))
truth = (
    bnlang.load(HERE / "orchard.bn")
    .with_node("Variety", table=[0.6, 0.4])
    .with_node("Site", table=[0.45, 0.55])
    .with_node("Raked", table=[0.5, 0.5])
    .with_node("Wetness", table={"hollow": [0.15, 0.35, 0.5], "slope": [0.5, 0.35, 0.15]})
    .with_node("Sprayed", table={"susceptible": [0.7, 0.3], "resistant": [0.25, 0.75]})
    .with_node("Spots", parents=["Variety", "Wetness", "Sprayed", "Raked"], table=np.stack([spots, 1 - spots], -1))
    .with_node("Scab", table=[[0.5, 0.5], [0.8, 0.2], [0.03, 0.97], [0.1, 0.9]])
)


def write(name, count, seed, columns):
    rng = np.random.default_rng(seed)
    with (HERE / name).open("w", newline="") as file:
        writer = csv.DictWriter(file, ["tree", *columns], extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for number, case in enumerate(truth.sample(count, seed).to_pylist(), 1):
            case["Wetness"] = rng.integers(*HOURS[case["Wetness"]])
            gaps = {node: "" for node in ("Wetness", "Spots") if rng.random() < 0.1}
            writer.writerow({"tree": f"T{number:04}"} | case | gaps)


write("trees.csv", 2000, 1, list(truth.nodes))
write("june.csv", 8, 2, [name for name in truth.nodes if name != "Scab"])
