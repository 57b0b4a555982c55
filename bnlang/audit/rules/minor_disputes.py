"""There are more disputes than are worth reading one by one.

In real data nearly everything depends a little on everything. Past ten disputes from one source, ten stay warnings:
first all that move a declared answer by more than `tolerance`, however many, and then the largest. The rest are info,
under this one warning.
A dispute's size is what its repair gains, in bits for each case.

Deal with the warnings first, and the next ten will take their place. Or settle every dispute below a size, but for
those that move an answer:

    accept minor-disputes below 0.005 because "too small to change a decision"
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_UP, Context
from typing import TypedDict

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import Rule, rough_numbers, rule
from bnlang.model import Network, Place
from bnlang.wording import numeral, percent, plural

NAME = "minor-disputes"
MOST_WARNINGS = 10  # by choice: about as many as anyone reads at one sitting


class Evidence(TypedDict):
    disputes: int
    share: float  # of the gain of all the source's disputes
    below: float  # in bits a case


def gathered(network: Network, source: str, cases: float, findings: Sequence[Finding]) -> list[Finding]:
    def size(found: Finding) -> float:
        return max(found.gain, 0.0) / cases / math.log(2)

    disputes = [
        found
        for found in findings
        if found.severity == "warning" and found.acceptance is None and rule(found.rule).marks and found.gain
    ]

    # A misread column makes the rest of the audit blind around it, so it is never minor.
    def stays(found: Finding) -> bool:
        return found.largest_move > network.tolerance or bool(found.misread)

    disputes.sort(key=lambda found: (not stays(found), -round(found.gain, 6), found.nodes))
    still = [each for each in disputes if not stays(each)]
    covered = ((each, covering(network, source, NAME, (), size=size(each))) for each in still)
    changed = {id(each): replace(each, acceptance=index) for each, index in covered if index is not None}
    late = {id(each) for each in [each for each in disputes if id(each) not in changed][MOST_WARNINGS:]}
    summary = []
    if minor := [each for each in still if id(each) in late]:
        below = float(Context(2, ROUND_UP).create_decimal_from_float(size(minor[0]) * (1 + 1e-9) + 1e-12))
        share = sum(map(size, minor)) / max(sum(map(size, disputes)), 1e-300)
        subject = f"below {numeral(below)}"
        whole = Finding(
            NAME,
            "warning",
            Place("source", source),
            f"`{source}` has {plural(len(minor), 'smaller dispute')}, listed as info",
            source,
            tuple(dict.fromkeys(name for each in minor for name in each.nodes)),
            f"together they are {percent(share)} of the misfit, and each is below {numeral(below)} bits a case",
            help=wording.overrule("deal with the warnings first", NAME, subject),
            related=tuple(Remark(each.message, each.place) for each in minor),
            evidence=Evidence(disputes=len(minor), share=share, below=below),
            subject=subject,
        )
        changed |= {id(each): rough_numbers.under(each, whole, "one of the") for each in minor}
        summary.append(whole)
    return [*(changed.get(id(each), each) for each in findings), *summary]


RULE = Rule[Evidence](
    NAME,
    role="dispute",
    is_local=False,
    plotted=lambda found: (),
    title="There are {evidence[disputes]} smaller disputes with {side}",
    meaning="In real cases nearly everything depends a little on everything. "
    "None of these moves a declared answer by more than the net's tolerance.",
    decision="Could differences this small change a decision? If not, accept them all with one line.",
)
