"""The data neither confirm nor dispute a link.

The cases do not show the link, but at its stated strength they would not be expected to. The hint says about how many
cases it takes to see it four times in five.

    parents Seal, Humidity      # about 40,000 cases would show Humidity -> Leak; there are 5,000

Nothing needs to change. Collect more cases if the link matters, or silence the hint:

    accept too-little-data Humidity -> Leak because "known from the maker's tests"
"""

import math
from collections.abc import Iterator
from typing import TypedDict

from bnlang.audit.claims import claim, unsupported
from bnlang.audit.finding import Finding
from bnlang.audit.rules import Rule
from bnlang.audit.rules.idle_link import idle_parents
from bnlang.audit.working import WorkingCopy
from bnlang.model import Node, Place
from bnlang.model.names import spell_link
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.tails import noncentrality_needed
from bnlang.wording import plural

NAME = "too-little-data"


class Evidence(TypedDict):
    cases: int
    cases_needed: int | None


def cases_needed(source: CaseSource, node: Node, parent: str) -> float:
    shape = node.distribution.parent_shape
    values = shape[node.parents.index(parent)]
    df = min(math.prod(shape) // values, 10**6) * (values - 1) * (len(node.states) - 1)
    information = claim(source, node, parent).information
    return noncentrality_needed(df) / (2 * information) if df and information > 1e-15 else math.inf


def findings(copy: WorkingCopy) -> Iterator[Finding]:
    source = copy.source
    for name, node in copy.claims.items():
        if name not in copy.repaired and unsupported(source, node.name, node.parents):
            yield from _hints(source, node)


@remembered
def _hints(source: CaseSource, node: Node) -> list[Finding]:
    hints = []
    for parent in unsupported(source, node.name, node.parents):
        if parent in idle_parents(node):
            continue
        needed, cases = cases_needed(source, node, parent), int(claim(source, node, parent).strata.counts.sum())
        subject = spell_link(parent, node.name)
        if cases < needed < math.inf:
            label = f"it takes about {float(f'{needed:.2g}'):,.0f} cases to see it; there are {cases:,}"
        else:
            label = f"{plural(cases, 'case')} do not show it, and do not rule it out"
        message = f"`{source.name}` has too little data to judge {subject}"
        evidence = Evidence(cases=cases, cases_needed=round(needed) if needed < math.inf else None)
        place, link = Place("parent", node.name, parent), (parent, node.name)
        hints.append(
            Finding(NAME, "hint", place, message, source.name, link, label, evidence=evidence, subject=subject)
        )
    return hints


RULE = Rule[Evidence](NAME, check_cases=findings, role="untested")
