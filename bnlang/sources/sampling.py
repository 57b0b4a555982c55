"""From a `data` block to the design of its cases: what it declares, and what the cases show beyond that."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bnlang.data import Batch, Cases
from bnlang.data.batch import join
from bnlang.data.design_columns import DesignColumn, TextColumn
from bnlang.data.problems import show
from bnlang.data.times import read_dates, read_times
from bnlang.data.unread import SideColumns, by_day, holds_dates
from bnlang.errors import BnlangError, located
from bnlang.model import DataSource, Floats, Ints
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.design import Dependence, Design
from bnlang.stats.dependence import LEAST_CLUSTERS, cannot_be_counts, copies, intraclass_correlation, repetition_effect
from bnlang.stats.rows import normalised

# Limits on the search for an undeclared design, which must stay a small part of a check.
_SEARCHED_ROWS = 2**13  # in which clusters are sought, or more in a file so long that few pairs would meet in them
_STRETCHES = 128  # of neighbouring rows, spread over a column that is known whole
_HASHED_ROWS = 2**21  # in which repeats are sought
_MOST_NODES = 48


def sampled(declared: DataSource, cases: Cases, progress: Progress) -> CaseSource:
    """The source, but for `selected by`, which depends on the net's numbers."""
    side = cases.coder.side
    assert side
    with located(cases.path):
        design = _declared(declared, side)
        if design.time and declared.since is not None:
            cases = _since(cases, design.time, declared.since)
    if declared.has_repeats:
        found = _multiplicities(_head(cases, _HASHED_ROWS))
        design = replace(design, divisor=repetition_effect(found, copies(found) or 2))
    if not declared.is_random:
        design = _suspected(declared, cases, side, design, progress)
    side.release()
    return CaseSource(declared.name, cases, design)


def _declared(declared: DataSource, side: SideColumns) -> Design:
    columns = {keyword: side.column(index) for keyword, index in side.declared.items()}
    return Design(
        cluster=columns["cluster"].clusters() if "cluster" in columns else None,
        weight=columns["survey-weight"].weights() if "survey-weight" in columns else None,
        time=columns["time"].times() if "time" in columns else None,
        is_random=declared.is_random,
    )


def _since(cases: Cases, time: DesignColumn, first: str) -> Cases:
    (start,), is_date = read_times([first.strip()], ".")
    if math.isnan(start) or is_date != time.is_date:
        raise BnlangError(
            f"{show(first)} is not a {'date' if time.is_date else 'number'} like those in {show(time.name)}"
        )
    later = cases.mapped(lambda batch: batch.where(time.at(batch.lines) >= start))
    if not later.total:
        raise BnlangError(f"no case has a {show(time.name)} of {show(first)} or later")
    return later


def _suspected(declared: DataSource, cases: Cases, side: SideColumns, design: Design, progress: Progress) -> Design:
    is_open = not (design.cluster or declared.has_repeats)
    if not is_open and design.time:
        return design
    head = _head(cases, _HASHED_ROWS if is_open else 1)
    if is_open and not design.weight and head.weights is not None and _are_survey_weights(head):
        parts = [(batch.lines, design.counts(batch)) for batch in cases.batches()]
        name, (lines, weights) = cases.coder.weight_name, map(np.concatenate, zip(*parts, strict=True))
        weight = DesignColumn(name, lines, weights / weights.max())
        return replace(design, weight=weight, is_tally=False, dependence=Dependence("weights", name))

    date = None if design.time or not cases.in_memory else side.date
    if is_open and (found := _clusters(cases, side, head, progress)):
        index, cluster = found
        design = replace(design, cluster=cluster, dependence=Dependence("cluster", cluster.name))
        date = None if date == index else date  # seasons come and go, and are no change for good
    elif is_open and (most := copies(counts := _multiplicities(head))):
        repeated = Dependence("repeats", "", most, int((counts == most).sum()), int((counts == 1).sum()))
        design = replace(design, divisor=repetition_effect(counts, most), dependence=repeated)
    if date is not None:
        with suppress(BnlangError):  # an undeclared column need not be a sound one
            side.fetch([date], math.inf, progress)
            design = replace(design, time=by_day(side.column(date)).times())
    return design


