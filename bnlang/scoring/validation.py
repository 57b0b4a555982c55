"""How well a net predicts a node in cases that record it, beside the base rate.

`forecast` takes a net and cases, and `measure` takes forecasts from anywhere, such as the joined folds of a
cross-validation.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnlang.data import Batch
from bnlang.errors import BnlangError
from bnlang.model import Floats, Network, Node
from bnlang.model.names import spell
from bnlang.progress import Progress, silent
from bnlang.scoring.estimate import engine_of
from bnlang.sources.cases import CaseSource
from bnlang.sources.provenance import Standing, overlap
from bnlang.stats.prediction import Curve, Forecasts, Linearised, Sample

MEASURES = {"log_loss": "log-loss", "brier": "Brier score", "accuracy": "accuracy", "auc": "AUC"}

Interval = tuple[float, float]


class Forecast(NamedTuple):
    forecasts: Forecasts
    unrecorded: int  # cases left out because the target's cell is empty
    impossible: int  # and because the net rules out their evidence


@dataclass(frozen=True)
class Measures:
    log_loss: float  # in nats
    brier: float
    accuracy: float
    auc: float | None  # None if only one state occurs


@dataclass(frozen=True, eq=False)
class Validation(Measures):
    node: str
    source: str
    states: tuple[str, ...]
    given: tuple[str, ...]  # the nodes that it was predicted from
    cases: int
    clusters: int | None
    unrecorded: int
    impossible: int
    ruled_out: int  # cases that are scored, although the net gave their outcome no chance
    intervals: dict[str, Interval | None]  # 95%, by measure
    base_rate: Measures  # of giving every case the outcomes' own frequencies
    gain: float  # the base rate's log-loss less the net's
    gain_interval: Interval
    confusion: Floats  # (outcomes, likeliest states)
    calibration: dict[str, Curve]  # by state; of two, the first says it all
    overlap: Standing  # whether the net's numbers rest on these cases

    @property
    def verdict(self) -> str:
        low, high = self.gain_interval
        return "better than" if low > 1e-12 else "worse than" if high < -1e-12 else "not clearly different from"

    def as_json(self) -> dict[str, Any]:
        calibration = {
            state: [dict(zip(Curve._fields, point, strict=True)) for point in np.transpose(curve).tolist()]
            for state, curve in self.calibration.items()
        }
        tables = {"base_rate": vars(self.base_rate), "confusion": self.confusion.tolist(), "calibration": calibration}
        return {"node": self.node} | vars(self) | tables


def validate(
    network: Network, source: CaseSource, target: str, given: Collection[str] | None = None, progress: Progress = silent
) -> Validation:
    """Predict the target in each case from the nodes `given`, or from all the others that have a column."""
    nodes = tuple(name for name in network.nodes if name != target and source.covers(name))
    nodes = nodes if given is None else tuple(name for name in nodes if name in given)
    found = forecast(network, source, target, nodes, progress=progress)
    seen = overlap(network, source, network.ancestors((target, *nodes)))
    return measure(found, network[target], source.name, nodes, seen)


def forecast(
    network: Network,
    source: CaseSource,
    target: str,
    given: Collection[str],
    batches: Iterable[Batch] | None = None,
    progress: Progress = silent,
) -> Forecast:
    """For all the source's cases, or for those in `batches`, such as one fold."""
    if not source.covers(target):
        raise BnlangError(f"no column of `{source.name}` records `{spell(target)}`")
    engine, missing = engine_of(network), len(network[target].states)
    parts, unrecorded, impossible, done = [], 0, 0, 0
    for batch in source.cases.batches() if batches is None else batches:
        progress("validating", done / source.cases.total)
        done += batch.count()
        sample, outcomes = _sample(source, batch), batch.columns[target]
        unrecorded += int(sample.counts[outcomes == missing].sum())
        rows = np.flatnonzero((outcomes < missing) & (sample.weights > 0))
        evidence = {name: batch.columns[name][rows] for name in given} | {target: np.full(len(rows), missing)}
        chances = engine.predictions(target, evidence)
        is_possible = ~np.isnan(chances[:, 0])
        impossible += int(sample.counts[rows[~is_possible]].sum())
        if len(rows := rows[is_possible]):
            parts.append(Forecasts(chances[is_possible], outcomes[rows], sample.take(rows)))
    if not parts:
        raise BnlangError(f"the net rules out every case of `{source.name}` that records `{spell(target)}`")
    return Forecast(Forecasts.joined(parts), unrecorded, impossible)


def _sample(source: CaseSource, batch: Batch) -> Sample:
    design = source.design
    counts = design.counts(batch) / design.divisor
    return Sample(counts, counts * design.weights(batch), design.cluster.at(batch.lines) if design.cluster else None)


def measure(found: Forecast, target: Node, source: str, given: tuple[str, ...], seen: Standing) -> Validation:
    forecasts, sample = found.forecasts, found.forecasts.sample
    loss, brier, accuracy, auc = own = _measures(forecasts)
    base = _measures(forecasts.base_rate())
    gain = base[0].minus(loss)
    rarest = min(count for count in np.bincount(forecasts.outcomes, sample.counts).tolist() if count)
    return Validation(
        **vars(_values(*own)),
        node=target.name,
        source=source,
        states=target.states,
        given=given,
        cases=int(sample.counts.sum()),
        clusters=None if sample.clusters is None else int(sample.units),
        unrecorded=found.unrecorded,
        impossible=found.impossible,
        ruled_out=int(sample.counts[forecasts.chance_of_outcome == 0].sum()),
        intervals={
            "log_loss": sample.interval(loss, 0),
            "brier": sample.interval(brier, 0, 1 if len(target.states) == 2 else 2),
            "accuracy": sample.share_interval(accuracy),
            "auc": sample.share_interval(auc, rarest) if auc else None,
        },
        base_rate=_values(*base),
        gain=gain.value,
        gain_interval=sample.interval(gain),
        confusion=forecasts.confusion(),
        calibration={
            state: forecasts.calibration(code)
            for code, state in enumerate(target.states[: 1 if len(target.states) == 2 else None])
        },
        overlap=seen,
    )


def _measures(forecasts: Forecasts) -> tuple[Linearised, Linearised, Linearised, Linearised | None]:
    return forecasts.log_loss(), forecasts.brier(), forecasts.accuracy(), forecasts.auc()


def _values(loss: Linearised, brier: Linearised, accuracy: Linearised, auc: Linearised | None) -> Measures:
    return Measures(loss.value, brier.value, accuracy.value, auc.value if auc else None)
