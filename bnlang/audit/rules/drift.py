"""A table changed at a date.

The cases before and after each of some twenty dates are held against each other, row by row. The net's numbers play no
part in that. The dates are those of the `time` column or, without that line, of the first column of dates that no node
reads. A change in the last few weeks is sought as well as one in the middle.

    table {
      worn: 0.3, 0.7    # 0.29 before 2025-12-17, and 0.61 since
    }

The figures of the two periods together describe neither, so the table is not also disputed. Judge the net by the later
cases alone, with `time "date" from "2025-12-17"` in the `data` block, or say that you want the average:

    accept drift Leak because "it follows the seasons, and the net is for the whole year"
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.rules import Offer, Rule
from bnlang.data import Batch
from bnlang.data.batch import join
from bnlang.data.problems import show
from bnlang.data.times import spell_time
from bnlang.model import Floats, Ints, Network, Place
from bnlang.model.names import quote, spell
from bnlang.model.ranks import rank
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.changepoint import CUTS, best_cut, change
from bnlang.stats.rows import normalised
from bnlang.stats.thresholds import DRIFT_SHARE
from bnlang.wording import listed, number

NAME = "drift"
_MOST_ROWS = 2**15  # beyond it the earlier cases are thinned
_MOST_CELLS = 2**16  # of a family


class Evidence(TypedDict):
    column: str
    since: str
    log_p: float
    before: list[float]  # the counts in the row that changed most
    after: list[float]


class _Timed(NamedTuple):
    cases: Batch  # that have a time
    weights: Floats
    times: Floats  # distinct, and ascending
    moment: Ints  # each case's place among them
    period: Ints  # between the cuts


class _Drift(NamedTuple):
    log_p: float
    since: float
    config: tuple[int, ...]
    state: int
    before: Floats
    after: Floats


def _quantiles(ordered: Floats, shares: ArrayLike) -> Floats:
    """`np.quantile` imports masked arrays, which takes a twentieth of a small check."""
    return np.asarray(np.interp(np.multiply(shares, len(ordered) - 1), np.arange(len(ordered)), ordered))


@remembered
def _timed(source: CaseSource) -> _Timed | None:
    design, rng = source.design, np.random.default_rng(0)
    assert design.time
    known = design.time.values[~np.isnan(design.time.values)]
    if not len(known):
        return None
    # Thinning by time alone changes no table. The latest cases are all kept, since a recent change rests on few.
    share = min(_MOST_ROWS / len(known), 1.0)
    known = np.sort(known[:: len(known) // 2**16 + 1])
    recent = _quantiles(known, 1 - share / 4)
    parts = []
    for batch in source.cases.batches():
        times = design.time.at(batch.lines)
        parts.append(batch.where((times > recent) | (times <= recent) & (rng.random(len(batch)) < share)))
    cases = join(parts)
    if not len(cases):
        return None
    counts, weights = design.counts(cases), design.weights(cases)
    times, moment = np.unique(design.time.at(cases.lines), return_inverse=True)
    period = np.unique(np.searchsorted(_quantiles(known[known >= times[0]], CUTS), times), return_inverse=True)[1]
    return _Timed(cases, counts * weights * counts.sum() / max(counts @ weights, 1e-300), times, moment, period[moment])


@remembered
def _drift(source: CaseSource, child: str, parents: tuple[str, ...], tolerance: float, level: float) -> _Drift | None:
    if not (timed := _timed(source)):
        return None
    family, states = (*parents, child), source.cases.sizes[child]
    kept: np.ndarray | slice = slice(None)
    if not source.complete.issuperset(family):
        kept = np.all([timed.cases.columns[name] < source.cases.sizes[name] for name in family], axis=0)
    *columns, state = (timed.cases.columns[name][kept] for name in family)
    moment, period, weights = timed.moment[kept], timed.period[kept], timed.weights[kept]
    row, examples = rank(columns, len(state))
    shape = int(period.max(initial=0)) + 1, len(examples), states
    if not 0 < len(examples) * states <= _MOST_CELLS:
        return None
    counts = (
        np.bincount((period * shape[1] + row) * states + state, weights, math.prod(shape)).reshape(shape).astype(float)
    )
    found = change(counts / source.design.divisor, tolerance)
    if found and found.log_p <= level and source.survey:
        effects = source.survey.effects(child, parents)
        found = change(counts / max(effects.max(), source.survey.effects(child, ()).max(), 1), tolerance)
    if not found or found.log_p > level or _is_calendar(timed.times[moment], state):
        return None

    share = normalised(counts.sum(0))[row, found.state]
    heard = weights if found.row is None else weights * (row == found.row)
    sums = (
        np.bincount(moment, heard * each).astype(float)
        for each in ((state == found.state) - share, share * (1 - share))
    )
    is_later = moment > (cut := best_cut(*sums))
    before, after = (
        np.bincount(row * states + state, weights * side, counts[0].size).reshape(-1, states)
        for side in (~is_later, is_later)
    )
    gaps = np.abs(after[:, found.state] - after.sum(1) * normalised(before + after)[:, found.state])
    shown = int(gaps.argmax()) if found.row is None else found.row
    config = tuple(int(column[examples[shown]]) for column in columns)
    return _Drift(
        found.log_p,
        float(timed.times[cut + 1]),
        config,
        found.state,
        before[shown].astype(float),
        after[shown].astype(float),
    )


def _is_calendar(times: Floats, state: Ints) -> bool:
    """Whether the day fixes the node, as it does a season, and over more than one change."""
    days, day = np.unique(np.floor(times), return_inverse=True)
    of_day = np.zeros(len(days), state.dtype)
    of_day[day] = state
    return bool(2 * len(days) < len(times) and (of_day[day] == state).all() and np.count_nonzero(np.diff(of_day)) > 1)


def findings(network: Network, source: CaseSource, alpha: float) -> Iterator[Finding]:
    """One for all the tables that changed, since they mostly have one cause; and one for each that is accepted."""
    if not source.design.time:
        return
    level = math.log(alpha * DRIFT_SHARE / len(network.nodes))
    drifts = {
        node.name: found
        for node in source.countable(network)
        if (found := _drift(source, node.name, node.parents, network.tolerance, level))
    }
    accepted = {name: covering(network, source.name, NAME, [name]) for name in drifts}
    for name, index in accepted.items():
        if index is not None:
            yield replace(_finding(network, source, {name: drifts.pop(name)}), acceptance=index)
    if drifts:
        yield _finding(network, source, dict(sorted(drifts.items(), key=lambda item: item[1].log_p)))


def _finding(network: Network, source: CaseSource, drifts: dict[str, _Drift]) -> Finding:
    time = source.design.time
    assert time
    (name, found), *others = drifts.items()
    node, since = network[name], spell_time(found.since, time.is_date)
    state = 0 if len(node.states) == 2 else found.state
    asked = wording.probability(network, name, state, node.parents, found.config)
    stated = node.distribution.probabilities(np.array([found.config], np.intp))[0, state]
    early, late = (counts[state] / counts.sum() for counts in (found.before, found.after))
    notes = [
        f"before: {wording.share(found.before[state], found.before.sum())}",
        f"since: {wording.share(found.after[state], found.after.sum())}",
    ]
    if len(time.values) > _MOST_ROWS:
        notes.append("these counts are from a sample of the cases")
    when = since if time.is_date else f"{show(time.name)} = {since}"
    if others:
        dated = [f"{spell(other)} ({spell_time(each.since, time.is_date)})" for other, each in others]
        notes.append(f"other tables changed too: {listed(dated, 8)}")
    evidence = Evidence(
        column=time.name, since=since, log_p=found.log_p, before=found.before.tolist(), after=found.after.tolist()
    )
    return Finding(
        NAME,
        "warning",
        Place("table", name),
        f"in `{source.name}`, the table of {spell(name)} changed about {when}",
        source.name,
        tuple(drifts),
        f"{asked} went from {number(early)} to {number(late)}; the net says {number(stated)}",
        notes=tuple(notes),
        help=wording.overrule(f"use only the later cases, with `{_line(evidence)}`", NAME, spell(name)),
        evidence=evidence,
        subject=spell(name),
    )


def _line(evidence: Evidence) -> str:
    return f"time {quote(' '.join(evidence['column'].splitlines()))} from {quote(evidence['since'])}"


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    evidence = RULE.evidence(found)
    yield Offer(
        f"Use only the cases from {evidence['since']} on", "later-cases", options=(_line(evidence),), removes="time"
    )


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    marks="nodes",
    title="The figures for {nodes} changed over time",
    meaning="Going by {side}, the figures before and after about {evidence[since]} differ by more than chance, "
    "so those of all the cases together describe neither period: {label}.",
    decision="What changed then? Use the later cases alone, or accept the finding if the average is meant.",
)
