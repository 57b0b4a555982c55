"""A net to start from: a node for each column, with the cases' own frequencies."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from bnlang.data import open_cases
from bnlang.data.columns import Header
from bnlang.data.opening import open_table
from bnlang.data.problems import show
from bnlang.data.spelling import trim
from bnlang.data.survey import survey
from bnlang.errors import BnlangError
from bnlang.model import DataSource, Network, Node, Table
from bnlang.model.network import uniform_root
from bnlang.progress import Progress, silent
from bnlang.scaffold.design import guess_design
from bnlang.scaffold.variables import variable_of
from bnlang.sources.cases import CaseSource
from bnlang.sources.sampling import sampled
from bnlang.wording import listed


def draft(
    source: DataSource, folder: Path, *, bins: int = 3, learn: bool = False, progress: Progress = silent
) -> tuple[Network, list[str]]:
    """The net, and a note on each column that it leaves out or that needs a look."""
    table = open_table(source, {}, folder)
    source = replace(source, weight=source.weight or table.weight)
    header = Header(table.header)
    weight = None if source.weight is None else header.require(source.weight, "the `weight`")
    nodes, notes = {}, []
    columns = {index: column for index, column in enumerate(survey(table, progress)) if index != weight}
    guesses = list(guess_design(source, {i: each for i, each in columns.items() if header.find(each.name) == [i]}))
    for keyword, index, reason in guesses:
        named = " ".join(columns.pop(index).name.splitlines())
        source = replace(source, **{keyword.replace("-", "_"): named})  # type: ignore[arg-type]
        notes.append(f"column {show(named)} is taken as the `{keyword}`, and not as a node: {reason}")
    for index, column in columns.items():
        if not trim(column.name):
            continue
        variable, remark = variable_of(column, source.missing, table.decimal, bins)
        spellings = ("_".join(trim(column.name).split()), " ".join(trim(column.name).splitlines()))
        name = next((name for name in spellings if header.find(name) == [index] and name not in nodes), None)
        if name is None:
            variable, remark = None, "shares its name with another"
        if variable and name:
            nodes[name] = replace(uniform_root(name, variable.states), cuts=variable.cuts)
        if remark:
            notes.append(f"column {show(column.name)} {remark}{'' if variable else ', and is left out'}")
        if weight is None and column.looks_like_counts:
            notes.append(f"if column {show(column.name)} counts identical cases, name it with --weight")
    if not nodes:
        raise BnlangError(f"no column makes a node: {listed(notes, 5) or 'none has a name'}", path=table.path)
    network = Network(nodes, sources=(source,))
    cases = open_cases(source, network, folder, progress=progress)
    notes += [problem.message for problem in cases.problems if problem.rule == "ambiguous-value"]
    heard = sampled(source, cases, progress)
    network = network.with_nodes(*_with_frequencies(nodes.values(), heard))
    if learn:
        from bnlang.audit.learn import learn as learn_links

        network = learn_links(network, heard, progress)
    return network.with_nodes(*(_as_written(node, cases.fingerprint) for node in network.nodes.values())), notes


def _with_frequencies(nodes: Iterable[Node], source: CaseSource) -> Iterable[Node]:
    listed = list(nodes)
    source.on_one_scale().cases.families((node.name, ()) for node in listed)
    for node in listed:
        counts = source.family(node.name, ())[1]
        if total := counts.sum():
            yield replace(node, distribution=Table.from_dense(counts[0] / total, round(float(total), 2)))


def _as_written(node: Node, mark: str) -> Node:
    """With the cases' mark, and three decimals or as many as keep two digits of the smallest number."""
    rows = node.distribution.rows
    rows = rows.round(max(3, 1 - math.floor(math.log10(rows[rows > 0].min()))))
    rows[np.arange(len(rows)), rows.argmax(axis=1)] += 1 - rows.sum(axis=1)
    return node.with_table(rows=rows, blended=((mark,),) * len(rows))
