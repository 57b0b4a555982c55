"""The data dispute a group of nodes as a whole.

So many members of a `group` are in dispute that one cause is likelier than a separate one for each: the expert
knows the hydraulics but not the electrics, or one logger records all those columns badly. This one finding takes the
place of the members' own, and lists them.

    group Electrics { Voltage, Relay, Motor }

Have someone else look over that part of the net, `ignore` the group's columns, or overrule the finding:

    accept disputed-group Electrics because "the old logger is being replaced"
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding, Misreading, Remark
from bnlang.audit.rules import disputed_node, rule
from bnlang.model import Network, Place
from bnlang.model.names import spell
from bnlang.stats.confusion import Confusion
from bnlang.stats.rows import naming_penalty
from bnlang.wording import listed

NAME = "disputed-group"


def is_one_cause(network: Network, group: str, disputed: int) -> bool:
    """Whether it is shorter to name the group and say yes or no for each member, than to name each disputed one."""
    naming = naming_penalty(len(network.nodes))
    return disputed >= 2 and naming + len(network.groups[group]) * math.log(2) < disputed * naming


def misread_together(network: Network, source: str, group: str, confusions: Mapping[str, Confusion]) -> Finding:
    remarks = [
        Remark(f"{spell(name)}: {disputed_node.describe(network[name], confusion)}", Place("node", name))
        for name, confusion in confusions.items()
    ]
    misread = {name: disputed_node.misreading(network[name], each) for name, each in confusions.items()}
    return finding(network, source, group, list(confusions), remarks, misread, confusions.values())


def gathered(network: Network, source: str, findings: Sequence[Finding]) -> list[Finding]:
    """The findings, with those that are about the members of one group made into one where that says it better."""
    found = list(findings)
    for group, members in sorted(network.groups.items(), key=lambda item: -len(item[1])):
        whole = [each for each in found if each.place == Place("group", group)]
        acceptance = covering(network, source, NAME, members, group=group)
        # Overruling one member as well must not shrink an accepted group into warnings about the others.
        single = (
            each for each in found if each.severity == "warning" and each.rule != NAME and rule(each.rule).is_local
        )
        own = (each for each in single if each.nodes[-1] in members)
        parts = whole + [each for each in own if each.acceptance is None or acceptance is not None]
        named = {
            name for part in parts for name in (RULE.evidence(part)["members"] if part in whole else part.nodes[-1:])
        }
        if len(parts) < 2 or not is_one_cause(network, group, len(named)):
            continue
        remarks = [
            remark
            for part in parts
            for remark in (part.related if part in whole else [Remark(f"{part.message}: {part.label}", part.place)])
        ]
        misread = {name: each for part in parts for name, each in part.misread.items()}
        merged = finding(network, source, group, [name for name in members if name in named], remarks, misread)
        found = [each for each in found if each.acceptance is not None or all(each is not part for part in parts)]
        found.append(
            replace(
                merged,
                repair=tuple({node.name: node for part in parts for node in part.repair}.values()),
                edits=tuple(edit for part in parts for edit in part.edits),
                gain=sum(part.gain for part in parts),
                acceptance=acceptance,
            )
        )
    return found


def finding(
    network: Network,
    source: str,
    group: str,
    disputed: list[str],
    remarks: Sequence[Remark],
    misread: Mapping[str, Misreading],
    fitted: Collection[Confusion] = (),
) -> Finding:
    members = network.groups[group]
    return Finding(
        NAME,
        "warning",
        Place("group", group),
        f"`{source}` disputes the group {spell(group)} as a whole",
        source,
        members,
        f"{len(disputed)} of its {len(members)} nodes are in dispute: {listed(map(spell, disputed))}",
        help=wording.overrule("have this part of the net and its columns looked over", NAME, spell(group)),
        related=tuple(remarks),
        evidence=disputed_node.evidence_of(misread, fitted) | {"group": group, "members": disputed},
        misread=misread,
        subject=spell(group),
    )


RULE = replace(disputed_node.RULE, name=NAME)
