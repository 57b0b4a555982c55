"""`bnlang score`: how far a net is from each source."""

import math
from collections.abc import Sequence
from typing import Any

from bnlang.api.net import Net
from bnlang.api.storage import as_net
from bnlang.errors import BnlangError
from bnlang.inference import TooWideError
from bnlang.model import Network
from bnlang.model.names import spell_query
from bnlang.progress import Progress
from bnlang.scoring.divergence import kl_divergence
from bnlang.scoring.likelihood import Fit, fit_of
from bnlang.scoring.query_error import QueryError, query_error
from bnlang.sources.opinion.source import OpinionSource
from bnlang.sources.provenance import overlap
from bnlang.sources.source import Source


def held_against(net: Net, data: object, against: Any, progress: Progress) -> tuple[Network, Sequence[Source]]:
    if against is None:
        network, sources = net._opened(data, progress)
    elif data is None:
        other = as_net(against)
        network, sources = net._numbered, [OpinionSource(other.file.name, other._numbered)]
    else:
        raise BnlangError("give --data or --against, not both")
    if not sources:
        raise BnlangError("there is nothing to score against: give --data or --against, or declare data or an opinion")
    return network, sources


def score(network: Network, source: Source, top: int, limit: int, seed: int, progress: Progress) -> dict[str, Any]:
    found: dict[str, Any] = {"source": source.name}
    if own := source.as_cases():
        found |= _describe_fit(network, fit_of(network, own, top, progress))
        found["overlap"] = overlap(network, source, network.nodes)
    else:
        found |= _describe_divergence(network, source)
    errors = [query_error(network, block, source, limit, seed) for block in network.query_sets]
    return found | {"queries": [_describe_error(network, error) for error in errors]}


def _describe_fit(network: Network, fit: Fit) -> dict[str, Any]:
    surprises = [
        vars(case) | {"state": network[case.node].states[case.state or 0] if case.node else None}
        for case in fit.surprises
    ]
    return vars(fit) | {"nodes": list(map(vars, fit.nodes)), "surprises": surprises}


def _describe_divergence(network: Network, source: Source) -> dict[str, Any]:

    view = source.view(network)
    described: dict[str, Any] = {
        "shared": len(view.shared),
        "left_out": [name for name in network.nodes if name not in view.shared],
    }
    for key, pair in (("kl", (view.network, network)), ("reverse_kl", (network, view.network))):
        try:
            described[key] = kl_divergence(*pair, view.shared) if view.shared else None
        except TooWideError:
            described[key] = None
        described[f"{key}_is_infinite"] = described[key] == math.inf  # JSON has no infinity
    return described


def _describe_error(network: Network, error: QueryError) -> dict[str, Any]:

    answers = [
        {
            "query": spell_query(network, query),
            "weight": error.weights[query],
            "probability": said.stated.probability,
            "source_probability": said.probability,
            "frequency": said.frequency,
            "verdict": said.verdict,
        }
        for query, said in sorted(
            error.answers.items(), key=lambda pair: -error.weights[pair[0]] * pair[1].difference ** 2
        )
    ]
    return {
        "block": error.block,
        "frequency": vars(error.frequency) if error.frequency else None,
        "model": vars(error.model) if error.model else None,
        "sampled": error.is_sampled,
        "unanswered": [spell_query(network, query) for query in error.unanswered],
        "answers": answers,
    }
