"""What cases are worth to the rows beside a hidden node, whose numbers can stand in for each other.

By Laplace's approximation with the outer product of the scores. Each row's numbers are scaled so that a Dirichlet of
size s has the precision s in every direction; the row's size then follows from its marginal variance.
"""

from collections.abc import Mapping
from contextlib import suppress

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
    """The cases that each row gains over its size in `priors`. The other nodes were held fixed, but have their `ess`.

    No gain is claimed where that is too much to work out.
    """
    found: dict[str, Floats] = {}
    for families in clusters(network, source.recorded, source.recorded):
        own = {name: priors[name].clip(_LEAST_PRIOR, _MOST_PRIOR) for name in families if name in priors}
        found |= {name: np.zeros(len(sizes)) for name, sizes in own.items()}
        numbers = {name: network[name].distribution.rows.size for name in families}
        slopes = max(table_size(network[name]) * numbers[name] for name in families)
        if own and sum(numbers.values()) <= _MOST_NUMBERS and slopes <= _MOST_SLOPES:
            with suppress(TooWideError):
                likelihood = Likelihood(network, families, source.recorded, source.patterns(source.cases.nodes))
                found |= _gains(likelihood, own) if likelihood.nodes == families else {}
    return found


def _gains(likelihood: Likelihood, priors: Mapping[str, Floats]) -> dict[str, Floats]:
    names = sorted(likelihood.nodes, key=lambda name: name not in priors)
    tables, posteriors = {name: likelihood.node(name).distribution for name in names}, likelihood.posteriors(names)
    scores = np.hstack([_scores(table, posteriors[name]) for name, table in tables.items()])
    prior = np.concatenate([priors.get(name, table.ess).repeat(table.rows.shape[1]) for name, table in tables.items()])
    fitted = sum(tables[name].rows.size for name in priors)
    information = (scores[:, :fitted].T * likelihood.weights / likelihood.cases.share) @ scores
    covariance = np.linalg.inv(information[:, :fitted] + np.diag(prior[:fitted]))
    # The fitted rows make up for any error in those that were held fixed.
    variances = covariance.diagonal() + (covariance @ information[:, fitted:]) ** 2 @ (1 / prior[fitted:])
    start, found = 0, {}
    for name in names[: len(priors)]:
        is_free = tables[name].rows > _POSSIBLE
        own = variances[start : (start := start + is_free.size)].reshape(is_free.shape)
        variance = (own * is_free).sum(1) - 1 / priors[name]  # a row sums to 1, so one direction learns nothing
        found[name] = np.maximum((is_free.sum(1) - 1) / np.maximum(variance, 1e-300) - priors[name], 0)
    return found


def _scores(table: Distribution, posterior: Floats) -> Floats:
    """(cases, rows × states), from the family's posterior in each case."""
    configs = configurations(table.parent_shape)
    slopes = np.array([table.jacobian(configs, row) for row in range(len(table.rows))])
    slopes = (slopes / np.maximum(table.probabilities(configs), 1e-300)).reshape(*table.rows.shape, -1)
    slopes = (slopes - table.rows[:, None] @ slopes) * np.sqrt(table.rows)[..., None]
    return np.asarray(posterior.reshape(len(posterior), -1) @ slopes.reshape(table.rows.size, -1).T)
