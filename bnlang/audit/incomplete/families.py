"""Each cluster of families that cannot be counted, put to the tests."""

from collections.abc import Iterator
from functools import partial

from bnlang.audit.incomplete import links, tables
from bnlang.audit.incomplete.common import borders, settled
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.sources.incomplete.likelihood import clusters
from bnlang.sources.incomplete.row_likelihood import RowLikelihood


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    network, source = copy.network, copy.source
    pending = copy.inferred & network.ancestors(copy.bit)  # a repair may have cut some off
    for border in borders(copy):
        for families in clusters(network, copy.bit, border) if pending else ():
            if tested := tuple(name for name in families if name in pending):
                nodes, others = tuple(map(network.__getitem__, families)), tuple(map(copy.candidates.get, tested))
                state = border, frozenset(copy.distrusted), frozenset(copy.repaired), copy.levels, network.tolerance
                key = "inferred", nodes, tested, others, state, network.acceptances
                found, reached, share = source.memo(key, partial(_examine, copy, families, tested, border))
                pending.difference_update(reached)
                copy.sampled = min(copy.sampled, share)
                yield from found
    for name in pending:
        copy.untested[name] = (
            "only the cases that record its whole family were used, as inference from the others would take too long"
            if name in copy.tables
            else "exact inference over the unrecorded nodes around it would take too long"
        )


def _examine(
    copy: WorkingCopy, families: tuple[str, ...], tested: tuple[str, ...], border: frozenset[str]
) -> tuple[list[Dispute], list[str], float]:
    """The disputes, the nodes that could be tested, and the share of the cases that was used."""
    if not (likelihood := settled(copy, families, border)):
        return [], [], 1.0
    reached = [name for name in tested if name in likelihood.nodes]
    found: list[Dispute] = []
    for name, posterior in likelihood.posteriors(reached).items():
        copy.progress("testing incomplete cases", 0.5)
        rows = RowLikelihood(likelihood.node(name).distribution, posterior, likelihood.weights)
        found += tables.disputes(copy, copy.network[name], rows, likelihood.expected_counts(name, posterior))
        found += links.disputes(copy, copy.network[name], rows, likelihood)
    return found, reached, likelihood.cases.share
