"""What cases are worth to the rows beside a hidden node, whose numbers can stand in for each other.

By Laplace's approximation with the outer product of the scores. Each row's numbers are scaled so that a Dirichlet of
size s has the precision s in every direction; the row's size then follows from its marginal variance.
"""

from collections.abc import Mapping

import numpy as np

from bnlang.inference import TooWideError
from bnlang.model import Distribution, Floats, Network
from bnlang.model.tables import configurations
from bnlang.sources.cases import CaseSource
from bnlang.sources.incomplete.likelihood import Likelihood, clusters, table_size

_MOST_NUMBERS, _MOST_SLOPES = 2**12, 2**24  # of one cluster's rows, and of a table's entries by its rows' numbers
_LEAST_PRIOR, _MOST_PRIOR = 0.5, 1e6  # so that the precision can be inverted
_POSSIBLE = 1e-9


def hidden_sizes(network: Network, source: CaseSource, priors: Mapping[str, Floats]) -> dict[str, Floats]:
    """By node, the cases that each row gains over its prior size. None are claimed where that is too much work."""
    found: dict[str, Floats] = {}
    for families in clusters(network, source.recorded, source.recorded):
        tables = {name: network[name].distribution for name in families}
        found |= {name: np.zeros(len(table.rows)) for name, table in tables.items()}
        if sum(table.rows.size for table in tables.values()) > _MOST_NUMBERS or any(
            table_size(network[name]) * table.rows.size > _MOST_SLOPES for name, table in tables.items()
        ):
            continue
        try:
            likelihood = Likelihood(network, families, source.recorded, source.patterns(source.cases.nodes))
        except TooWideError:
            continue
        if likelihood.nodes == families:
            sizes = {
                name: priors.get(name, table.ess).clip(_LEAST_PRIOR, _MOST_PRIOR) for name, table in tables.items()
            }
            found |= _gains(likelihood, sizes)
    return found


def _gains(likelihood: Likelihood, priors: Mapping[str, Floats]) -> dict[str, Floats]:
    tables = {name: likelihood.node(name).distribution for name in priors}
    scores = np.hstack([_scores(tables[name], each) for name, each in likelihood.posteriors(list(priors)).items()])
    prior = np.concatenate([priors[name].repeat(table.rows.shape[1]) for name, table in tables.items()])
    precision = (scores.T * likelihood.weights / likelihood.cases.share) @ scores + np.diag(prior)
    variances, start, found = np.linalg.inv(precision).diagonal(), 0, {}
    for name, table in tables.items():
        own, is_free = variances[start : (start := start + table.rows.size)], table.rows > _POSSIBLE
        # A row sums to 1, so one direction keeps the prior's variance.
        variance = (own.reshape(is_free.shape) * is_free).sum(1) - 1 / priors[name]
        found[name] = np.maximum((is_free.sum(1) - 1) / np.maximum(variance, 1e-300) - priors[name], 0)
    return found


def _scores(table: Distribution, posterior: Floats) -> Floats:
    """(cases, rows × states), from the family's posterior in each case."""
    configs = configurations(table.parent_shape)
    slopes = np.array([table.jacobian(configs, row) for row in range(len(table.rows))])
    slopes = (slopes / np.maximum(table.probabilities(configs), 1e-300)).reshape(*table.rows.shape, -1)
    slopes = (slopes - table.rows[:, None] @ slopes) * np.sqrt(table.rows)[..., None]
    return np.asarray(posterior.reshape(len(posterior), -1) @ slopes.reshape(table.rows.size, -1).T)
