"""Files and frames to batches of coded cases, and their counts. Nothing here knows statistics."""

from bnlang.data.batch import Batch
from bnlang.data.cases import Cases
from bnlang.data.counting import Crossed
from bnlang.data.opening import binding_key, frame_codes, open_cases

__all__ = ["Batch", "Cases", "Crossed", "binding_key", "frame_codes", "open_cases"]
