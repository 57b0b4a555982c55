"""A few cases hold what a stated 0 forbids.

A 0 is exact, so either these cases have a wrong cell, or the state is only rare. The finding gives their lines. The
rest of the audit goes on without them, so that a slip of the keyboard hides nothing and sets off nothing else. A case
that several tables forbid counts once, for the table that is furthest upstream.

    table {
      no: 0, 1          # 2 of 4,210 cases are `yes`
      yes: 0.7, 0.3
    }

Correct the cells, or soften the 0 to the share that the cases show. Or keep the 0 and set such cells aside, however
many come to be there:

    ignore Pregnant where "Pregnant" = "yes" and "Sex" = "male"

To keep the audit going without these cases only for as long as they are few, overrule the finding:

    accept impossible-case Pregnant because "the form was filled in for the partner"

They are few if the table forbids fewer than 10 cases, or a thousandth of them, and no one 0 forbids both three cases
and a twentieth of its row. More than that is a `disputed-table`.
"""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np

from bnlang.audit import wording
from bnlang.audit.acceptance import applicable, covering
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import Offer, Rule, disputed_table
from bnlang.data import Batch
from bnlang.model import Ignore, Ints, Network, Node, Place
from bnlang.model.names import spell, spell_ignore
from bnlang.sources.cases import CaseSource
from bnlang.sources.impossible import forbidden_cases, forbids_any, without_lines
from bnlang.stats.rows import distinct, normalised
from bnlang.wording import listed, plural

NAME = "impossible-case"
_FEW, _FEW_SHARE = 9, 1e-3  # of all cases, for one table
_CHANCE, _ROW_SHARE = 2, 0.05  # for one 0: so many slips may meet in any row, and more only in a busy one
_ALL_SHARE = 0.01  # for all tables together
_MOST_CITED = 8


class Zero(TypedDict):
    node: str
    given: dict[str, int]  # the parents that the cases record
    state: int
    row: int  # the written row that holds the 0
    cases: int
    size: int  # the cases of that row
    lines: list[int]


class Evidence(TypedDict):
    lines: list[int]
    zeros: list[Zero]  # the node's own first
    columns: dict[str, str]  # of the node's family


def set_aside(network: Network, source: CaseSource) -> tuple[CaseSource, list[Finding]]:
    """The source without its few impossible cases, and a finding for each table that is the first to forbid some."""
    with_zeros = [node for node in network.nodes.values() if not node.distribution.rows.all()]
    counted = (node for node in with_zeros if source.recorded.issuperset(node.family))
    source.cases.families([(node.name, node.parents) for node in counted])
    overruled = {name for _, each in applicable(network, source.name, disputed_table.NAME) for name in each.nodes}
    most = max(_FEW, int(_FEW_SHARE * source.size))
    forbidden = {
        node.name: cases
        for node in with_zeros
        if node.name not in overruled and forbids_any(source, node) and (cases := forbidden_cases(source, node, most))
    }
    findings, total = [], 0
    lines: list[int] = []
    for name in filter(forbidden.__contains__, network.order):
        own = forbidden[name].take(np.flatnonzero(~np.isin(forbidden[name].lines, lines)))
        zeros = list(_zeros(source, network[name], own))
        if zeros and all(zero["cases"] <= max(_CHANCE, _ROW_SHARE * zero["size"]) for zero in zeros):
            for other, cases in forbidden.items():
                shared = cases.take(np.flatnonzero(np.isin(cases.lines, own.lines)))
                zeros += _zeros(source, network[other], shared) if other != name else ()
            findings.append(_finding(network, source, own, zeros))
            lines, total = lines + own.lines.tolist(), total + own.count()
    if not findings or total > min(max(_CHANCE + 1, _ALL_SHARE * source.size), source.size / 10):
        return source, []
    source.memo.next_round()
    return without_lines(source, tuple(sorted(lines))), findings


def unexplained(findings: Sequence[Finding], causes: Sequence[Finding]) -> list[Finding]:
    """A misread column accounts for the impossible cases of the families that hold it."""
    misread = {name for cause in causes for name in cause.misread}
    return [
        found
        for found in findings
        if all(misread.isdisjoint((zero["node"], *zero["given"])) for zero in RULE.evidence(found)["zeros"])
    ]


