"""Missing links."""

from collections.abc import Iterator

import numpy as np

from bnlang.audit import wording
from bnlang.audit.finding import LinkEvidence
from bnlang.audit.incomplete.common import MOST_TRIED, NOTE, Cluster, dispute_of, log_p_of
from bnlang.audit.rules import missing_link
from bnlang.audit.working import Dispute
from bnlang.model.tables import fits_table
from bnlang.sources.fitting import with_parents
from bnlang.sources.incomplete.likelihood import Likelihood
from bnlang.sources.incomplete.row_likelihood import RowLikelihood
from bnlang.stats.rows import bic_penalty, equivalence_margin, normalised
from bnlang.stats.thresholds import SCREEN_Z2


def disputes(
    source: str, cluster: Cluster, name: str, candidates: list[str], rows: RowLikelihood, likelihood: Likelihood
) -> Iterator[Dispute]:
    """Parents whose state shifts the node's odds. A score test picks the few that are worth fitting."""
    node, cases, pattern = cluster.network[name], likelihood.cases, likelihood.pattern_of_case
    residuals = rows.residuals()[pattern]
    moments = (np.c_[residuals, residuals**2] * cases.weights[:, None]).astype(np.float32)  # enough for a screen
    scored = []
    for parent in candidates:
        values = np.arange(len(cluster.network[parent].states), dtype=cases.codes.dtype)
        score, variance = np.hsplit((cases.column(parent) == values[:, None]).astype(np.float32) @ moments, 2)
        scored.append((float((score**2 / (variance + 1e-9)).max()), parent))
    for z2, parent in sorted(scored, reverse=True)[:MOST_TRIED]:
        if z2 < SCREEN_Z2 or not fits_table(cluster.network.shape((*node.parents, parent)), len(node.states)):
            continue
        column, states = cases.column(parent), cluster.network[parent].states
        split = [
            np.bincount(pattern, cases.weights * (column == value), len(rows.weights)).astype(float)
            for value in range(len(states))
        ]
        fits = [rows.fit_tilt(weights) for weights in split]
        gain = sum(value for value, _ in fits)
        ratio = gain - rows.fit_tilt(np.sum(split, axis=0))[0]
        df = (len(states) - 1) * (len(node.states) - 1)
        common = rows.config_sizes()
        shares = np.array([normalised(common @ table) for _, table in fits])
        matters = (np.ptp(shares, axis=0) > 2 * equivalence_margin(shares.mean(0), cluster.tolerance)).any()
        if log_p_of(ratio, df) > cluster.levels.missing or not matters:
            continue
        # The tilt is what can be tested. A table for each of the parent's states may explain more, as counts would.
        full = [rows.fit_table(weights) for weights in split]
        full_ratio = sum(value for value, _ in full) - rows.fit_table(np.sum(split, axis=0))[0]
        evidence = -min(log_p_of(ratio, df), log_p_of(full_ratio, df * int((common >= 1).sum())))
        wider = with_parents(cluster.network, node, (*node.parents, parent))
        table = np.stack([table for _, table in full], axis=1).reshape(-1, len(node.states))
        repair = wider.with_table(rows=table)
        state = int(np.ptp(shares, axis=0).argmax())
        notes = tuple(
            f"{wording.probability(cluster.network, node.name, state, [parent], [int(value)])} is about "
            f"{shares[value, state]:.2g} with its other parents alike, {NOTE}"
            for value in (shares[:, state].argmax(), shares[:, state].argmin())
        )
        test = LinkEvidence(g=2 * ratio, df=df, log_p=log_p_of(ratio, df))
        finding = missing_link.finding(source, parent, repair, test, notes)
        shift = max(0.0, gain - ratio - float(bic_penalty(rows.weights.sum(), len(node.states) - 1)))
        yield dispute_of(cluster, shift + evidence, finding)
