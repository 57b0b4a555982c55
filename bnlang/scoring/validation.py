"""How well a net predicts a node in cases that record it, beside the base rate and beside other nets."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bnlang.data import Batch
from bnlang.errors import BnlangError
from bnlang.inference import engine_of
from bnlang.model import Floats, Network
from bnlang.model.names import spell
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.sources.provenance import Standing, overlap
from bnlang.stats.prediction import Curve, Forecasts, Linearised, Sample

MEASURES = {"log_loss": "log-loss", "brier": "Brier score", "accuracy": "accuracy", "auc": "AUC"}

Interval = tuple[float, float]


class Forecast(NamedTuple):
    parts: list[Forecasts]
    unrecorded: int  # cases left out because the target's cell is empty
    impossible: int  # and because the net rules out their evidence


@dataclass(frozen=True)
class Measures:
    log_loss: float  # in nats
    brier: float
    accuracy: float
    auc: float | None  # None if only one state occurs


@dataclass(frozen=True, eq=False)
class Gain(Measures):
    """Measures, and how they stand to those of a yardstick."""

    intervals: dict[str, Interval | None]  # 95%, by measure
    gain: float  # the yardstick's log-loss less this one
    gain_interval: Interval

    @property
    def verdict(self) -> str:
        low, high = self.gain_interval
        return "better than" if low > 1e-12 else "worse than" if high < -1e-12 else "not clearly different from"


@dataclass(frozen=True, eq=False)
class Validation(Gain):
    """Its yardstick is the base rate."""

    node: str
    source: str
    states: tuple[str, ...]
    given: tuple[str, ...]  # the nodes that it was predicted from
    cases: int
    clusters: int | None
    unrecorded: int
    impossible: int
    ruled_out: int  # cases that are scored, although the net gave their outcome no chance
    base_rate: Measures  # of giving every case the outcomes' own frequencies
    confusion: Floats  # (outcomes, likeliest states)
    calibration: dict[str, Curve]  # by state; of two, the first says it all
    overlap: Standing  # whether the net's numbers rest on these cases
    folds: int | None = None
    fitted: Gain | None = None  # with folds: the fitted net, whose yardstick is this one
    revised: Gain | None = None

    @property
    def alternatives(self) -> dict[str, Gain]:
        return {name: each for name, each in (("fitted", self.fitted), ("revised", self.revised)) if each}

    def as_json(self) -> dict[str, Any]:
        calibration = {
            state: [dict(zip(Curve._fields, point, strict=True)) for point in np.transpose(curve).tolist()]
            for state, curve in self.calibration.items()
        }
        tables = {"base_rate": vars(self.base_rate), "confusion": self.confusion.tolist(), "calibration": calibration}
        return (
            {"node": self.node} | vars(self) | tables | {name: vars(each) for name, each in self.alternatives.items()}
        )


def validate(
    network: Network, source: CaseSource, target: str, given: Collection[str] | None = None, progress: Progress = silent
) -> Validation:
    """Predict the target in each case from the nodes `given`, or from all the others that have a column."""
    nodes = predictors(network, source, target, given)
    return _measure(forecast(network, source, target, nodes, progress), network, source, target, nodes)


def predictors(network: Network, source: CaseSource, target: str, given: Collection[str] | None) -> tuple[str, ...]:
    nodes = tuple(name for name in network.nodes if name != target and source.covers(name))
    return nodes if given is None else tuple(name for name in nodes if name in given)


def forecast(
    network: Network, source: CaseSource, target: str, given: Collection[str], progress: Progress = silent
) -> Forecast:
    if not source.covers(target):
        raise BnlangError(f"no column of `{source.name}` records `{spell(target)}`")
    return forecast_each([(network, source.cases.batches())], source, target, given, progress)[0]


def forecast_each(
    nets: Sequence[tuple[Network, Iterable[Batch]]],
    source: CaseSource,
    target: str,
    given: Collection[str],
    progress: Progress = silent,
) -> list[Forecast]:
    """Each net has its own reading of the same cases. A case that one of them cannot score is left out of all."""
    engines, missing = [engine_of(network) for network, _ in nets], len(nets[0][0][target].states)
    parts: list[list[Forecasts]] = [[] for _ in nets]
    unrecorded, impossible, done = 0, 0, 0
    for batches in zip(*(own for _, own in nets), strict=True):
        progress("validating", done / source.cases.total)
        done += batches[0].count()
        sample = _sample(source, batches[0])
        is_recorded = np.all([batch.columns[target] < missing for batch in batches], axis=0)
        unrecorded += int(sample.counts[~is_recorded].sum())
        rows = np.flatnonzero(is_recorded & (sample.weights > 0))
        chances = []
        for engine, batch in zip(engines, batches, strict=True):
            evidence = {name: batch.columns[name][rows] for name in given if name in batch.columns}
            chances.append(engine.predictions(target, evidence | {target: np.full(len(rows), missing)}))
        is_possible = ~np.isnan([each[:, 0] for each in chances]).any(0)
        impossible += int(sample.counts[rows[~is_possible]].sum())
        if len(rows := rows[is_possible]):
            for own, each, batch in zip(parts, chances, batches, strict=True):
                own.append(Forecasts(each[is_possible], batch.columns[target][rows], sample.take(rows)))
    return [Forecast(own, unrecorded, impossible) for own in parts]


def joined(found: Forecast, source: str, target: str) -> Forecasts:
    if not found.parts:
        raise BnlangError(f"the net rules out every case of `{source}` that records `{spell(target)}`")
    return Forecasts.joined(found.parts)


def compare(
    folds: Sequence[list[Forecast]], network: Network, source: CaseSource, target: str, given: tuple[str, ...]
) -> Validation:
    """Each fold has the forecasts of the expert's net, the fitted and the revised. Gains are paired, case by case."""
    whole = [
        Forecast(
            [part for each in own for part in each.parts],
            sum(each.unrecorded for each in own),
            sum(each.impossible for each in own),
        )
        for own in zip(*folds, strict=True)
    ]
    expert, fitted, revised = (joined(each, source.name, target) for each in whole)
    loss, own = expert.log_loss(), _measure(whole[0], network, source, target, given)
    return replace(own, folds=len(folds), fitted=_gain(fitted, loss), revised=_gain(revised, loss))


