"""A net to start from: a node for each column, with the cases' own frequencies."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from bnlang.data import open_cases
from bnlang.data.columns import Header
from bnlang.data.numbers import NumberReader
from bnlang.data.opening import open_table
from bnlang.data.problems import show
from bnlang.data.spelling import fold, trim
from bnlang.data.states import Labels, StateReader
from bnlang.data.survey import Column, survey
from bnlang.errors import BnlangError
from bnlang.model import DataSource, Floats, Network, Node, Table
from bnlang.model.network import uniform_root
from bnlang.progress import Progress, silent
from bnlang.scaffold.design import guess_design
from bnlang.sources.cases import CaseSource
from bnlang.sources.sampling import sampled
from bnlang.wording import listed

MOST_STATES = 50
MOST_GRADES = 10  # a column with more distinct whole numbers is cut
BIN_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very_low", "low", "high", "very_high"),
    5: ("very_low", "low", "medium", "high", "very_high"),
}
# States that are all on one scale are listed in its order.
SCALES = (
    ("yes", "y", "true", "t", "present", "no", "n", "false", "f", "absent"),
    ("none", "zero", "very_low", "low", "medium", "normal", "high", "very_high"),
    ("none", "mild", "moderate", "severe"),
)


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
        variable, remark = _variable_of(column, source.missing, table.decimal, bins)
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
        from bnlang.audit.revising import learn as learn_links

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


def _variable_of(column: Column, markers: Sequence[str], decimal: str, bins: int) -> tuple[Labels | None, str]:
    """The node's states and cuts, or None if the column makes no node; and a remark, if one is due."""
    blank = StateReader(Labels(()), (), markers, decimal)
    values, indices = column.sample
    sampled = Counter(dict(zip(values, np.bincount(indices).tolist(), strict=True)))
    counts = Counter({text: n for text, n in (column.counts or sampled).items() if blank.code(text) != blank.missing})
    if not counts:
        return None, "is empty"
    reader = NumberReader(decimal)
    reader.observe(counts)
    numbers = {text: min(found) for text in counts if (found := reader.read(text))}
    is_numeric = sum(counts[text] for text in numbers) >= 0.8 * counts.total()
    if len(counts) == counts.total() > 3 and (not is_numeric or _is_serial(column.name, sorted(numbers.values()))):
        return None, "has another value in every row"
    is_whole = all(number.is_integer() for number in numbers.values())
    if is_numeric and len(set(numbers.values())) > (MOST_GRADES if is_whole else bins):
        cuts = _cuts(np.array(list(numbers.values())), np.array([counts[text] for text in numbers]), bins)
        words = [show(text) for text, _ in counts.most_common() if text not in numbers]
        remark = f"also holds {listed(words)}: map such values to states, or list them under `missing`"
        return Labels(BIN_NAMES[len(cuts) + 1], cuts), remark if words else ""
    spellings: dict[Hashable, str] = {}
    for text, _ in counts.most_common():
        spellings.setdefault(numbers.get(text, fold(text)), " ".join(trim(text).split()))
    if len(spellings) > MOST_STATES or not column.counts:
        return None, f"has more than {MOST_STATES} values"
    if len(spellings) == 1:
        return None, "has only one value"
    scale = next((scale for scale in SCALES if set(scale) >= spellings.keys()), ())
    order = sorted(spellings, key=lambda key: (isinstance(key, str), scale.index(key) if scale else key))
    return Labels(tuple(spellings[key] for key in order)), ""


def _is_serial(name: str, numbers: list[float]) -> bool:
    return fold(name).split("_")[-1] == "id" or all(after - before == 1 for before, after in pairwise(numbers))


def _cuts(numbers: Floats, counts: Floats, bins: int) -> tuple[float, ...]:
    """Round numbers that part the cases about evenly, and leave no state without any."""
    distinct, inverse = np.unique(numbers, return_inverse=True)
    below = np.cumsum(np.bincount(inverse, counts))[:-1] / counts.sum()  # the share below each of distinct[1:]
    gaps = sorted({int(np.abs(below - part / bins).argmin()) for part in range(1, bins)})
    cuts = set()
    for gap in gaps:
        near = np.flatnonzero(np.abs(below - below[gap]) <= 0.03)
        cuts.add(_roundest(float(distinct[near[0]]), float(distinct[near[-1] + 1])))
    return tuple(sorted(cuts))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    middle = low / 2 + high / 2
    first = -math.floor(math.log10(max(abs(low), abs(high))))
    candidates = (round(number, digits) + 0.0 for digits in range(first, first + 17) for number in (middle, high))
    return next((cut for cut in (0.0, *candidates) if low < cut <= high), high)
