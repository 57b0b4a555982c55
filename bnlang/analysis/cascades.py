"""Auditing beside errors. One mistake should give one message, so cascading errors are left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from bnlang.analysis.findings import refusal
from bnlang.audit.finding import Audit, Finding
from bnlang.audit.rules import rule
from bnlang.compiler import Compilation
from bnlang.errors import BnlangError
from bnlang.model import Acceptance, Network
from bnlang.model.network import reach
from bnlang.model.rules import about
from bnlang.progress import Progress
from bnlang.sources.source import Source

MISCODINGS = ("unmatched-value", "ambiguous-value", "lost-state")


def is_absence(finding: Finding) -> bool:
    """Whether it speaks of what is absent, which may be so only because of an error."""
    return rule(finding.rule).is_absence or finding.rule == "unused-column"


def audit_beside(
    problems: Sequence[Finding],
    compilation: Compilation,
    network: Network,
    sources: Sequence[Source],
    progress: Progress,
    is_first_look: bool = False,
) -> Audit:
    """The audit, but for faulty nodes, their descendants, and the columns in which the readers found errors."""
    from bnlang.audit.run import audit, first_look

    # Overruled, the tables that stand in for faulty ones are mended before a sound neighbour can be blamed for them.
    stand_ins = sorted(compilation.unsound & network.nodes.keys())
    if excuses := [Acceptance(each, "", (name,)) for each in about("row") for name in stand_ins]:
        network = replace(network, acceptances=(*network.acceptances, *excuses))
    try:
        result = (first_look if is_first_look else audit)(network, sources, progress)
    except BnlangError as error:
        return Audit((refusal(error),), (), {})

    doubtful = {(each.source, node) for each in problems if each.severity == "error" for node in each.nodes}
    # Cells that lose their state are missing selectively, which also distorts the families that hold their column.
    recorded = {source.name: source.covers for source in sources}
    miscoded = {(each.source, node) for each in problems if each.rule in MISCODINGS for node in each.nodes}
    turned = (each for each in compilation.diagnostics if each.rule == "reversed-cuts" and each.evidence["certain"])
    miscoded |= {(source, node) for each in turned for node in each.nodes for source in recorded}
    doubtful |= {(source, near) for source, node in miscoded for near in _blanket(network, node, recorded[source])}
    # A column that tells which cells were lost depends on the node, perhaps by a link that cannot be found now.
    for source in sources:
        lost = [node for name, node in miscoded if name == source.name]
        if lost and (cases := source.as_cases()):
            doubtful |= {(source.name, near) for node in lost for near in cases.missingness_predictors.get(node, ())}

    unnumbered = network.descendants(network.without_numbers)
    doubtful |= {(source, node) for source in recorded for node in unnumbered}

    def is_cascade(finding: Finding) -> bool:
        behind = network.ancestors(finding.nodes) if finding.rule in about("query") else ()
        if any((finding.source, node) in miscoded for node in behind):
            return True
        return any(node in compilation.affected or (finding.source, node) in doubtful for node in finding.nodes)

    def kept(findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(finding for finding in findings if not is_cascade(finding))

    # The repair of a cascading error may have changed a sound node, and what was found there afterwards rests on it.
    doubtful |= {(each.source, node.name) for each in filter(is_cascade, result.findings) for node in each.repair}
    held_back = frozenset(doubtful | {(source, node) for source in recorded for node in compilation.affected})
    return replace(result, findings=kept(result.findings), accepted=kept(result.accepted), held_back=held_back)


def _blanket(network: Network, node: str, is_recorded: Callable[[str], bool]) -> set[str]:
    """The node and its Markov blanket, which reaches on through the nodes that have no column."""

    def near(name: str) -> Iterable[str]:
        holders = (name, *network.children[name]) if name == node or not is_recorded(name) else ()
        return (member for child in holders for member in network[child].family)

    return reach([node], near)