def _sample(source: CaseSource, batch: Batch) -> Sample:
    design = source.design
    counts = design.counts(batch) / design.divisor
    return Sample(counts, counts * design.weights(batch), design.cluster.at(batch.lines) if design.cluster else None)


def _measure(found: Forecast, network: Network, source: CaseSource, target: str, given: tuple[str, ...]) -> Validation:
    forecasts, states = joined(found, source.name, target), network[target].states
    shown = states[:1] if len(states) == 2 else states
    sample, base = forecasts.sample, _measures(forecasts.base_rate())
    return Validation(
        **vars(_gain(forecasts, base[0])),
        node=target,
        source=source.name,
        states=states,
        given=given,
        cases=int(sample.counts.sum()),
        clusters=None if sample.clusters is None else int(sample.units),
        unrecorded=found.unrecorded,
        impossible=found.impossible,
        ruled_out=int(sample.counts[forecasts.chance_of_outcome == 0].sum()),
        base_rate=_values(*base),
        confusion=forecasts.confusion(),
        calibration={state: forecasts.calibration(code) for code, state in enumerate(shown)},
        overlap=overlap(network, source, network.ancestors((target, *given))),
    )


def _gain(forecasts: Forecasts, yardstick: Linearised) -> Gain:
    sample = forecasts.sample
    loss, brier, accuracy, auc = own = _measures(forecasts)
    rarest = min(count for count in np.bincount(forecasts.outcomes, sample.counts).tolist() if count)
    intervals = {
        "log_loss": sample.interval(loss, 0),
        "brier": sample.interval(brier, 0, 1 if forecasts.chances.shape[1] == 2 else 2),
        "accuracy": sample.share_interval(accuracy),
        "auc": sample.share_interval(auc, rarest) if auc else None,
    }
    gain = yardstick.minus(loss)
    return Gain(**vars(_values(*own)), intervals=intervals, gain=gain.value, gain_interval=sample.interval(gain))


def _measures(forecasts: Forecasts) -> tuple[Linearised, Linearised, Linearised, Linearised | None]:
    return forecasts.log_loss(), forecasts.brier(), forecasts.accuracy(), forecasts.auc()


def _values(loss: Linearised, brier: Linearised, accuracy: Linearised, auc: Linearised | None) -> Measures:
    return Measures(loss.value, brier.value, accuracy.value, auc.value if auc else None)
