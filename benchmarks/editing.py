"""How the real server feels while a net is edited: latencies over standard input and output, and its memory.

    python -m benchmarks.editing NET [--cases N] [--edits N] [--memory-edits N]

NET is a net in any format, for which cases are sampled. The functions take a .bn file that names its data.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from bnlang import formats
from bnlang.compiler import Compilation, Compiler
from bnlang.edits.writer import write_node
from bnlang.files import read_text
from bnlang.model import DataSource, Network, Node, Place, Table
from tests.server.client import VSCODE, Buffer, Client

PAUSE_SECONDS = 0.02  # between requests, which spreads them over all the stages of an audit

Change = Callable[[Network, Node, random.Random], Node | None]


def number_edits(path: Path, edits: int = 100) -> list[float]:
    """Seconds from each change of a row's numbers, or its undoing, until the audited diagnostics have arrived."""
    return _time_edits(path, move_mass, edits)


def parent_edits(path: Path, edits: int = 100) -> list[float]:
    """The same for adding or removing a parent, with the table rewritten to fit."""
    return _time_edits(path, relink, edits)


def first_looks(path: Path, change: Change, edits: int) -> list[tuple[float, float]]:
    """Seconds from each edit until its first diagnostics, and until those of the whole audit."""
    with _opened(path) as (net, compilation):
        times = []
        for text in islice(_texts(compilation, [change]), edits):
            first = _timed(net.edit, text) + _timed(net.next_diagnostics)
            times.append((first, first + _timed(_settle, net)))
        return times


def requests(path: Path, samples: int = 100) -> dict[str, list[float]]:
    """Seconds for a hover on a node and for completion in its table, when idle and during a full audit."""
    with _opened(path) as (net, compilation):
        span = compilation.source_map.span
        names = random.Random(0).choices(list(compilation.network.nodes), k=samples)
        asked = [
            (feature, net.position(span(place).start))
            for name in names
            for feature, place in (("hover", Place("node", name)), ("completion", Place("row", name, 0)))
        ]
        times = {f"{feature} {state}": [] for feature in ("hover", "completion") for state in ("idle", "in audit")}
        for feature, position in asked:  # so that neither side pays for the plans that both use
            net.ask(feature, position=position)
        for feature, position in asked:
            time.sleep(PAUSE_SECONDS)
            times[f"{feature} idle"].append(_timed(net.ask, feature, position=position))
        source = Place("source", compilation.network.sources[0].name)
        for attempt in range(samples):
            # A source under a new name is read and audited afresh.
            net.edit(_spliced(compilation.text, span(source), f"again{attempt}"))
            lens = net.start("codeLens")  # answered when the audit ends
            net.ask("documentLink")  # answered when the text is compiled
            while asked:
                feature, position = asked[-1]
                time.sleep(PAUSE_SECONDS)
                seconds = _timed(net.ask, feature, position=position)
                if any(message.get("id") == lens for message in net.client.heard):
                    break
                times[f"{feature} in audit"].append(seconds)
                asked.pop()
            if not asked:
                break
        return times


def features(path: Path, samples: int = 5) -> dict[str, float]:
    """Median seconds of every other request, each just after an edit has been audited."""
    with _opened(path) as (net, compilation):
        times: dict[str, list[float]] = {}
        names = random.Random(0).choices(list(compilation.network.nodes), k=samples)
        texts = _texts(compilation, [move_mass])
        for name in names:
            net.edit(next(texts))
            net.edit(next(texts))
            _settle(net)
            position = net.position(compilation.source_map.span(Place("node", name)).start)
            screen = {"start": position, "end": {"line": position["line"] + 60, "character": 0}}
            for feature, params in {
                "inlayHint": {"range": screen},
                "codeAction": {"range": screen, "context": {"diagnostics": []}},
                "definition": {"position": position},
                "references": {"position": position, "context": {"includeDeclaration": True}},
                "rename": {"position": position, "newName": "Renamed"},
                "documentSymbol": {},
                "foldingRange": {},
                "semanticTokens/full": {},
                "formatting": {"options": {"tabSize": 2, "insertSpaces": True}},
                "bnlang/graph": {},
            }.items():
                times.setdefault(feature, []).append(_timed(net.ask, feature, **params))
        return {feature: float(np.median(seconds)) for feature, seconds in times.items()}


