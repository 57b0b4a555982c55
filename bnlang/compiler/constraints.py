"""`tiers` and `forbid` declarations, and the links that break them."""

from collections.abc import Iterable

from bnlang.compiler.report import Report
from bnlang.compiler.scope import Scope
from bnlang.compiler.source_map import SourceMap
from bnlang.diagnostics import Related, Severity
from bnlang.model import Network, Place, Prohibition, Tier
from bnlang.model.names import quote, spell, spell_link
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown


def read_tiers(block: Syntax, scope: Scope) -> list[tuple[Tier, Syntax]]:
    """After a mistake only what is certain is kept, since `*` would take in a misspelt node and forbid its links."""
    report = scope.report
    failures = report.failures
    lines = block.all("tier")
    wildcards = [line for line in lines if line.find("any")]
    for again in wildcards[1:]:
        report.duplicate(again, wildcards[0], "only one tier can hold all other nodes")

    first: dict[str, tuple[Syntax, Syntax]] = {}  # a node's tier, and the name that puts it there
    listed: list[tuple[dict[str, tuple[str, ...]], Syntax]] = []
    repeated: set[str] = set()
    for line in lines:
        names = report.distinct(line.all("reference"))
        members = {text: scope.members(name) for text, name in names.items()}
        for text, name in names.items():
            twice = [node for node in members[text] if first.setdefault(node, (line, name))[0] is not line]
            if twice:
                through = "" if twice[0] == text else f", a member of {shown(text)},"
                report.duplicate(name, first[twice[0]][1], f"{shown(twice[0])}{through} is in two tiers")
            repeated.update(twice)
        listed.append((members, line))

    is_sound = report.failures == failures and not block.is_broken
    tiers = [
        (tuple(name for name, nodes in members.items() if nodes and repeated.isdisjoint(nodes)), line)
        for members, line in listed
    ]
    return [(tier, line) for tier, line in tiers if tier or is_sound]


def read_prohibition(declaration: Syntax, scope: Scope) -> Prohibition | None:
    ends = declaration.all("reference", "any")
    if not all([end.kind == "any" or scope.members(end) for end in ends]):  # noqa: C419 - both ends are reported
        return None
    parent, child = (None if end.kind == "any" else end.text for end in ends)
    return Prohibition(parent, child, "".join(declaration.texts("reason")))


def check_links(network: Network, source_map: SourceMap, proposals: Iterable[Syntax], report: Report) -> None:
    """A forbidden link stays in the net, whose numbers are sound all the same."""
    if not (network.tiers or network.prohibitions):
        return

    def complain(parent: str, child: str, where: Place | Syntax, severity: Severity, lead: str) -> None:
        if not (place := network.constraints.forbidding(parent, child)):
            return
        if place.kind == "tier":
            why, keyword = f"{spell(parent)} is in a later tier than {spell(child)}", "tiers"
            earlier = source_map.span(place._replace(item=network.constraints.tier(child)))
            related = [Related(f"the tier of {spell(child)}", earlier)]
            related.append(Related(f"the later tier of {spell(parent)}", source_map.span(place)))
        else:
            reason, keyword = network.prohibitions[int(place.item or 0)].reason, "forbid"
            why = quote(reason) if reason.strip() else ""
            related = [Related("it is forbidden here", source_map.span(place))]
        report.add(
            "forbidden-link",
            severity,
            source_map.span(where) if isinstance(where, Place) else where,
            f"{lead} {spell_link(parent, child)}{f': {why}' if why else ''}",
            help=f"remove or reverse the link, or change the `{keyword}`"
            if network.allows(child, parent)
            else f"remove the link, or change the `{keyword}`",
            nodes=(parent, child),
            related=tuple(related),
        )

    for parent, child in network.links:
        complain(parent, child, Place("parent", child, parent), "error", "the net has the forbidden link")
    for change in (change for proposal in proposals for change in proposal.all("change")):
        link = parent, child = change.texts("reference")
        is_new = all(name in network.nodes for name in link) and parent not in network[child].parents
        if is_new and change["keyword"].text == "add":
            complain(parent, child, change, "warning", "this proposal adds the forbidden link")
