"""Some nodes seem to share a cause that the net lacks.

Either three or more nodes all depend on each other, and one unrecorded cause with two states explains that better than
the links between them would. Or two nodes depend on each other, and `tiers` or `forbid` say that neither causes the
other. This one finding takes the place of the links.

    forbid Carrier -> Wind
    forbid Wind -> Carrier      # yet they go together: both depend on the airport

Add a node for the cause, with a column if there is one. If you only need answers, links can stand in for it, where
they are allowed. The way that cases were chosen can also tie nodes together. Or overrule the finding:

    accept hidden-cause Carrier, Wind because "the airport is left out on purpose"
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypedDict

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.claims import Strata
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Link, Network, Place
from bnlang.model.names import spell
from bnlang.wording import listed, percent, plural

if TYPE_CHECKING:
    from bnlang.structure.latent import Latent

NAME = "hidden-cause"


class Evidence(TypedDict):
    links: list[list[str]]  # that would stand in for the cause
    margin: float


def finding(
    network: Network, source: str, latent: "Latent", strongest: Link, parents: tuple[str, ...], strata: Strata
) -> Finding:
    """`strata` holds the cases of the `strongest` of the links, by all the `parents` of its child."""
    members, test = latent.members, strata.test
    subject = ", ".join(map(spell, members))
    if math.isnan(latent.share):
        figures = f"G = {test.statistic:,.1f} on {test.df} df, {wording.p_value(test.log_p)}"
        label = f"they depend on each other, and neither may cause the other: {figures}"
    else:
        links = plural(len(latent.edits), "link")
        label = f"one cause, present in about {percent(latent.share)} of the cases, fits better than {links} among them"
    return Finding(
        NAME,
        "warning",
        Place("node", members[0]),
        f"`{source}` suggests that {listed(map(spell, members))} share a cause that the net lacks",
        source,
        members,
        label,
        wording.contrast(network, strongest.child, parents, strongest.parent, strata)[0],
        wording.overrule("add a node for the cause", NAME, subject),
        tuple(Remark("shares that cause", Place("node", name)) for name in members[1:]),
        Evidence(links=[list(edit.link) for edit in latent.edits], margin=latent.margin),
        subject,
        acceptance=covering(network, source, NAME, members),
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    links = plural(len(found.edits), "link")
    yield Offer(
        f"Add {links} to stand in for the cause, with rows from {spell(found.source)}", "add-link", found.repair
    )


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="nodes",
    is_local=False,
    plotted=lambda found: [Place("parent", link[1], link[0]) for link in RULE.evidence(found)["links"][:1]],
    title="{nodes} seem to share a cause that the net lacks",
    meaning="They go together in {side}, as if something unrecorded acted on all of them.\n"
    "The check tells the author: “{label}”.",
    decision="What could act on all of them? Add it to the net, or accept the finding and say why.",
)
