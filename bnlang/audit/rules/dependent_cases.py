"""The cases are not independent draws, so they are worth fewer than they number.

Taken at face value, such cases would dispute a sound net all over. The net is therefore judged as if the `data` block
already had the line that the fix writes. There are three signs, and none of them depends on the net's links or numbers:

    cluster "patient"      # cases that share a value of a column that no node reads are more alike than others
    cluster *              # rare cases occur twice, or some other number of times, far more often than chance allows
    survey-weight "w"      # in place of `weight`, whose numbers cannot be counts of identical cases

Add the line. Repeated rows are better removed from the file, if you can tell which they are. A column such as an
occupation can look like a cluster because it bears on the nodes. If the cases were drawn one by one all the same, write
`random-sample` in the block.
"""

from collections.abc import Iterator
from typing import TypedDict

from bnlang.audit.finding import Finding
from bnlang.audit.rules import Offer, Rule
from bnlang.data.problems import show
from bnlang.model import Network, Place
from bnlang.model.names import quote
from bnlang.sources.cases import CaseSource
from bnlang.wording import plural

NAME = "dependent-cases"


class Evidence(TypedDict):
    kind: str  # "cluster", "repeats" or "weights"
    column: str | None
    line: str  # for the `data` block
    cases: int
    effective_cases: int


def findings(source: CaseSource) -> Iterator[Finding]:
    if not (found := source.design.dependence):
        return
    name, column = f"`{source.name}`", quote(" ".join(found.column.splitlines()))
    if found.kind == "weights":
        line, message = f"survey-weight {column}", f"the weights of {name} cannot be counts of identical cases"
        sign = f"hardly any of the {source.size:,} rows has a {show(found.column)} of 1 or 2, as rare cases would"
    elif found.kind == "repeats":
        line, message = "cluster *", f"{name} holds repeated cases"
        times = "twice" if found.copies == 2 else f"{found.copies} times"
        sign = (
            f"{found.repeated:,} distinct cases occur exactly {times} and {found.single:,} once, which chance cannot do"
        )
    else:
        assert source.design.cluster
        line, message = (
            f"cluster {column}",
            f"the cases of {name} with the same {show(found.column)} are not independent",
        )
        sign = (
            f"they are more alike within the {int(source.design.cluster.values.max()) + 1:,} values than between them"
        )
    worth = f"{plural(source.size, 'case')} are worth about {source.effective_size:,} independent ones"
    evidence = Evidence(
        kind=found.kind,
        column=found.column or None,
        line=line,
        cases=source.size,
        effective_cases=source.effective_size,
    )
    yield Finding(
        NAME,
        "warning",
        Place("source", source.name),
        message,
        source.name,
        label=worth,
        notes=(sign, f"the net was judged as if the block said `{line}`"),
        help=f"add `{line}` to the `data` block, or `random-sample` if the cases were drawn one by one",
        evidence=evidence,
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    evidence = RULE.evidence(found)
    replaces = "weight" if evidence["kind"] == "weights" else ""
    yield Offer(f"Declare {evidence['line']}", "declare-design", options=(evidence["line"],), removes=replaces)


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    title="The cases are worth fewer than they number",
    meaning="It seems that {side} are no independent draws: {label}. Taken at face value they would dispute even a "
    "sound net, so the rest of this report allows for it.",
    decision="How were the cases gathered? Declare it with <code>{evidence[line]}</code>, "
    "or declare them a random sample.",
)
