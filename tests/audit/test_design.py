"""Tests ask the source how its cases were sampled."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from bnlang.analysis import open_sources
from bnlang.audit.run import audit
from bnlang.compiler import Compiler
from bnlang.sources.cases import CaseSource
from bnlang.sources.source import Design
from tests.audit.mill import MILL, draw


class Repeated(Design):
    def effect(self, nodes):
        return 20.0


def test_a_design_effect_takes_back_what_repeated_rows_would_claim():
    frame = pa.table({name: np.repeat(cells, 20).tolist() for name, cells in draw(cases=1000).items()})
    network, (source,) = open_sources(Compiler().compile(MILL).network, Path("mill.bn"), frame)
    naive, told = (
        [found for found in audit(network, [each]).findings if found.severity == "warning"]
        for each in (source, CaseSource(source.name, source.cases, Repeated()))
    )
    assert naive
    assert not told
