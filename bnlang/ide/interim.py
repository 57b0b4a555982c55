"""What is shown while an audit runs: what still holds of the last one, and a first look at the rest."""

from dataclasses import replace

from bnlang.analysis import Analysis
from bnlang.audit.finding import Finding
from bnlang.model import Network
from bnlang.sources.source import Source


def interim(compiled: Analysis, last: Analysis) -> Analysis:
    """The compiled text, with the findings and sources that no edit since `last` bears on. No file may have changed."""
    old, new = last.network, _with_last_tables(compiled.network, last)
    sources = {source.name: source for source in last.sources}
    kept = []
    for diagnostic in last.diagnostics:
        finding = last.finding_of(diagnostic)
        if finding is None:
            continue
        source = sources.get(finding.source)
        if _basis(finding, source, old) == _basis(finding, source, new):
            # Notes and related places speak of the rest of the net.
            span = compiled.compilation.source_map.span(finding.place)
            kept.append(replace(diagnostic, span=span, notes=(), related=()))
    same = {declared.name for declared in new.sources if declared in old.sources}
    return replace(
        compiled,
        network=new,
        diagnostics=(*compiled.diagnostics, *kept),
        sources=tuple(each for each in last.sources if each.name in same) if _coding(old) == _coding(new) else (),
    )


def with_first_look(shown: Analysis, first: Analysis, last: Analysis | None) -> Analysis:
    """With the findings of a first look, but for those on which the `last` audit still has the final word."""
    sources = {source.name: source for source in first.sources}
    new, taken = [], {(each.rule, each.span) for each in shown.diagnostics}
    for diagnostic in first.diagnostics:
        if (finding := first.finding_of(diagnostic)) and (diagnostic.rule, diagnostic.span) not in taken:
            source = sources.get(finding.source)
            if not last or _basis(finding, source, last.network) != _basis(finding, source, first.network):
                new.append(diagnostic)
    return replace(shown, diagnostics=(*shown.diagnostics, *new))


def _with_last_tables(network: Network, last: Analysis) -> Network:
    """An unchanged `table from` keeps the numbers that it had."""
    before = last.compilation.network
    names = [name for name in network.without_numbers if before.nodes.get(name) is network[name]]
    is_same = names and before.sources == network.sources and _coding(before) == _coding(network)
    return network.with_nodes(*(last.network[name] for name in names)) if is_same else network


def _basis(finding: Finding, source: Source | None, network: Network) -> object:
    """What the finding's figures and place rest on. Nodes compare by identity, which unchanged text keeps."""
    named = [name for name in finding.nodes if name in network.nodes]
    family = {member for name in named for member in network[name].family}
    cases = source.as_cases() if source else None
    if cases and not cases.recorded.issuperset(family):
        family = set(network.nodes)  # the rest of the net stands in for the column
    elif finding.place.kind in ("query", "assertion"):
        family = network.ancestors(named)
    listed = {
        "query": network.query_sets,
        "assertion": network.assertions,
        "proposal": network.proposals,
        "acceptance": network.acceptances,
        "group": network.groups,
    }
    return (
        {network[name] for name in family} if family else _coding(network),
        listed.get(finding.place.kind),
        [declared for declared in network.sources if declared.name == finding.source],
        [replace(each, reason="") for each in network.acceptances if each.rule == finding.rule],
        len(named) == 2 and (network.allows(*named), network.allows(*reversed(named))),
        network.alpha,
        network.tolerance,
    )


def _coding(network: Network) -> object:
    return [node.domain for node in network.nodes.values()]
