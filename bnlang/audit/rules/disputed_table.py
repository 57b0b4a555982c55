"""The data disagree with the numbers in a table.

Each number is held against the cases of its row, allowing for chance, for the row's `ess` and for the net's
`tolerance`. A row that covers several parent states is judged in each of them and on their sum. A stated 0 is exact:
a few cases that it forbids are an `impossible-case`, and more are a dispute that gives their first lines. All the
disputed rows of a table make one finding.

    table {
      yes: 0.6, 0.4     # 1,805 of 2,515 cases: 0.718
      no:  0.3, 0.7
    }

Revise the row, blend it with the data, lower its `ess` if you are less sure of it than the net says, or overrule the
finding for the table or for one row:

    accept disputed-table Bronchitis(yes) because "the clinic sees the worst cases"
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from bnlang.audit import wording
from bnlang.audit.acceptance import applicable
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.revision import Cells, RevisedTable, examine, revise
from bnlang.audit.rules import Offer, Rule
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import ANY, Floats, Ints, Network, Node, Place
from bnlang.model.names import spell, spell_row
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import fit_rows
from bnlang.sources.memo import remembered
from bnlang.wording import number, plural

NAME = "disputed-table"
_MOST_LISTED = 8


class Row(TypedDict):
    row: int
    counts: list[float]
    size: float | None  # None in an exact opinion, whose counts are its probabilities


class Evidence(TypedDict):
    log_p: float | None
    rows: list[Row]
    new_rows: NotRequired[int]


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    accepted = list(applicable(copy.expert, copy.source.name, NAME))
    for name, node in copy.tables.items():
        copy.tick()
        tested = ~copy.excused[name] if name in copy.excused else None
        if not (dispute := _dispute(copy, node, tested)):
            continue
        for index, acceptance in accepted:
            if acceptance.nodes == (name,):
                if acceptance.row is None:
                    break
                if part := _row_dispute(copy, node, acceptance.row, tested):
                    yield replace(part, acceptance=index)
        yield dispute


def _dispute(copy: WorkingCopy, node: Node, tested: NDArray[np.bool_] | None, is_part: bool = False) -> Dispute | None:
    source, tolerance, level = copy.source, copy.expert.tolerance, copy.levels.table
    mask = None if tested is None else tested.tobytes()
    cells, log_p = _tested(source, node, tolerance, mask)
    if log_p > level:
        return None
    revision, repair = _revised(source, node, tolerance, mask, level)
    resolve = partial(_resolve, node, cells, revision, repair, tested if is_part else None)
    return Dispute(NAME, (node.name,), revision.gain, node.family, resolve, rows=revision.rows)


@remembered
def _tested(source: CaseSource, node: Node, tolerance: float, mask: bytes | None) -> tuple[Cells, float]:
    configs, counts = source.family(node.name, node.parents, node.distribution)
    kept = slice(None) if mask is None else np.frombuffer(mask, bool)
    cells = examine(node.distribution, configs[kept], counts[kept], tolerance)
    return cells, float(cells.log_p.min(initial=0.0))


@remembered
def _revised(
    source: CaseSource, node: Node, tolerance: float, mask: bytes | None, level: float
) -> tuple[RevisedTable, Node]:
    revision = revise(node.distribution, _tested(source, node, tolerance, mask)[0], level, tolerance)
    return revision, replace(node, distribution=revision.distribution)


def _row_dispute(
    copy: WorkingCopy, node: Node, pattern: tuple[int, ...], tested: NDArray[np.bool_] | None
) -> Dispute | None:
    """The dispute of the row that an `accept` names, if there is one."""
    table, configs = node.distribution, copy.source.family(node.name, node.parents)[0]
    written = np.flatnonzero((table.patterns == pattern).all(1))
    if table.rows_combine:
        whole = _dispute(copy, node, tested)
        if not (whole and np.isin(written, whole.rows).any()):
            return None
        return replace(whole, resolve=partial(_resolve_cause, whole=whole, node=node, row=int(written[0])))
    covered = table.row_of(configs) == written[0] if len(written) else _matches(configs, pattern)
    return _dispute(copy, node, covered if tested is None else covered & tested, is_part=True)


def _matches(configs: Ints, pattern: tuple[int, ...]) -> NDArray[np.bool_]:
    return np.asarray(((configs == pattern) | (np.array(pattern) == ANY)).all(1))


def _resolve_cause(copy: WorkingCopy, whole: Dispute, node: Node, row: int) -> Finding:
    found = whole.resolve(copy)
    free = np.arange(len(node.distribution.rows)) == row
    revised = replace(
        node, distribution=fit_rows(node.distribution, *copy.source.family(node.name, node.parents), free)
    )
    copy.tables[node.name] = copy.claims[node.name] = revised
    return found


def _resolve(
    node: Node, cells: Cells, revision: RevisedTable, repair: Node, part: NDArray[np.bool_] | None, copy: WorkingCopy
) -> Finding:
    name, source = node.name, copy.source
    if part is None:
        del copy.tables[name]
        copy.claims.pop(name, None)
    else:
        copy.excuse(name, part)
        if name in copy.claims and copy.claims[name].parents == node.parents:
            copy.claims[name] = repair
    if copy.network[name].parents == node.parents:
        copy.repair(repair)

    failing = cells.failing(copy.levels.table)
    figures = {}
    for row in revision.rows:
        own = np.flatnonzero(failing & (cells.row == row))
        tests = own if len(own) else np.flatnonzero(failing)
        at, state = np.unravel_index(cells.log_p[tests].argmin(), (len(tests), len(node.states)))
        figures[row] = int(tests[at]), 0 if len(node.states) == 2 and cells.theta[tests[at], 1] else int(state)
    labels = {row: _label(copy, node, cells, row, *cell) for row, cell in figures.items()}
    table, family = node.distribution, source.family(name, node.parents, node.distribution)
    if table.is_linear:
        counts = table.row_counts(*family)
    else:  # its E-step is only a step
        counts = fit_rows(table, *family, np.isin(range(len(table.rows)), revision.rows)).equivalent_counts(*family)
    for row in labels:
        if ratio := table.odds_ratio(row, counts[row]):
            labels[row] += f"; their odds ratio is {ratio:.3g}"
    log_p = float(max(cells.log_p.min(), -1e6))
    found = counted(source, copy.expert, repair, labels, figures[revision.rows[0]][1], counts, log_p)
    evidence = RULE.evidence(found) | {"new_rows": revision.new_rows}
    return replace(found, related=(*_forbidden(copy, node, cells), *found.related), evidence=evidence)


def _label(copy: WorkingCopy, node: Node, cells: Cells, row: int, test: int, state: int) -> str:
    share = wording.share(cells.counts[test, state], cells.counts[test].sum())
    stated = number(cells.theta[test, state])
    if test >= len(cells.configs):
        if node.distribution.rows_combine:
            which = "with this cause" if (node.distribution.patterns[row] != ANY).any() else "in all"
            return f"{share} are {spell(node.states[state])} {which}, where the net expects {stated}"
    elif (cells.configs[test] != node.distribution.patterns[row]).any():
        name = wording.probability(copy.expert, node.name, state, node.parents, cells.configs[test])
        return f"{name} is {stated} in the net, and {share}"
    return f"{share} are {spell(node.states[state])}, against {stated}"


def _forbidden(copy: WorkingCopy, node: Node, cells: Cells) -> Iterator[Remark]:
    for test, state in np.argwhere(np.isinf(cells.log_p[: len(cells.configs)]))[:3].tolist():
        if cells.theta[test, state] == 0:
            case = tuple(zip(node.family, (*cells.configs[test].tolist(), state), strict=True))
            line = copy.source.where(case)
            name = wording.probability(copy.expert, node.name, state, node.parents, cells.configs[test])
            yield Remark(f"a case that {name} = 0 forbids", line=line)


def counted(
    source: CaseSource, network: Network, repair: Node, labels: dict[int, str], state: int, counts: Floats, log_p: float
) -> Finding:
    """The finding from cases. `labels` has each disputed row's figures, and `state` is the worst row's worst number."""
    name, (worst, *_) = repair.name, labels
    rows = [Row(row=row, counts=counts[row].tolist(), size=float(counts[row].sum())) for row in labels]
    remarks = [
        Remark(label, Place("number", name, row, state) if row == worst else Place("row", name, row))
        for row, label in labels.items()
    ]
    evidence = Evidence(log_p=log_p, rows=rows)
    return finding(network, source.name, repair, remarks, evidence, is_counted=True)


def finding(
    network: Network, source: str, repair: Node, remarks: list[Remark], evidence: Evidence, *, is_counted: bool = False
) -> Finding:
    """`remarks` has the figures of each row of the evidence, worst first."""
    node, (worst, *others), rows = network[repair.name], remarks, tuple(each["row"] for each in evidence["rows"])
    more = f" and {plural(len(others), 'more row')}" if others else ""
    action = "revise the rows" if others and is_counted else "revise the row"
    assert worst.place
    return Finding(
        NAME,
        "warning",
        worst.place,
        f"`{source}` disagrees with {spell_row(network, node, rows[0])}{more}",
        source,
        (node.name,),
        worst.message,
        help=wording.overrule(action, NAME, spell(node.name), "" if is_counted else source),
        related=tuple(others[:_MOST_LISTED]),
        evidence=evidence,
        subject=spell(node.name),
        rows=rows,
        repair=(repair,),
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    rows, source = "row" if len(found.rows) == 1 else "rows", spell(found.source)
    yield Offer(f"Take the {rows} from {source}", "take-row", found.repair)


def _plotted(found: Finding) -> list[Place] | None:
    """A row that ignores a parent may be right on average, so the plot must vary that parent."""
    return [Place("parent", found.nodes[0], found.ignores)] if found.ignores else None


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="nodes",
    plotted=_plotted,
    title="The net's numbers for {0} do not match {side}",
    meaning="The gap is larger than {doubt} can explain.\nWhere the two are furthest apart:",
)
