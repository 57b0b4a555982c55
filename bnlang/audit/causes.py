"""A missing cause of a wide noisy-max node.

So many parents split the cases too finely for the test of one more, and the link shows best as its reverse. The node's
own model tells the two apart. This only replaces a finding, so it spends no `alpha`.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from bnlang.audit import wording
from bnlang.audit.finding import Finding, LinkEvidence
from bnlang.audit.relinking import with_cause
from bnlang.audit.rules import missing_link
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import ANY, Node
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import fit_rows
from bnlang.sources.memo import remembered
from bnlang.stats.rows import normalised, xlogy
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import DECISIVE, ZERO_FLOOR

_FEWEST_PARENTS = 5  # from which strata are too thin for the test of one more


def disputes(copy: WorkingCopy, links: Iterable[Dispute]) -> Iterator[Dispute]:
    """The reverse of each link out of such a node, where it explains more."""
    network, source = copy.network, copy.source
    for link in links:
        name, cause = link.nodes
        node = network[name]
        is_wide = node.distribution.rows_combine and len(node.parents) >= _FEWEST_PARENTS
        if not (is_wide and copy.candidates[name] & copy.bit[cause] and copy.can_count(name)):
            continue
        ratio, shift = _gains(source, node, cause)
        df = (len(network[cause].states) - 1) * (len(node.states) - 1)
        if -(log_p := float(log_chi2_tail(2 * ratio, df))) > link.gain - DECISIVE:
            resolve = partial(_resolve, name=name, cause=cause, test=LinkEvidence(g=2 * ratio, df=df, log_p=log_p))
            yield Dispute(link.rule, (cause, name), shift - log_p, node.family, resolve)


@remembered
def _gains(source: CaseSource, node: Node, cause: str) -> tuple[float, float]:
    """Log-likelihood gains: of the cause over a refitted leak, and of that over the stated leak, less its penalty."""
    configs, counts = source.family(node.name, (*node.parents, cause))
    if not len(counts):
        return 0.0, 0.0
    stated, own = node.distribution, configs[:, :-1]
    leaky = fit_rows(stated, own, counts, (stated.patterns == ANY).all(1))
    wider = with_cause(source, node, cause).distribution
    thetas = stated.probabilities(own), leaky.probabilities(own), wider.probabilities(configs)
    before, between, after = (float(xlogy(counts, np.maximum(theta, ZERO_FLOOR)).sum()) for theta in thetas)
    return max(after - between, 0.0), max(between - before - math.log(counts.sum()) / 2, 0.0)


def _resolve(copy: WorkingCopy, name: str, cause: str, test: LinkEvidence) -> Finding:
    source = copy.source
    copy.repair(with_cause(source, copy.network[name], cause))
    copy.tables.pop(name, None)  # a cause acts in every configuration
    copy.claims.pop(name, None)
    configs, counts = source.family(name, (cause,))
    absent, last = normalised(counts)[:, -1], counts.shape[1] - 1
    notes = tuple(
        f"{wording.probability(copy.expert, name, last, (cause,), configs[at])} is "
        + wording.share(counts[at, last], counts[at].sum())
        for at in (absent.argmin(), absent.argmax())
    )
    return missing_link.finding(source.name, cause, missing_link.for_expert(copy, name, cause, with_cause), test, notes)
