"""The data disagree with the numbers in a table.

Each number is held against the cases of its row, allowing for chance, for the row's `ess` and for the net's
`tolerance`. A row that covers several parent states is judged in each of them and on their sum. A stated 0 is exact:
one case that it forbids is a dispute, and the finding gives that case's line. All the disputed rows of a table make
one finding.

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

import numpy as np
from numpy.typing import NDArray

from bnlang.audit import wording
from bnlang.audit.acceptance import applicable
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.revision import Cells, RevisedTable, examine, revise
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import ANY, Floats, Ints, Node, Place
from bnlang.model.names import spell, spell_row
from bnlang.sources.fitting import fit_rows
from bnlang.wording import number, plural

RULE = "disputed-table"
_MOST_LISTED = 8


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    accepted = list(applicable(copy.expert, copy.source.name, RULE))
    for name, node in copy.tables.items():
        copy.tick()
        tested = ~copy.excused[name] if name in copy.excused else None
        if not (dispute := _dispute(copy, node, tested)):
            continue
        yield dispute
        for index, acceptance in accepted:
            if acceptance.nodes != (name,):
                continue
            if acceptance.row is None:
                yield replace(dispute, acceptance=index)
            elif part := _row_dispute(copy, node, acceptance.row, tested):
                yield replace(part, acceptance=index)


def _dispute(copy: WorkingCopy, node: Node, tested: NDArray[np.bool_] | None, is_part: bool = False) -> Dispute | None:
    source, tolerance, level = copy.source, copy.expert.tolerance, copy.levels.table

    def test() -> tuple[Cells, float]:
        configs, counts = source.family(node.name, node.parents)
        kept = slice(None) if tested is None else tested
        cells = examine(node.distribution, configs[kept], counts[kept], tolerance)
        return cells, float(cells.log_p.min(initial=0.0))

    key = RULE, node, tolerance, None if tested is None else tested.tobytes()
    cells, log_p = source.memo(key, test)
    if log_p > level:
        return None
    revision = source.memo((*key, level), lambda: revise(node.distribution, cells, level, tolerance))
    resolve = partial(_resolve, node=node, cells=cells, revision=revision, part=tested if is_part else None)
    return Dispute(RULE, (node.name,), revision.gain, node.family, resolve)


def _row_dispute(
    copy: WorkingCopy, node: Node, pattern: tuple[int, ...], tested: NDArray[np.bool_] | None
) -> Dispute | None:
    """The dispute of the row that an `accept` names, if there is one."""
    table, configs = node.distribution, copy.source.family(node.name, node.parents)[0]
    written = np.flatnonzero((table.patterns == pattern).all(1))
    if table.rows_combine:
        whole = _dispute(copy, node, tested)
        assert whole and isinstance(whole.resolve, partial)
        if not np.isin(written, whole.resolve.keywords["revision"].rows).any():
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
    copy: WorkingCopy, node: Node, cells: Cells, revision: RevisedTable, part: NDArray[np.bool_] | None
) -> Finding:
    name, source = node.name, copy.source
    repair = source.memo((RULE, revision.distribution), lambda: replace(node, distribution=revision.distribution))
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
    counts = node.distribution.row_counts(*source.family(name, node.parents))
    log_p = float(max(cells.log_p.min(), -1e6))
    found = finding(copy, repair, labels, figures[revision.rows[0]][1], counts, log_p)
    return replace(
        found,
        related=(*_forbidden(copy, node, cells), *found.related),
        evidence={**found.evidence, "new_rows": revision.new_rows},
    )


def _label(copy: WorkingCopy, node: Node, cells: Cells, row: int, test: int, state: int) -> str:
    counted = wording.share(cells.counts[test, state], cells.counts[test].sum())
    stated = number(cells.theta[test, state])
    if test >= len(cells.configs):
        if node.distribution.rows_combine:
            return f"{counted} are {spell(node.states[state])} with this cause, where the net expects {stated}"
    elif (cells.configs[test] != node.distribution.patterns[row]).any():
        name = wording.probability(copy.expert, node.name, state, node.parents, cells.configs[test])
        return f"{name} is {stated} in the net, and {counted}"
    return f"{counted} are {spell(node.states[state])}, against {stated}"


def _forbidden(copy: WorkingCopy, node: Node, cells: Cells) -> Iterator[Remark]:
    for test, state in np.argwhere(np.isinf(cells.log_p[: len(cells.configs)]))[:3].tolist():
        if cells.theta[test, state] == 0:
            case = tuple(zip(node.family, (*cells.configs[test].tolist(), state), strict=True))
            line = copy.source.memo(("where", case), partial(copy.source.cases.where, dict(case)))
            name = wording.probability(copy.expert, node.name, state, node.parents, cells.configs[test])
            yield Remark(f"a case that {name} = 0 forbids", line=line)


def finding(
    copy: WorkingCopy, repair: Node, labels: dict[int, str], state: int, counts: Floats, log_p: float
) -> Finding:
    """`labels` has the figures of each disputed row, worst first; `state` is the worst row's worst number."""
    source, node = copy.source.name, copy.expert[repair.name]
    worst, *others = labels
    more = f" and {plural(len(others), 'more row')}" if others else ""
    return Finding(
        RULE,
        "warning",
        Place("number", node.name, worst, state),
        f"`{source}` disagrees with {spell_row(copy.expert, node, worst)}{more}",
        source,
        (node.name,),
        labels[worst],
        help=wording.overrule(f"revise the row{'s' if others else ''}", RULE, spell(node.name)),
        related=tuple(Remark(labels[row], Place("row", node.name, row)) for row in others[:_MOST_LISTED]),
        evidence={
            "log_p": log_p,
            "rows": [{"row": row, "counts": counts[row].tolist(), "size": float(counts[row].sum())} for row in labels],
            "fingerprint": _fingerprint(copy, node),
        },
        subject=spell(node.name),
        rows=tuple(labels),
        repair=(repair,),
    )


def _fingerprint(copy: WorkingCopy, node: Node) -> str | None:
    """None if the counts cannot be blended in: no row has an ess, or some of the cases were blended before."""
    cases = copy.source.cases
    if np.isinf(node.distribution.ess).all():
        return None
    return cases.fingerprint if cases.without(set(node.blended) - {cases.fingerprint}) is cases else None
