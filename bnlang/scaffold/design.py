"""Guesses at how cases were sampled, from the names and values of the columns that no node reads."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bnlang.data.numbers import readings
from bnlang.data.spelling import fold, squeeze
from bnlang.data.states import USUAL_MARKERS
from bnlang.data.survey import Column
from bnlang.data.times import LIFE_DATE, read_dates
from bnlang.errors import BnlangError
from bnlang.model import DataSource
from bnlang.stats.dependence import LEAST_CLUSTERS

# `weight` and `wt` alone are as often a body's.
_WEIGHT = re.compile(
    r"(survey|sampl(e|ing)|design|person|final|pop|household|hh|p)(weight|wgt|wght|wt)|perwt|wgt|wt(mec|int)\w+"
)
_CLUSTER = re.compile(
    r"(patient|subject|participant|person|customer|user|household|hh|family|school|class|clinic|hospital|site|centre"
    r"|center|village|machine|device|batch|cluster|psu)(id|no|nr|number|code)?|id"
)


class Guess(NamedTuple):
    keyword: str
    column: int
    reason: str


def guess_design(source: DataSource, columns: Mapping[int, Column]) -> Iterator[Guess]:
    """At most one for each line that the block lacks."""
    tests = {
        "cluster": (_names_clusters, "its values recur, as a patient's or a site's do"),
        "survey-weight": (_is_survey_weight, "it looks like a survey's weight"),
        "time": (_holds_dates, "it holds dates"),
    }
    wanted = [] if source.is_random else [keyword for keyword in tests if keyword not in source.design_columns]
    free = dict(columns)
    for keyword in wanted[source.has_repeats :]:
        test, reason = tests[keyword]
        if (index := next((index for index, column in free.items() if test(column)), None)) is not None:
            del free[index]
            yield Guess(keyword, index, reason)


def _names_clusters(column: Column) -> bool:
    values, indices = column.sample
    sizes = np.bincount(indices)[[fold(value) not in USUAL_MARKERS for value in values]]
    return bool(_CLUSTER.fullmatch(squeeze(column.name))) and (sizes > 1).sum() >= LEAST_CLUSTERS


def _is_survey_weight(column: Column) -> bool:
    numbers = (min(readings(value).values(), default=-1) for value in column.sample.values)
    return bool(_WEIGHT.fullmatch(squeeze(column.name))) and all(number >= 0 for number in numbers)


def _holds_dates(column: Column) -> bool:
    texts = [value.strip() for value in column.sample.values if fold(value) not in USUAL_MARKERS]
    with suppress(BnlangError):
        return len(texts) > 1 and not LIFE_DATE.search(column.name) and not np.isnan(read_dates(texts)).any()
    return False
