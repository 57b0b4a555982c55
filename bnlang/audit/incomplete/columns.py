"""A bad column, some of whose families cannot be counted."""

from bnlang.audit.incomplete.common import Cluster, borders, settled
from bnlang.audit.working import WorkingCopy
from bnlang.inference import TooWideError
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.incomplete.likelihood import Likelihood, clusters
from bnlang.sources.incomplete.row_likelihood import RowLikelihood
from bnlang.sources.memo import remembered
from bnlang.stats.confusion import Confusion, fit_confusion
from bnlang.stats.rows import bic_penalty
from bnlang.stats.thresholds import COLUMN_DOUBT

_FEWEST = 3  # misread cases: one or two that a table forbids are better cited by their lines


def explain(copy: WorkingCopy, name: str, rival: str) -> Confusion | None:
    """The column's confusion matrix, if it explains more than any numbers for the table of `rival` could."""
    network = copy.network
    for border in borders(copy):
        shared = (found for found in clusters(network, copy.bit, border - {name}) if rival in found and name in found)
        if not (families := next(shared, None)):  # a repair has cut the rival off from the column
            continue
        cluster = Cluster.of(copy, families, border - {name})
        is_tested, confusion = _compare(copy.source, cluster, name, rival, progress=copy.progress)
        if is_tested:
            return confusion
    return None


@remembered
def _compare(
    source: CaseSource, cluster: Cluster, name: str, rival: str, *, progress: Progress
) -> tuple[bool, Confusion | None]:
    stated = settled(source, cluster, progress)
    if not stated or name not in stated.nodes or rival not in stated.nodes:
        return False, None
    rows = RowLikelihood(stated.node(rival).distribution, stated.posteriors([rival])[rival], stated.weights)
    numbers = rows.theta.shape[1] - 1
    worth = rows.fit_table(rows.weights)[0] - float(bic_penalty(rows.config_sizes().max(), numbers))
    try:
        hidden = Likelihood(stated.network, tuple(stated.rows), stated.columns.keys() - {name}, stated.cases)
    except TooWideError:
        return False, None
    hidden.rows = stated.rows
    truth = hidden.posteriors([name])[name].sum(1)[hidden.pattern_of_case]
    cases = hidden.cases
    seen = cases.column(name) < truth.shape[1]
    worth *= cases.share / stated.cases.share
    confusion = fit_confusion(truth[seen] + 1e-300, cases.column(name)[seen], cases.weights[seen], worth)
    misread = cases.weights[seen] @ truth[seen] @ (1 - confusion.matrix.diagonal())
    return True, confusion if misread >= _FEWEST and confusion.gain - confusion.penalty > max(
        worth, 0
    ) + COLUMN_DOUBT else None