def _clusters(cases: Cases, side: SideColumns, head: Batch, progress: Progress) -> tuple[int, DesignColumn] | None:
    """The unread column within whose values the cases are most alike."""
    rows = max(_SEARCHED_ROWS, 20 * math.isqrt(cases.total if head.weights is None else len(head)))
    with suppress(BnlangError):
        side.fetch(side.names, rows, progress)
        columns = ((index, side.column(index, math.inf if index in side.narrow else rows)) for index in side.names)
        found = {index: _correlation(column, head, rows) for index, column in columns}
        if found and found[best := max(found, key=found.__getitem__)]:
            side.fetch([best], math.inf, progress)
            return best, side.column(best).clusters()
    return None


def _head(cases: Cases, rows: int) -> Batch:
    parts: list[Batch] = []
    for batch in cases.batches():
        parts.append(batch)
        if sum(map(len, parts)) >= rows or not cases.in_memory:
            break
    return join(parts) if len(parts) > 1 else parts[0]


def _hashes(batch: Batch) -> Ints:
    """Equal for equal cases."""
    found = np.zeros(len(batch), np.uint64)
    word, used = np.zeros(len(batch), np.uint8), 1
    words = []
    for codes in batch.columns.values():  # several columns to a byte, since 64-bit passes are the cost
        span = int(codes.max()) + 1
        if span > 255:
            words.append(codes)
            continue
        if used * span > 256:
            words.append(word)
            word, used = np.zeros(len(batch), np.uint8), 1
        word, used = word * np.uint8(span) + codes.astype(np.uint8, copy=False), used * span
    for each in (*words, word):
        found *= np.uint64(0x9E37_79B9_7F4A_7C15)
        np.add(found, each, out=found, casting="unsafe", dtype=np.uint64)
    return found.view(np.int64)


def _multiplicities(batch: Batch) -> Ints:
    if batch.weights is None:
        return np.unique(_hashes(batch), return_counts=True)[1]
    return np.bincount(np.unique(_hashes(batch), return_inverse=True)[1], batch.weights).astype(np.int64)


def _are_survey_weights(batch: Batch) -> bool:
    batch = batch.take(slice(None, None, len(batch) // _SEARCHED_ROWS + 1))
    assert batch.weights is not None
    commonness, log_cells = np.zeros(len(batch)), 0.0
    for codes in batch.columns.values():
        shares = normalised(np.bincount(codes, batch.weights))
        commonness += np.log(shares[codes])
        log_cells += math.log(np.count_nonzero(shares))
    return cannot_be_counts(batch.weights, np.unique(_hashes(batch), return_inverse=True)[1], commonness, log_cells)


def _correlation(column: TextColumn, head: Batch, most: int) -> float:
    """The mean correlation of the nodes within the column's values, or 0 if they are no clusters."""
    if not LEAST_CLUSTERS <= len(column.texts) < len(column.lines):
        return 0.0
    rows = np.arange(np.searchsorted(head.lines, column.lines[-1], "right"))
    if len(rows) > most:
        rows = (np.arange(_STRETCHES)[:, None] * len(rows) // _STRETCHES + np.arange(most // _STRETCHES)).ravel()
    texts = column.indices[np.searchsorted(column.lines, head.lines[rows])]
    rows, texts = rows[~column.is_gap[texts]], texts[~column.is_gap[texts]]
    if not len(rows):
        return 0.0
    nodes = sorted(head.columns)
    columns = (head.columns[node][rows] for node in nodes[:: len(nodes) // _MOST_NODES + 1])
    indicators: Floats = np.array([codes == np.bincount(codes).argmax() for codes in columns], float)
    found = intraclass_correlation(np.unique(_places(column)[texts], return_inverse=True)[1], indicators)
    return 0.0 if found is None else float(found.mean())


def _places(column: TextColumn) -> Ints:
    """Of each text in the column's natural order: by date, by number, or else by name."""
    times = np.zeros(len(column.texts))
    with suppress(BnlangError):
        times = read_dates(column.texts) if holds_dates(column) else column.numbers()
    return np.argsort(np.lexsort((np.array([text[:64] for text in column.texts]), np.nan_to_num(times))))
