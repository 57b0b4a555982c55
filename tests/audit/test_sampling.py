"""Cases that are not a plain sample: one warning names the cause, its fix settles it, and the net is judged."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import bnlang
from bnlang import formats
from bnlang.analysis import Workspace
from bnlang.analysis.revision import Revision
from bnlang.audit.rules import selected_cases
from bnlang.edits import apply
from bnlang.inference import sample
from bnlang.stats.rows import normalised
from tests.audit import collecting
from tests.audit.mill import MILL, draw, edited, warned
from tests.scoring.nets import source_of
from tests.support import SHARED, needs_shared

WRONG_ROW = edited(("no, day: 0.1, 0.9", "no, day: 0.4, 0.6"))


def wide():
    """With enough other nodes that most cases are rare."""
    rng, names = np.random.default_rng(0), [f"Coin{index}" for index in range(14)]
    text = "".join(f"node {name} {{\n  states a, b\n  table {{ 0.5, 0.5 }}\n}}\n" for name in names)
    return text, draw() | {name: rng.choice(["a", "b"], 6000) for name in names}


def checked(folder, columns, block="", text=MILL):
    pyarrow.csv.write_csv(pa.table(columns), folder / "log.csv")
    lines = f" {{\n{block}\n}}" if block else ""
    (folder / "mill.bn").write_text(f'{text}data log from "log.csv"{lines}\n', encoding="utf-8")
    return Workspace().check(folder / "mill.bn")


def fixed(analysis):
    text = apply(analysis.compilation.text, analysis.fixes(analysis.diagnostics[0])[0].edits)
    return text, Workspace().analyse(analysis.path, text)


def situation(name):
    coins, columns = wide()
    weights = np.random.default_rng(1).lognormal(6, 0.5, 6000).astype(int)
    return {
        "cluster": ("", collecting.by_machine(draw()), "", ("dependent-cases",), 'cluster "machine"'),
        "repeats": (coins, collecting.take(columns, np.r_[:6000, :4000]), "", ("dependent-cases",), "cluster *"),
        "weights": (coins, columns | {"w": weights}, 'weight "w"', ("dependent-cases",), 'survey-weight "w"'),
        "selected": (
            "",
            collecting.mostly_loud(draw(cases=12_000)),
            "",
            ("selected-cases", "Noise"),
            "selected by Noise",
        ),
    }[name]


@pytest.mark.parametrize("name", ["cluster", "repeats", "weights", "selected"])
def test_one_warning_whose_fix_leaves_the_other_findings_as_they_were(name, tmp_path):
    more, columns, block, warning, line = situation(name)
    assert warned(checked(tmp_path, columns, block, MILL + more)) == [warning]
    before = checked(tmp_path, columns, block, WRONG_ROW + more)
    assert warned(before) == [warning, ("disputed-table", "Dust")]
    text, after = fixed(before)
    assert text.partition('"log.csv"')[2].split() == ["{", *line.split(), "}"]
    assert warned(after) == [("disputed-table", "Dust")]
    assert after.diagnostics[0].label == before.diagnostics[1].label
    assert "worth about" in after.summary


def test_an_id_a_date_a_site_and_the_order_of_rows_change_nothing(tmp_path):
    rng, columns = np.random.default_rng(0), collecting.dated(draw())
    columns |= {"id": rng.permutation(6000), "site": rng.integers(30, size=6000)}
    columns |= {
        "degrees": (columns["Heat"] == "hot") * 30 + (columns["Heat"] == "warm") * 15 + rng.integers(15, size=6000)
    }
    analysis = checked(tmp_path, collecting.take(columns, np.lexsort([columns[name] for name in ("Load", "Wear")])))
    assert warned(analysis) == []
    assert "against 6,000 cases:" in analysis.summary


def test_a_true_tally_is_no_survey(tmp_path):
    tally = pa.table(draw(cases=300_000)).group_by(list(draw())).aggregate([([], "count_all")])
    assert warned(checked(tmp_path, tally.to_pydict(), 'weight "count_all"')) == []


def test_random_sample_takes_the_cases_as_they_are(tmp_path):
    rules = {rule for rule, *_ in warned(checked(tmp_path, collecting.mostly_loud(draw()), "random-sample"))}
    assert rules
    assert "selected-cases" not in rules


@pytest.mark.parametrize(
    "change", [("yes: 0.9, 0.1\n    no: 0.15", "yes: 0.5, 0.5\n    no: 0.15"), ("0.6, 0.4 }", "0.2, 0.8 }")]
)
def test_a_wrong_table_is_not_taken_for_selection(change, tmp_path):
    assert [rule for rule, *_ in warned(checked(tmp_path, draw(), text=edited(change)))] == ["disputed-table"]


@pytest.mark.parametrize("block", ["", 'time "date"'])
@pytest.mark.parametrize(("share", "date"), [(0.3, "2025-07-30"), (0.03, "2025-10-19")])
def test_drift_gives_the_date_and_offers_the_later_cases(block, share, date, tmp_path):
    analysis = checked(tmp_path, collecting.with_a_new_muffler(draw(), share), block)
    assert warned(analysis) == [("drift", "Noise")]
    since = analysis.diagnostics[0].evidence["since"]
    assert abs(np.datetime64(since) - np.datetime64(date)) <= np.timedelta64(2, "D")
    text, after = fixed(analysis)
    assert text.endswith(f'time "date" from "{since}"\n}}\n')
    assert text.count("time") == 1
    assert warned(after) == [("disputed-table", "Noise")]
    assert after.cases == pytest.approx(6000 * share, abs=40)


def test_an_accepted_drift_leaves_the_average_to_be_judged(tmp_path):
    text = MILL + 'accept drift Noise because "the net is for the whole year"\n'
    assert warned(checked(tmp_path, collecting.with_a_new_muffler(draw()), text=text)) == [("disputed-table", "Noise")]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%Y-%m-%dT%H:%M:%SZ"])
def test_dates_as_people_save_them(form, tmp_path):
    columns = collecting.with_a_new_muffler(draw())
    since = checked(tmp_path, columns).diagnostics[0].evidence["since"]
    columns["date"] = [day.strftime(form) for day in columns["date"].astype("datetime64[s]").tolist()]
    assert checked(tmp_path, columns).diagnostics[0].evidence["since"] == since


@pytest.mark.parametrize(
    ("block", "cells", "complaint"),
    [
        ('survey-weight "x"', ["1.5", "-1"], 'log.csv:3: the `survey-weight` in column "x" is "-1"'),
        ('survey-weight "x"', ["1.5", ""], "is empty"),
        ('survey-weight "x"', ["0", "0"], "is 0"),
        ('weight "x"', ["1.5", "2"], "declare it as `survey-weight`"),
        ('cluster "x"', ["a", "a"], "two clusters or more"),
        ('cluster "y"', ["a", "b"], 'no column "y", the `cluster`'),
        ('time "x"', ["01/02/2025", "03/04/2025"], "day or its month first"),
        ('time "x"', ["2025-01-02", "soon"], 'is "soon"'),
        ('time "x" from "2026-01-01"', ["2025-01-02", "2025-01-03"], "no case has"),
        ('time "x" from "7"', ["2025-01-02", "2025-01-03"], "is not a date"),
        ("selected by Heat", ["a", "b"], "which they do not record"),
        ("selected by Load", ["a", "b"], "no case has Load = high"),
    ],
)
def test_a_design_that_cannot_be_used_says_why(block, cells, complaint, tmp_path):
    error = checked(tmp_path, {"Load": ["low", "low"], "x": cells}, block).diagnostics[0]
    assert error.rule == "unreadable-source"
    assert complaint in error.message


@pytest.mark.parametrize("extension", ["bn", "npz"])
def test_a_design_survives_saving(extension, tmp_path):
    block = 'cluster "a"\nsurvey-weight "b"\ntime "c" from "2020"\nselected by Noise\nrandom-sample'
    network = checked(tmp_path, {"Load": ["low"]}, block).network
    bnlang.formats.write(network, tmp_path / f"copy.{extension}")
    assert bnlang.formats.read(tmp_path / f"copy.{extension}").sources == network.sources


def test_an_unread_column_that_cannot_be_read_stops_nothing(tmp_path):
    columns = collecting.by_machine(draw()) | {"photo": [b"\xff\xfe"] * 6000, "tags": [[1, 2]] * 6000}
    (tmp_path / "mill.bn").write_text(MILL, encoding="utf-8")
    assert warned(bnlang.check(tmp_path / "mill.bn", data=pa.table(columns))) == [("dependent-cases",)]


@needs_shared
def test_flights_share_their_days_weather_and_visibility_still_shows():
    found = warned(bnlang.check(SHARED / "real" / "flights.bn"))
    assert found[0] == ("dependent-cases",)
    assert ("missing-link", "Visib", "ArrDelay") in found
    assert len(found) <= 12


@needs_shared
def test_rows_that_stray_within_their_ess_are_not_taken_for_selection(tmp_path):
    net = formats.read(SHARED / "nets" / "alarm.bif.gz")
    unsure = net.with_nodes(*(n.with_table(ess=np.full(len(n.distribution.rows), 50.0)) for n in net.nodes.values()))
    for seed in range(40):
        rng = np.random.default_rng(seed)
        world = net.with_nodes(
            *(n.with_table(rows=normalised(rng.gamma(50 * n.distribution.rows))) for n in net.nodes.values())
        )
        assert selected_cases.find(unsure, source_of(unsure, sample(world, 5000, seed)), set()) is None, seed


@needs_shared
def test_revising_flights_splits_a_shared_row_that_only_its_own_test_disputes():
    path = SHARED / "real" / "flights.bn"
    revision = Revision(path, path.read_text(encoding="utf-8"))
    revision.take()
    assert [rule for rule, *_ in warned(revision.analysis)] == ["dependent-cases"]


@needs_shared
def test_a_link_whose_direction_is_open_leads_away_from_a_root():
    analysis = bnlang.check(SHARED / "real" / "nhanes.bn")
    assert ("missing-link", "Race", "EverSmoked") in warned(analysis)
    children = {"missing-link": 1, "reversed-link": 0}
    links = [found.nodes for found in analysis.diagnostics if found.rule in children]
    into = [found.nodes[children[found.rule]] for found in analysis.diagnostics if found.rule in children]
    roots = {"Age", "Sex", "Race"}
    assert all(roots.issuperset(link) for link, child in zip(links, into, strict=True) if child in roots)
