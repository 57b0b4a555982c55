"""Whether fitting and revising help: each is done without some of the cases, and scored on those."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path

import numpy as np

from bnlang.analysis.blending import NewCases
from bnlang.analysis.fitting import fitted
from bnlang.analysis.revision import Revision
from bnlang.analysis.sources import numbered, open_sources
from bnlang.analysis.workspace import Workspace
from bnlang.compiler import Compiler
from bnlang.data import Batch
from bnlang.errors import BnlangError
from bnlang.model import Network, Node
from bnlang.progress import Progress
from bnlang.scoring.validation import Forecast, Validation, compare, forecast_each, predictors
from bnlang.sources.cases import CaseSource
from bnlang.sources.folds import Folds
from bnlang.sources.provenance import standing

MOST_FOLDS = 100


def read_once(data: object) -> object:
    """A stream as a table, since a second reading may be empty or in another order. A pandas frame is no stream."""
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "isetitem"):
        import pyarrow as pa

        return pa.table(data)
    return data


def cross_validate(
    path: Path,
    text: str,
    data: object,
    name: str,
    targets: Sequence[str],
    given: Collection[str] | None,
    count: int,
    progress: Progress,
) -> list[Validation]:
    """For each target, in the source of this name. The net's other sources are learned from in every fold."""
    if not (isinstance(count, Integral) and 2 <= count <= MOST_FOLDS):
        raise BnlangError(f"the number of folds is from 2 to {MOST_FOLDS}, and not {count!r}")
    data = read_once(data)
    stated, sources = open_sources(Compiler().compile(text).network, path, data, progress)
    counted = [cases for each in sources if (cases := each.as_cases())]
    source = next(each for each in counted if each.name == name)
    folds, found = Folds(source, count), {target: list[list[Forecast]]() for target in targets}
    nodes = {target: predictors(stated, source, target, given) for target in targets}
    for fold in range(count):

        def tick(task: str, share: float, fold: int = fold) -> None:
            progress(f"fold {fold + 1} of {count}: {task}", share)

        def training(other: CaseSource, fold: int = fold) -> CaseSource:
            is_same = other.name == name or (other.cases.path and other.cases.path == source.cases.path)
            return folds.training(other, fold) if is_same else other

        known = list(map(training, counted))
        expert = numbered(stated, path, data, known)
        fit = fitted(_forgetting(stated, source), known, NewCases(["all"], known, by_lines=False), progress=tick)
        revised, reading = _revised(path, text, data, name, training, tick)
        for target in targets:
            own = list(folds.held_out(source, fold))
            others = _aligned(list(folds.held_out(reading, fold)), own, reading.covers(target))
            nets = [(expert, own), (fit, own), (revised, others)]
            found[target].append(forecast_each(nets, source, target, nodes[target]))
    return [compare(found[target], stated, source, target, nodes[target]) for target in targets]


def _revised(
    path: Path, text: str, data: object, name: str, training: Callable[[CaseSource], CaseSource], progress: Progress
) -> tuple[Network, CaseSource]:
    """What `revise --take` makes of the training cases, and all the cases as its `data` block reads them."""
    readings = {}

    def part(source: CaseSource) -> CaseSource:
        readings[source.name] = source
        return training(source)

    revision = Revision(path, text, data, progress=lambda: nullcontext(progress), workspace=Workspace(part=part))
    revision.take()
    return revision.analysis.network, readings[name]


def _aligned(revised: list[Batch], own: list[Batch], has_target: bool) -> list[Batch]:
    """The revision's reading of the cases, such as with labels swapped, if it still has them all."""
    is_same = len(revised) == len(own) and all(
        np.array_equal(a.lines, b.lines) for a, b in zip(revised, own, strict=True)
    )
    return revised if is_same and has_target else own


def _forgetting(network: Network, source: CaseSource) -> Network:
    """A row that rests on these cases has seen those held out, so it starts afresh: even, and worth one case."""

    def nodes() -> Iterator[Node]:
        for node in network.nodes.values():
            table = node.distribution
            kinds = {marks: standing(marks, source) in ("seen", "grown") for marks in set(table.marks)}
            if (is_seen := np.array([kinds[marks] for marks in table.marks])).any():
                # Only the numbers say what a hidden node's states mean.
                is_even = is_seen & source.recorded.issuperset(node.family)
                rows = np.where(is_even[:, None], 1 / len(node.states), table.rows)
                marks = tuple(() if kinds[each] else each for each in table.marks)
                ess = np.where(is_seen, 1.0, table.ess)
                yield node.with_table(rows=rows, ess=ess, blended=marks)

    return network.with_nodes(*nodes())
