import csv
import gzip
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bnlang import BnlangError, Net, load
from bnlang.data import delimited
from bnlang.model import Table
from tests.support import TOUR, random_network

CASES = """id,smokes,Age,XRay,Lesion,lung_ca
a,yes,72,abnormal,,no
b,,35,clear,NA,maybe
c,yes,50,blurred,,
d,no,72,,no,yes
"""


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_case_keeps_its_cells_and_gets_its_posterior(bnlang):
    Path("cases.csv").write_text(CASES)
    code, out, err = bnlang("predict", TOUR, "cases.csv", "--target", "Cancer")
    assert code == 0 and "4 cases, 1 marked for an unknown value" in err and '"blurred"' in err and "maybe" not in err
    found, net = rows(out), load(TOUR)
    assert [list(row.items())[:6] for row in found] == [list(row.items()) for row in rows(CASES)]
    expected = net.posterior("Cancer", {"Smoker": "yes", "Age": 72, "XRay": "abnormal"})
    assert [float(found[0][f"P(Cancer = {state})"]) for state in expected] == pytest.approx(list(expected.values()))
    assert [row["predicted Cancer"] for row in found] == ["yes", "no", "", "no"]
    assert [row["note on Cancer"] for row in found] == ["", "", "unknown value in XRay", ""]


def test_impossible_evidence_is_marked_for_the_target_that_it_concerns(bnlang):
    Path("cases.csv").write_text(CASES)
    code, out, _ = bnlang("predict", TOUR, "cases.csv", "--target", "Cancer", "--target", "Smoker", "-o", "out.csv.gz")
    assert (code, out) == (
        0,
        "wrote out.csv.gz: 4 cases, 2 marked for an unknown value, 1 marked for impossible evidence\n",
    )
    found = rows(gzip.decompress(Path("out.csv.gz").read_bytes()).decode())
    assert [row["note on Cancer"] for row in found] == ["", "", "unknown value in XRay", ""]
    assert (found[3]["note on Smoker"], found[3]["P(Smoker = yes)"]) == ("impossible evidence", "")


def test_without_a_target_only_empty_cells_are_filled_and_named(bnlang):
    Path("cases.csv").write_text(CASES + "e,no,35,,,yes\n")
    code, out, err = bnlang("predict", TOUR, "cases.csv")
    assert code == 0 and "3 cells filled in" in err
    assert out.splitlines()[1:] == [
        "a,yes,72,abnormal,no,no,Lesion,",
        "b,,35,clear,NA,maybe,,unknown value in lung_ca",
        "c,yes,50,blurred,,,,unknown value in XRay",
        "d,no,72,,no,yes,,impossible evidence",
        "e,no,35,abnormal,yes,yes,XRay and Lesion,",
    ]


def test_cells_that_a_spreadsheet_would_run_stay_text(bnlang):
    cells = ["=1+1", "@x", "-e5", "-1.5e-3", 'a, "b"', "two\nlines", "+cmd|x"]
    pd.DataFrame({"=id": cells, "XRay": "clear"}).to_parquet("cases.parquet")
    found = rows(bnlang("predict", TOUR, "cases.parquet", "--target", "Cancer")[1])
    assert [row["\t=id"] for row in found] == ["\t=1+1", "\t@x", "\t-e5", *cells[3:6], "\t+cmd|x"]


def test_a_file_with_decimal_commas_gets_them_back(bnlang):
    Path("cases.csv").write_text("Age;XRay\n72,5;abnormal\n35,25;clear\n")
    assert (
        bnlang("predict", TOUR, "cases.csv", "--target", "Cancer")[1].splitlines()[1].startswith('"72,5";abnormal;"0,5')
    )


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        (CASES, ["--target", "Cancr"], "did you mean Cancer"),
        (CASES, ["-o", "cases.csv"], "--force"),
        (CASES, ["-o", "out.xlsx"], "extension"),
        ("XRay,Age\n", ["-o", "out.csv"], "no cases"),
        ("u,v\n1,2\n", [], "no column matches"),
        ("XRay,predicted Cancer\nclear,no\n", ["--target", "Cancer"], "already have"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(bnlang, tmp_path, text, arguments, said):
    Path("cases.csv").write_text(text)
    code, _, err = bnlang("predict", TOUR, "cases.csv", *arguments)
    assert code == 2 and said in err
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]


@pytest.mark.parametrize("empty", [0, 0.1, 0.8])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_many_chunks_match_the_joint_distribution(tmp_path, monkeypatch, empty, name):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2**12)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 2**8)
    network, rng = random_network(5), np.random.default_rng(0)
    zeroed = network["N5"].distribution.dense.copy()
    zeroed[(0,) * (zeroed.ndim - 1)] = np.eye(zeroed.shape[-1])[0]
    frame = Net(network).sample(1000).to_pandas().astype(str)
    frame = frame.mask(rng.random(frame.shape) < empty, "").assign(id=range(1000))
    frame.to_csv(tmp_path / "cases.csv", index=False)
    network = network.with_nodes(replace(network["N5"], distribution=Table.from_dense(zeroed)))
    tally = Net(network).write_predictions(tmp_path / "cases.csv", tmp_path / name, "N2")

    operands = [each for n in network.nodes.values() for each in (n.distribution.dense, [int(m[1]) for m in n.family])]
    joint = np.einsum(*operands, list(range(6)))
    expected = []
    for case in frame.to_numpy()[:, :6].tolist():
        cells = [slice(int(c[1]), int(c[1]) + 1) if c and at != 2 else slice(None) for at, c in enumerate(case)]
        weights = joint[tuple(cells)].sum(axis=(0, 1, 3, 4, 5))
        expected.append(weights[0] / weights.sum() if weights.any() else np.nan)
    found = (pd.read_csv if name == "out.csv" else pd.read_parquet)(tmp_path / name)
    assert found["id"].astype(int).tolist() == list(range(1000))
    assert found["P(N2 = s0)"].to_numpy() == pytest.approx(expected, nan_ok=True)
    assert (tally.cases, tally.impossible) == (1000, np.isnan(expected).sum())
    assert tally.impossible or empty == 0.8


def test_a_frame_keeps_its_kind_index_and_types():
    net, frame = load(TOUR), pd.DataFrame({"Age": [72.0, 35.0], "XRay": ["abnormal", None]}, index=[7, 3])
    found = net.predict(frame, "Cancer")
    pd.testing.assert_frame_equal(found[frame.columns], frame)
    assert found["P(Cancer = yes)"].to_numpy() == pytest.approx(net.posteriors("Cancer", frame)[:, 0])
    assert net.predict(frame)["XRay"].to_dict() == {7: "abnormal", 3: "clear"}
    assert frame["XRay"].isna().tolist() == [False, True]
    table = net.predict({"Age": [72, 35], "XRay": ["abnormal", None]})
    assert (table["Age"].type, table["XRay"].to_pylist()) == (pa.int64(), ["abnormal", "clear"])


def test_the_call_warns_of_marked_cases_and_refuses_what_is_no_frame():
    with pytest.warns(UserWarning, match="1 marked for an unknown value"):
        assert load(TOUR).predict({"XRay": ["clear", "odd"]}, "Cancer")["predicted Cancer"].to_pylist() == ["no", None]
    with pytest.raises(BnlangError, match="expected a data frame"):
        load(TOUR).predict(None, "Cancer")
