"""`propose` and `accept` declarations."""

import math
from collections.abc import Collection

from bnlang.compiler.cycles import cycles, spell_path
from bnlang.compiler.numbers import read_between
from bnlang.compiler.queries import read_query
from bnlang.compiler.scope import Family, Scope, Variable
from bnlang.model import ANY, Acceptance, Link, Node, Proposal
from bnlang.model.rules import AUDIT_RULES
from bnlang.syntax import Syntax
from bnlang.syntax.messages import either, shown

SUBJECTS = {name: entry.subjects for name, entry in AUDIT_RULES.items() if entry.subjects}
_WANTED = {
    "link": "a link, as in `Parent -> Child`",
    "row": "a row, as in `Node(state, state)`",
    "query": "a query, as in `P(...)`",
    "nodes": "several nodes, as in `A, B, C`",
    "size": "a size, as in `below 0.005`",
    "nothing": "a whole source, and takes no subject",
}


def read_proposal(declaration: Syntax, scope: Scope) -> Proposal | None:
    report = scope.report
    failures = report.failures
    level = report.single(declaration, "alpha")
    alpha = read_between(level["number"], "`alpha`", 0, 1, report, strict=True) if level else None
    changes: dict[Link, Syntax] = {}
    for change in declaration.all("change"):
        parent, child = map(scope.node, change.all("reference"))
        if not parent or not child or child.name in scope.unsound:
            report.failures += 1
            continue
        link = Link(parent.name, child.name)
        if link in changes:
            report.duplicate(change, changes[link], "this proposal already changes that link")
        elif (exists := parent.name in child.parents) == (change["keyword"].text == "add"):
            message = f"the net {'already has the' if exists else 'has no'} link {spell_path([*link])}"
            report.add("stale-proposal", "info", change, message, help="remove this line")
        else:
            changes[link] = change
    if report.failures > failures or declaration.is_broken or not changes:
        return None
    added = tuple(link for link, change in changes.items() if change["keyword"].text == "add")
    graph = {name: [each for each in node.parents if (each, name) not in changes] for name, node in scope.nodes.items()}
    for link in added:
        graph[link.child].append(link.parent)
    if added and (path := next(cycles(graph), None)):
        report.error("cycle", declaration["name"], f"this proposal would close a cycle: {spell_path(path)}")
        return None
    return Proposal(declaration["name"].text, added, tuple(link for link in changes if link not in added), alpha)


def read_acceptance(declaration: Syntax, scope: Scope, sources: Collection[str]) -> Acceptance | None:
    report = scope.report
    failures = report.failures
    rule, reason, source = declaration["rule"], declaration["reason"], declaration.find("source")
    if not reason.text.strip():
        report.add("missing-reason", "hint", reason, "say why the finding is overruled, for those who read this later")
    # A file that declares no source may be given one on the command line.
    if source and sources and source.text not in sources:
        report.unknown("unknown-source", source, f"there is no source {shown(source.text)}", sources)
    if rule.text not in SUBJECTS:
        report.unknown("unknown-rule", rule, f"{shown(rule.text)} is not a rule that can be overruled", SUBJECTS)
        return None

    names, pattern, query = declaration.all("reference"), declaration.find("pattern", "else"), declaration.find("query")
    listed, below, takes = declaration.find("nodes"), declaration.find("below"), SUBJECTS[rule.text]
    kinds = {"query": query, "nodes": listed, "size": below, "row": pattern, "link": names[1:], "node": names}
    subject = next((kind for kind, present in kinds.items() if present), "nothing")
    is_group = subject == "node" and takes == ("group",)
    if is_group and names[0].text not in scope.groups:
        report.unknown("unknown-group", names[0], f"there is no group {shown(names[0].text)}", scope.groups)
    elif not is_group and subject not in takes:
        wanted = either(_WANTED.get(each, f"a {each}") for each in takes)
        report.error(
            "wrong-subject", declaration.find("reference", "nodes", "below") or rule, f"`{rule.text}` is about {wanted}"
        )
        return None
    if listed:
        names = list(report.distinct(listed.all("reference")).values())
    nodes = [] if is_group else [node for name in names if (node := scope.node(name))]
    acceptance = Acceptance(
        rule.text,
        reason.text,
        nodes=tuple(node.name for node in nodes),
        row=_read_row(pattern, nodes[0], scope) if pattern and nodes else None,
        group=names[0].text if is_group else None,
        query=read_query(query, scope) if query else None,
        source=source.text if source else None,
        below=read_between(below["number"], "the size", 0, math.inf, report, strict=True) if below else None,
    )
    return acceptance if report.failures == failures else None


def _read_row(pattern: Syntax, node: Node, scope: Scope) -> tuple[int, ...] | None:
    if node.name in scope.unsound:
        scope.report.failures += 1
        return None
    cells = [(cell.text, cell.quoted) for cell in pattern.children]
    if pattern.kind == "else" or cells == [(node.distribution.default_row, False)]:
        return (ANY,) * len(node.parents)
    parents = tuple(Variable(parent, scope.nodes[parent].states) for parent in node.parents)
    return Family(Variable(node.name, node.states), parents, math.inf).read_pattern(pattern, scope.report)
