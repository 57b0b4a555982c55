"""What the tests by inference share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnlang.audit.finding import Finding
from bnlang.audit.working import Dispute, Levels, WorkingCopy
from bnlang.inference import TooWideError
from bnlang.model import Floats, Network, Node, Table
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.incomplete.likelihood import Likelihood
from bnlang.stats.rows import normalised
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import EXACT_ESS, HIDDEN_DOUBT, START_SMOOTHING

MOST_TRIED = 3  # rows or parents that are fitted in each step, after a screen by their scores
_READING_ESS = 2.0
NOTE = "by inference from incomplete cases"


class Cluster(NamedTuple):
    """All that the tests of one cluster see of the working copy, and so their key."""

    network: Network
    expert: Network
    families: tuple[str, ...]
    border: frozenset[str]
    columns: frozenset[str]  # those that are trusted
    repaired: frozenset[str]
    levels: Levels
    tolerance: float
    misread: tuple[tuple[str, tuple[tuple[float, ...], ...]], ...]  # columns, with their confusion matrices

    @classmethod
    def of(cls, copy: WorkingCopy, families: tuple[str, ...], border: frozenset[str]) -> "Cluster":
        network, expert = (copy.source.excerpt(each, families) for each in (copy.network, copy.expert))
        repaired = frozenset(copy.repaired.intersection(families))
        misread = tuple((name, copy.misread[name].matrix) for name in families if name in copy.misread)
        return cls(
            network,
            expert,
            families,
            border,
            frozenset(copy.bit),
            repaired,
            copy.levels,
            copy.expert.tolerance,
            misread,
        )


def borders(copy: WorkingCopy) -> tuple[frozenset[str], ...]:
    """Where to cut clusters apart: at complete columns, or failing that at those whose cells are empty at random."""
    return copy.source.complete - copy.distrusted, frozenset(copy.bit).difference(copy.source.missingness_predictors)


def settled(source: CaseSource, cluster: Cluster, progress: Progress) -> Likelihood | None:
    """A cluster's likelihood on the cases that record its border, unless it is too wide."""
    network, families, border = cluster.network, cluster.families, cluster.border
    needed = {name: len(network[name].states) for child in families for name in network[child].family if name in border}
    cases = source.patterns(source.cases.nodes).complete(needed)
    if not len(cases):
        return None
    readings = {name: _reading(network[name], np.array(matrix)) for name, matrix in cluster.misread}
    if readings:
        names = {name: reading.name for name, reading in readings.items()}
        cases = replace(cases, nodes=tuple(names.get(name, name) for name in cases.nodes))
        network, families = network.with_nodes(*readings.values()), (*families, *names.values())
    try:
        likelihood = Likelihood(
            network, families, cluster.columns.union(each.name for each in readings.values()), cases
        )
    except TooWideError:
        return None
    # Every row first moves as far as its ess lets it, so that no test is credited with its neighbours' slack.
    priors = {}
    for name in families:
        table = network[name].distribution
        ess = table.ess[:, None]
        stated = np.where(ess > EXACT_ESS, np.inf, table.rows) * ess
        priors[name] = table.rows + START_SMOOTHING if name in cluster.repaired else stated
    likelihood.learn(priors, progress=progress)
    return likelihood


def _reading(node: Node, matrix: Floats) -> Node:
    """A misread column as its node's child. Its matrix is held loosely, so that it is fitted again with the tables."""
    table = Table.from_dense(normalised(matrix + START_SMOOTHING), _READING_ESS)
    return Node(f"\0{node.name} as recorded", node.states, (node.name,), table)


def log_p_of(gain: float, numbers: int) -> float:
    """Wilks's test of a log-likelihood gain. One more degree of freedom than theory asks for covers sparse rows."""
    return float(log_chi2_tail(2 * gain, numbers + 1))


def dispute_of(cluster: Cluster, gain: float, finding: Finding) -> Dispute:
    nodes = finding.nodes

    def resolve(copy: WorkingCopy) -> Finding:
        copy.repair(finding.repair[0])
        copy.tables.pop(nodes[-1], None)
        copy.claims.pop(nodes[-1], None)
        return finding

    doubt = 0 if nodes[-1] in cluster.columns else HIDDEN_DOUBT
    return Dispute(finding.rule, nodes, gain - doubt, cluster.network[nodes[-1]].family, resolve)
