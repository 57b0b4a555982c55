"""An `accept` no longer matches any finding.

The net or the data have changed, so there is nothing left to overrule. An `accept` without `in` covers every source,
and is stale only if it matches in none.

    accept disputed-table Smoker because "the clinic sees more smokers"

Delete it, so that it cannot hide a new dispute of the same thing.
"""

from collections.abc import Collection, Iterable, Iterator

from bnlang.audit.finding import Finding
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Network, Place
from bnlang.model.rules import AUDIT_RULES

NAME = "stale-accept"


def findings(network: Network, sources: Collection[str], matched: Iterable[Finding]) -> Iterator[Finding]:
    used = {finding.acceptance for finding in matched}
    for index, acceptance in enumerate(network.acceptances):
        # Without its source, nobody can say whether it would match.
        needs_none = AUDIT_RULES[acceptance.rule].needs == "net"
        was_tried = acceptance.source in sources if acceptance.source else sources or needs_none
        if was_tried and index not in used:
            message = f"this no longer matches any {acceptance.rule} finding"
            yield Finding(
                NAME, "info", Place("acceptance", "", index), message, nodes=acceptance.nodes, help="delete it"
            )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    yield Offer("Remove this accept", "remove-line", removes="accept")


RULE = Rule[None](NAME, fixes=_fixes, is_absence=True, is_faded=True)
