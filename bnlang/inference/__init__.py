"""Exact answers, their derivatives and error bars, and sampling. Nothing here knows text or data files."""

from bnlang.inference.engine import Engine, engine_of
from bnlang.inference.errors import ImpossibleEvidenceError, TooWideError
from bnlang.inference.intervals import beta_interval, variance
from bnlang.inference.sampling import sample, sample_batches

__all__ = [
    "Engine",
    "ImpossibleEvidenceError",
    "TooWideError",
    "beta_interval",
    "engine_of",
    "sample",
    "sample_batches",
    "variance",
]
