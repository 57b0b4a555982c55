"""Each cluster of families that cannot be counted, put to the tests."""

from collections.abc import Iterator

from bnlang.audit.incomplete import links, tables
from bnlang.audit.incomplete.common import Cluster, borders, settled
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.incomplete.likelihood import clusters
from bnlang.sources.incomplete.row_likelihood import RowLikelihood
from bnlang.sources.memo import remembered


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    network, source = copy.network, copy.source
    pending = copy.inferred & network.ancestors(copy.bit)  # a repair may have cut some off
    for border in borders(copy):
        for families in clusters(network, copy.bit, border) if pending else ():
            if tested := tuple((name, *_new_parents(copy, name)) for name in families if name in pending):
                cluster = Cluster.of(copy, families, border)
                found, reached, share = _examine(source, cluster, tested, progress=copy.progress)
                pending.difference_update(reached)
                copy.sampled = min(copy.sampled, share)
                yield from (each for each in found if len(each.nodes) == 1 or each.nodes[-1] not in copy.searched)
    for name in pending:
        copy.untested[name] = (
            "only the cases that record its whole family were used, as inference from the others would take too long"
            if name in copy.claims
            else "exact inference over the unrecorded nodes around it would take too long"
        )


def _new_parents(copy: WorkingCopy, name: str) -> list[str]:
    others = () if name in copy.searched else copy.named(copy.candidates[name])
    return [other for other in others if copy.expert.allows(other, name)]


@remembered
def _examine(
    source: CaseSource, cluster: Cluster, tested: tuple[tuple[str, ...], ...], *, progress: Progress
) -> tuple[list[Dispute], list[str], float]:
    """The disputes, the nodes reached, and the share of the cases used. `tested` has nodes, each with new parents."""
    if not (likelihood := settled(source, cluster, progress)):
        return [], [], 1.0
    reached = {name: parents for name, *parents in tested if name in likelihood.nodes}
    found: list[Dispute] = []
    for name, posterior in likelihood.posteriors(list(reached)).items():
        progress("testing incomplete cases", 0.5)
        rows = RowLikelihood(likelihood.node(name).distribution, posterior, likelihood.weights)
        if cluster.network[name].table_from is None:
            found += tables.disputes(source, cluster, name, rows, likelihood.expected_counts(name, posterior))
        found += links.disputes(source.name, cluster, name, reached[name], rows, likelihood)
    return found, list(reached), likelihood.cases.share