def memory(path: Path, edits: int = 10_000, readings: int = 10) -> list[float]:
    """The server's resident megabytes after each equal share of the edits. Every tenth pair changes a parent list."""
    with _opened(path) as (net, compilation):
        process = psutil.Process(net.client.process.pid)
        texts, sizes = _texts(compilation, [*[move_mass] * 9, relink]), []
        for _ in range(readings):
            for index, text in enumerate(islice(texts, edits // readings)):
                net.edit(text)
                if index % 10 != 4:  # leave some to be overtaken
                    _settle(net)
                if index % 10 == 0:
                    net.ask("hover", position=net.position(text.find("\nnode ", index * 997 % len(text)) + 6))
                    net.ask("inlayHint", range=net.everything())
            sizes.append(process.memory_info().rss / 1e6)
        return sizes


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Buffer, Compilation]]:
    with Client(VSCODE) as client:
        net = client.open(path.resolve(), read_text(path))
        _settle(net)
        yield net, Compiler().compile(net.text)


def _settle(net: Buffer) -> None:
    if errors := [each["message"] for each in net.diagnostics() if each["severity"] == 1]:
        raise RuntimeError(f"the net was not audited in full: {errors[0]}")
    net.client.heard.clear()


def _timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def _time_edits(path: Path, change: Change, edits: int) -> list[float]:
    with _opened(path) as (net, compilation):
        texts = islice(_texts(compilation, [change]), edits)
        return [_timed(net.edit, text) + _timed(_settle, net) for text in texts]


def _texts(compilation: Compilation, changes: list[Change]) -> Iterator[str]:
    """A change to a random node, then the original text again, without end."""
    rng, network = random.Random(0), compilation.network
    for change in cycle(changes):
        if node := change(network, rng.choice(list(network.nodes.values())), rng):
            written = write_node(network, replace(node, doc="")).rstrip()
            yield _spliced(compilation.text, compilation.source_map.nodes[node.name].span, written)
            yield compilation.text


def _spliced(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]


def move_mass(network: Network, node: Node, rng: random.Random) -> Node:
    """Up to half of a row's largest number goes to the next state, which the data often dispute."""
    rows = node.distribution.rows.copy()
    row = rows[rng.randrange(len(rows))]
    largest = row.argmax()
    moved = round(row[largest] * rng.uniform(0.02, 0.5), 3)
    row[largest] -= moved
    row[(largest + 1) % len(row)] += moved
    return replace(node, distribution=replace(node.distribution, rows=rows))


def relink(network: Network, node: Node, rng: random.Random) -> Node | None:
    """Drop a parent that matters, or add one that the table gives an effect."""
    dense = node.distribution.dense
    if node.parents and rng.random() < 0.5:
        return replace(node, parents=node.parents[1:], distribution=Table.from_dense(dense.mean(axis=0)))
    others = sorted(network.nodes.keys() - network.descendants([node.name]) - set(node.parents))
    if not others:
        return None
    parent = rng.choice(others)
    tables = [np.roll(dense, 1, axis=-1), *[dense] * (len(network[parent].states) - 1)]
    return replace(node, parents=(parent, *node.parents), distribution=Table.from_dense(np.stack(tables)))


def with_cases(net: Path, cases: int, folder: Path) -> Path:
    """Write the net as a .bn file, beside cases that are sampled from it."""
    path = folder / "net.bn"
    formats.write(replace(formats.read(net), sources=(DataSource("sampled", "cases.csv"),)), path)
    with (folder / "cases.csv").open("wb") as output:
        subprocess.run([sys.executable, "-m", "bnlang", "sample", path, "-n", str(cases)], stdout=output, check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("net", type=Path)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--memory-edits", type=int, default=10_000, help="0 leaves memory out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = with_cases(options.net, options.cases, Path(folder))
        times = {
            "edit a number": number_edits(path, options.edits),
            "edit a parent list": parent_edits(path, options.edits),
            **requests(path, options.edits),
        }
        print(f"{'ms':20} {'median':>8} {'95th':>8} {'samples':>8}")
        for name, seconds in times.items():
            median, high = 1000 * np.percentile(seconds or [np.nan], [50, 95])
            print(f"{name:20} {median:8.1f} {high:8.1f} {len(seconds):8}", flush=True)
        if options.memory_edits:
            print("MB by tenths of the edits:", *(f"{size:.0f}" for size in memory(path, options.memory_edits)))


if __name__ == "__main__":
    main()
