"""The mill's cases as they might really be collected."""

import numpy as np

from tests.audit.mill import draw, edited


def take(columns, rows):
    return {name: cells[rows] for name, cells in columns.items()}


def by_machine(columns):
    """Six readings of each machine, between which only its noise is drawn anew."""
    machine = np.random.default_rng(2).permutation(len(columns["Load"])) // 6
    found = take(columns, machine)
    is_loud = np.random.default_rng(3).random(len(machine)) < np.where(found["Wear"] == "yes", 0.9, 0.15)
    return found | {"Noise": np.where(is_loud, "loud", "quiet"), "machine": np.char.add("M", machine.astype(str))}


def mostly_loud(columns):
    return take(columns, (columns["Noise"] == "loud") | (np.random.default_rng(2).random(len(columns["Noise"])) < 0.2))


def dated(columns):
    days = np.datetime64("2025-01-01") + np.arange(size := len(columns["Load"])) * 300 // size
    return take(columns | {"date": days.astype(str)}, np.random.default_rng(2).permutation(size))


def with_a_new_muffler(columns, share=0.3):
    """In the last `share` of 300 days."""
    size = len(columns["Load"])
    later = draw(edited(("yes: 0.9, 0.1\n    no: 0.15", "yes: 0.4, 0.6\n    no: 0.15")), size, seed=5)
    is_later = np.arange(size) >= size * (1 - share)
    return dated({name: np.where(is_later, later[name], cells) for name, cells in columns.items()})


def with_copies(columns):
    """Twelve more columns, each an ever poorer copy of Wear."""
    rng, wear = np.random.default_rng(7), columns["Wear"]
    copies = (np.where(rng.random(len(wear)) < 0.8 - 0.05 * index, wear, rng.permutation(wear)) for index in range(12))
    return columns | {f"Copy{index}": column for index, column in enumerate(copies)}


def with_two_quiet_worn_mills(columns):
    is_loud = (columns["Noise"] == "loud") | (columns["Wear"] == "yes")
    is_loud[np.flatnonzero(columns["Wear"] == "yes")[:2]] = False
    return columns | {"Noise": np.where(is_loud, "loud", "quiet")}


def with_degrees(columns):
    """Heat as it is measured: warm from 40 and hot from 70."""
    low = np.select([columns["Heat"] == "warm", columns["Heat"] == "hot"], [40, 70], 10)
    return columns | {"Heat": (low + np.random.default_rng(2).integers(30, size=len(low))).astype(str)}