def _zeros(source: CaseSource, node: Node, cases: Batch) -> Iterator[Zero]:
    if not len(cases):
        return
    table, columns = node.distribution, tuple(filter(source.covers, node.family))
    cells, index = distinct(np.stack([cases.columns[name] for name in columns], axis=1))
    for at, (*parents, state) in enumerate(cells.tolist()):
        given = {name: own for name, own in zip(columns, parents, strict=False) if own < source.cases.sizes[name]}
        row = _row(node, np.array([[given.get(name, 0) for name in node.parents]], np.intp))
        counted = source.cases.family(node.name, tuple(given))
        alike = (counted.configs == np.array(list(given.values()), np.intp)).all(1)
        if len(given) == len(node.parents) and not table.rows_combine:
            alike = table.row_of(counted.configs) == row
        size = counted.counts[alike].sum() * (source.size / source.cases.total)
        count, lines = cases.count(index == at), cases.lines[index == at].tolist()
        yield Zero(
            node=node.name, given=given, state=state, row=row, cases=count, size=max(round(size), count), lines=lines
        )


def _row(node: Node, config: Ints) -> int:
    """The last that acts, which where causes combine is the leak, if there is one."""
    return int(np.flatnonzero(node.distribution.active(config)[0]).max(initial=0))


def _finding(network: Network, source: CaseSource, cases: Batch, zeros: list[Zero]) -> Finding:
    first, name = zeros[0], zeros[0]["node"]

    def spelled(zero: Zero) -> str:
        given = zero["given"]
        return wording.probability(network, zero["node"], zero["state"], list(given), list(given.values()))

    columns = {each: source.cases.columns[each] for each in network[name].family if source.covers(each)}
    cited = sorted((line, index) for index, zero in enumerate(zeros) if zero["node"] == name for line in zero["lines"])
    others = list(dict.fromkeys(spell(zero["node"]) for zero in zeros if zero["node"] != name))
    notes = [f"the table{'s' * (len(others) > 1)} of {listed(others)} would forbid some of the same"] * bool(others)
    notes += [f"only the first {_MOST_CITED} are cited here"] * (len(cited) > _MOST_CITED)
    return Finding(
        NAME,
        "warning",
        Place("number", name, first["row"], first["state"]),
        f"`{source.name}` has {plural(cases.count(), 'case')} that the table of {spell(name)} rules out",
        source.name,
        (name,),
        f"{first['cases']:,} of {plural(first['size'], 'case')} {'is' if first['cases'] == 1 else 'are'} "
        f"{spell(network[name].states[first['state']])}, against 0",
        (*notes, f"the net was judged without {'this case' if cases.count() == 1 else 'these cases'}"),
        wording.overrule("correct the cells or set them aside, soften the 0", NAME, spell(name)),
        tuple(Remark(f"a case that {spelled(zeros[at])} = 0 forbids", line=line) for line, at in cited[:_MOST_CITED]),
        Evidence(lines=cases.lines.tolist(), zeros=zeros, columns=columns),
        spell(name),
        acceptance=covering(network, source.name, NAME, (name,)),
    )


def _softened(node: Node, zeros: Sequence[Zero]) -> Node:
    """Each 0 becomes its cases' share of the row, by the rule of succession where the row has few."""
    rows, shares = node.distribution.rows, np.zeros(node.distribution.rows.shape)
    for zero in zeros:
        shares[zero["row"], zero["state"]] += zero["cases"] / (zero["size"] + 2)
    softened = normalised(rows * (1 - shares.sum(1, keepdims=True)).clip(min=0.5) + shares)
    changed = shares.any(1, keepdims=True)
    return node.with_table(rows=np.where(changed, softened, rows))


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    zeros = RULE.evidence(found)["zeros"]
    names = dict.fromkeys(zero["node"] for zero in zeros)
    nodes = tuple(_softened(network[name], [zero for zero in zeros if zero["node"] == name]) for name in names)
    if all(len(node.distribution.rows) for node in nodes):
        what = "0 that forbids" if len(zeros) == 1 else "zeros that forbid"
        yield Offer(f"Soften the {what} these cases", "soften-zero", nodes, is_taken=False)
    # One wrong cell is likeliest to be in a column that all the zeros share.
    name, columns = found.nodes[0], RULE.evidence(found)["columns"]
    shared = (each for each in (name, *columns) if all(each in (zero["node"], *zero["given"]) for zero in zeros))
    blamed, lines = next(shared, name), []
    for zero in (zero for zero in zeros if zero["node"] == name):
        cells = {name: zero["state"], **zero["given"]}
        first, *others = ((columns[each], (network[each].states[state],)) for each, state in cells.items())
        lines.append(spell_ignore(Ignore((blamed,), *first, tuple(others))))
    yield Offer(f"Set these cells of {spell(blamed)} aside", "ignore-cells", options=tuple(lines))


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="nodes",
    is_local=False,
    plotted=lambda found: [Place("row", zero["node"], zero["row"]) for zero in RULE.evidence(found)["zeros"]],
    title="A few cases hold what the net rules out for {0}",
    meaning="The net gives these cases no chance at all, so either they were recorded wrongly or the state is only "
    "rare.\nThe check tells the author: “{label}”.",
    decision="Are these cases right? Correct them or set them aside. If they are right, soften the 0.",
)
