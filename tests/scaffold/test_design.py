import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from bnlang.compiler import Compiler
from bnlang.model import DataSource
from bnlang.scaffold.binding import propose
from bnlang.scaffold.draft import draft
from tests.audit import collecting
from tests.audit.mill import MILL, draw

SOURCE = DataSource("log", "log.csv")


@pytest.fixture
def columns(tmp_path):
    found = collecting.dated(collecting.by_machine(draw()))
    found |= {"Sample Weight": np.where(found["Load"] == "low", 12.5, 37.5), "weight": np.arange(6000) % 50 + 40.5}
    pyarrow.csv.write_csv(pa.table({"id": np.arange(6000), "born": found["date"][::-1]} | found), tmp_path / "log.csv")
    return found


def test_bind_proposes_the_design(columns, tmp_path):
    text = propose(Compiler().compile(MILL).network, SOURCE, tmp_path).text
    network = Compiler().compile(MILL + text).network
    assert network.sources[0].design_columns == {"cluster": "machine", "survey-weight": "Sample Weight", "time": "date"}
    assert text.count("# guess") == 3
    assert "# guess" not in propose(network, network.sources[0], tmp_path).text


def test_init_declares_the_design_and_weighs_its_frequencies(columns, tmp_path):
    network, _ = draft(SOURCE, tmp_path)
    assert network.sources[0].design_columns == {"cluster": "machine", "survey-weight": "Sample Weight", "time": "date"}
    load = network["Load"]
    share = np.average(columns["Load"] == "low", weights=columns["Sample Weight"])
    assert load.distribution.rows[0, load.states.index("low")] == pytest.approx(share, abs=1e-3)
    assert load.distribution.ess[0] < 1500
    assert "weight" in network.nodes
