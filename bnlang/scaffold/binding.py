"""A `data` block for a net and a table whose names differ, with a comment on each guess."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bnlang.data.columns import Header, bind_columns
from bnlang.data.opening import open_table
from bnlang.data.problems import show
from bnlang.data.survey import Column, survey
from bnlang.data.weights import WeightReader
from bnlang.edits.writer import write_column, write_labels, write_source
from bnlang.model import ColumnBinding, DataSource, Network
from bnlang.model.names import quote, spell
from bnlang.progress import Progress, silent
from bnlang.scaffold.design import guess_design
from bnlang.scaffold.pairing import Pair, Pairing
from bnlang.syntax.formatter import format_text
from bnlang.syntax.layout import block
from bnlang.wording import listed

REASONS = {"name": 1.0, "values": 0.5, "frequencies": 0.5, "dependences": 1.0}  # the points that deserve a mention


@dataclass(frozen=True)
class Proposed:
    text: str
    named: int  # nodes whose column was given, or found by name
    guessed: int
    unbound: int


def propose(network: Network, source: DataSource, folder: Path, progress: Progress = silent) -> Proposed:
    """What the source already says is kept, except for a `column` line that names no column."""
    table = open_table(source, network.nodes, folder)
    header = Header(table.header)
    given = {binding.node: binding for binding in source.columns if header.find(binding.column)}
    source = replace(source, columns=tuple(given.values()), weight=source.weight or table.weight)
    weight = None if source.weight is None else header.require(source.weight, "the `weight`")
    bound, _ = bind_columns(header, list(network.nodes), source, [] if weight is None else [weight])
    columns = survey(table, progress)
    tested = (column for ignore in source.ignores for column, _ in ignore.conditions)
    taken = {*bound.values(), *(index for column in tested for index in header.find(column))}
    free = [
        index for index, name in enumerate(table.header) if index not in taken and header.find(_line(name)) == [index]
    ]
    lines = []
    if weight is None and (counts := [index for index in free if columns[index].looks_like_counts]):
        weight = counts[0]
        lines.append(f"weight {quote(_line(table.header[weight]))}  # guess: it looks like a count of identical cases")
    free = [index for index in free if index != weight and table.header[index].strip()]

    weights = np.ones(len(columns[0].sample.indices))
    if weight is not None:
        weights *= WeightReader(table.header[weight], table.decimal).read(columns[weight].sample, None)
    pairing = Pairing(network, source, columns, weights, table.decimal)
    values = {node: binding.values for node, binding in given.items()}
    known = {
        node: Pair(node, index, pairing.read(network[node], index, values.get(node, ())), {})
        for node, index in bound.items()
    }
    ignored = {node for ignore in source.ignores if ignore.column is None for node in ignore.nodes}
    wanting = [node for node in network.nodes if node not in bound and node not in ignored]
    guesses = {pair.node: pair for pair in pairing.pair(wanting, free, known, progress)}
    for node in network.nodes:
        if pair := known.get(node) or guesses.get(node):
            lines += _column_lines(pair, given.get(node), columns)
    if unbound := [spell(node) for node in wanting if node not in guesses]:
        lines.append(f"# no column was found for {listed(unbound, 20)}")
    declared = {index for name in source.design_columns.values() for index in header.find(name)}
    unused = sorted(set(free) - declared - {pair.column for pair in guesses.values()})
    for keyword, index, reason in list(guess_design(source, {index: columns[index] for index in unused})):
        lines.append(f"{keyword} {quote(_line(table.header[index]))}  # guess: {reason}")
        unused = [other for other in unused if other != index]
    if unused:
        lines.append(f"# no node was found for {listed([show(table.header[index]) for index in unused], 20)}")
    return Proposed(_with_lines(replace(source, columns=()), lines), len(bound), len(guesses), len(unbound))


def _column_lines(pair: Pair, given: ColumnBinding | None, columns: list[Column]) -> list[str]:
    reading = pair.reading
    if not (given or pair.points or reading.guessed or reading.unmatched):
        return []
    labels = write_labels(given.values if given else ())
    labels += [f"{line}  # guess" for line in write_labels((_line(text), state) for text, state in reading.guessed)]
    if reading.unmatched:
        labels.append(f"# no state was found for {listed([show(text) for text in reading.unmatched])}")
    [head] = write_column(pair.node, given.column if given else _line(columns[pair.column].name))
    lines = block(head, labels) if labels else [head]
    if pair.points:
        reasons = [reason for reason, least in REASONS.items() if pair.points.get(reason, 0) >= least]
        rivals = listed([show(columns[index].name) for index in pair.rivals], 3, "or")
        lines[0] += f"  # guess from the {', '.join(reasons) or 'values'}" + (f"; or {rivals}" if rivals else "")
    return lines


def _line(text: str) -> str:
    """A string in a net holds no line break, and a space matches one."""
    return " ".join(text.splitlines())


def _with_lines(source: DataSource, lines: list[str]) -> str:
    written = write_source(source)
    if not lines:
        return written
    opened = written.removesuffix("}\n") if written.endswith("\n}\n") else written[:-1] + " {\n"
    return format_text(opened + "\n".join([*lines, "}\n"]))
