import gc
import sys
import threading
import tracemalloc
import weakref

import pytest

from bnlang import formats
from bnlang.analysis import Workspace, load
from bnlang.analysis.messages import messages
from bnlang.analysis.sources import stamp
from bnlang.errors import BnlangError, CancelledError
from tests.analysis.sprinkler import BARE, NET, WRONG, log, problems, write
from tests.support import ROOT

GRASS = [("disputed-table", "Grass")]


def test_a_sound_net_with_sound_data_has_no_warning(tmp_path):
    analysis = Workspace().check(write(tmp_path))
    assert problems(analysis) == []
    assert analysis.summary.startswith("3 nodes against 4,000 cases: no warnings")
    assert analysis.files == (tmp_path / "log.csv",)


def test_a_dispute_points_at_its_row_and_leads_back_to_its_finding(tmp_path):
    analysis = Workspace().check(write(tmp_path, WRONG))
    assert problems(analysis) == GRASS
    found = analysis.diagnostics[0]
    assert WRONG[slice(*found.span)] == "0.6"
    assert found.evidence["source"] == "log"
    assert analysis.finding_of(found).rows == (0,)


def test_an_edit_keeps_the_cases_and_a_change_of_the_file_renews_them(tmp_path):
    workspace, net = Workspace(), write(tmp_path)
    first, second = workspace.analyse(net, NET), workspace.analyse(net, WRONG)
    assert second.sources[0] is first.sources[0]
    assert problems(second) == GRASS
    write(tmp_path, wet_in_rain=0.6)
    assert problems(workspace.analyse(net, WRONG)) == []


def test_a_link_that_is_pointed_elsewhere_is_followed(tmp_path):
    workspace, link = Workspace(), tmp_path / "log.csv"
    write(tmp_path / "old"), write(tmp_path / "new", wet_in_rain=0.6)
    link.symlink_to("old/log.csv")
    (watched,) = workspace.analyse(tmp_path / "net.bn", NET).files
    before = stamp(watched)
    link.unlink()
    link.symlink_to("new/log.csv")
    assert stamp(watched) != before
    assert problems(workspace.analyse(tmp_path / "net.bn", NET)) == GRASS


def test_a_typing_slip_does_not_cost_a_second_reading(tmp_path):
    workspace, net = Workspace(), write(tmp_path)
    first = workspace.analyse(net, NET)
    for slip in ("states on, off,", "states on, off, ,", "sates on, off"):
        assert workspace.analyse(net, NET.replace("states on, off", slip)).compilation.errors
    assert workspace.analyse(net, NET).sources[0] is first.sources[0]


def test_the_text_is_compiled_once_for_both_steps(tmp_path):
    workspace, net = Workspace(), write(tmp_path, WRONG)
    quick = workspace.compile(net, WRONG)
    assert problems(quick) == []
    assert workspace.analyse(net, WRONG).compilation is quick.compilation


def test_what_is_sound_is_audited_beside_a_mistake(tmp_path):
    analysis = Workspace().check(write(tmp_path, WRONG.replace("0.5, 0.5", "0.5, 0.4")))
    assert [rule for rule, *_ in problems(analysis)] == ["row-sum", "disputed-table"]


@pytest.mark.parametrize("row", ["0.2, 0.8", "yes: 0.9, 0.1"])
def test_a_faulty_table_is_not_disputed_as_well(tmp_path, row):
    net = NET.replace(row, row + "9") + 'accept disputed-table Grass because "a test"\ngroup Garden { Rain, Grass }\n'
    assert [found.rule for found in Workspace().check(write(tmp_path, net)).diagnostics] == ["row-sum"]


def test_lost_parents_do_not_look_like_links_between_them():
    net = ROOT / "examples" / "plant" / "plant.bn"
    analysis = Workspace().analyse(net, net.read_text().replace("parents Load, Mains", "parnts Load, Mains"))
    assert problems(analysis) == [("syntax",)]


def test_unmatched_values_are_not_disputed_as_well(tmp_path):
    net = write(tmp_path, NET.replace("wet, dry", "wet, parched"))
    assert problems(Workspace().check(net)) == [("unmatched-value", "Grass")]


def test_an_empty_file_is_no_clean_pass(tmp_path):
    assert problems(Workspace().check(write(tmp_path, "# nothing\n"))) == [("empty-net",)]


def test_every_prefix_of_a_net_can_be_analysed(tmp_path):
    workspace, net = Workspace(), write(tmp_path)
    for end in range(0, len(NET), 3):
        analysis = workspace.analyse(net, NET[:end])
        assert all(found.rule != "disputed-table" for found in analysis.diagnostics)
        assert len(messages(analysis)) == len(analysis.diagnostics)


@pytest.mark.parametrize("declaration", ['data log from "x"', 'opinion log from "x.bn"', 'data log from "a\0b"'])
def test_an_unreadable_source_is_an_error_at_its_path(tmp_path, declaration):
    text = f"{declaration}\n{BARE}"
    analysis = Workspace().check(write(tmp_path, text))
    assert problems(analysis) == [("unreadable-source",)]
    assert text[slice(*analysis.diagnostics[0].span)] == declaration.split()[-1]


def test_a_source_that_appears_later_is_read(tmp_path):
    workspace, net = Workspace(), tmp_path / "net.bn"
    assert problems(workspace.analyse(net, WRONG)) == [("unreadable-source",)]
    write(tmp_path)
    assert problems(workspace.analyse(net, WRONG)) == GRASS


def test_an_unmatched_value_cites_its_line_of_the_data(tmp_path):
    net = write(tmp_path)
    (tmp_path / "log.csv").write_text(log() + "east,yse,on,wet,1\n")
    message = messages(Workspace().check(net))[0].as_json()
    assert message["rule"] == "unmatched-value"
    assert (message["related"][0]["path"], message["related"][0]["line"]) == (str(tmp_path / "log.csv"), 10)


def test_a_changed_opinion_is_read_again(tmp_path):
    workspace, net = Workspace(), write(tmp_path, f'opinion other from "other.bn"\n{BARE}')
    (tmp_path / "other.bn").write_text(BARE)
    assert problems(workspace.check(net)) == []
    (tmp_path / "other.bn").write_text(WRONG)
    assert problems(workspace.check(net)) == GRASS


def test_given_data_replace_the_path_and_keep_the_bindings(tmp_path, monkeypatch):
    net = write(tmp_path / "nets")
    (tmp_path / "other.csv").write_text(log(wet_in_rain=0.6, cases=2000))
    monkeypatch.chdir(tmp_path)
    analysis = Workspace().check(net, data="other.csv")
    assert (problems(analysis), analysis.cases, analysis.files) == (GRASS, 2000, (tmp_path / "other.csv",))


def test_given_data_are_not_read_without_a_faulty_block(tmp_path):
    net = write(tmp_path, NET.replace('weight "n"', "weight"))
    assert problems(Workspace().check(net, data=tmp_path / "log.csv")) == [("syntax",)]


def test_a_frame_supplies_a_source(tmp_path):
    import pyarrow as pa

    frame = pa.table({"Rain": ["yes"] * 300 + ["no"] * 100})
    assert problems(Workspace().check(write(tmp_path, BARE), data=frame)) == [("disputed-table", "Rain")]


def test_given_data_cannot_choose_among_sources(tmp_path):
    net = write(tmp_path, NET + 'data more from "log.csv"\n')
    with pytest.raises(BnlangError, match="`log`, `more`"):
        Workspace().check(net, data=tmp_path / "log.csv")


def test_a_net_in_another_format_is_quoted_as_bn_and_located_in_its_own_file(tmp_path):
    network, _ = load(write(tmp_path, BARE))
    formats.write(network, tmp_path / "net.bif")
    (tmp_path / "rain.csv").write_text("Rain\n" + "yes\n" * 300 + "no\n" * 100)
    message = messages(Workspace().check(tmp_path / "net.bif", data=tmp_path / "rain.csv"))[0]
    assert message.diagnostic.rule == "disputed-table"
    assert "probability ( Rain )" in (tmp_path / "net.bif").read_text().splitlines()[message.location.line - 1]
    assert "0.2, 0.8" in "".join(message.excerpt)


def test_a_labelled_row_of_another_format_is_located_wherever_it_stands(tmp_path):
    (tmp_path / "net.bif").write_text(
        "network n { }\n"
        "variable A { type discrete [ 2 ] { y, n }; }\n"
        "variable B { type discrete [ 2 ] { y, n }; }\n"
        "probability ( B | A ) {\n"
        "  (n) 0.1, 0.9;\n"
        "  (y) 0.9, 0.1;\n"
        "}\n"
        "probability ( A ) { table 0.5, 0.5; }\n"
    )
    (tmp_path / "cases.csv").write_text("A,B\n" + "y,y\n" * 270 + "y,n\n" * 30 + "n,y\n" * 120 + "n,n\n" * 180)
    message = messages(Workspace().check(tmp_path / "net.bif", data=tmp_path / "cases.csv"))[0]
    assert (message.diagnostic.rule, message.location.line) == ("disputed-table", 5)


def test_loading_refuses_data_with_errors(tmp_path):
    net = write(tmp_path)
    assert [source.name for source in load(net)[1]] == ["log"]
    (tmp_path / "log.csv").write_text(log() + "east,yse,on,wet,1\n")
    with pytest.raises(BnlangError, match="yse"):
        load(net)


def test_cancelling_at_any_point_leaves_the_caches_sound(tmp_path):
    net = write(tmp_path, WRONG)
    calls = []
    expected = Workspace().check(net, progress=lambda *call: calls.append(call)).diagnostics
    assert calls
    for allowed in range(min(len(calls), 25)):
        workspace, left = Workspace(), iter(range(allowed))

        def progress(task, share, left=left):
            if next(left, None) is None:
                raise CancelledError

        with pytest.raises(CancelledError):
            workspace.check(net, progress=progress)
        assert workspace.check(net).diagnostics == expected


def test_compiling_does_not_wait_for_an_audit(tmp_path):
    workspace, net, seen = Workspace(), write(tmp_path), []

    def progress(task, share):
        other = threading.Thread(target=lambda: seen.append(workspace.compile(net, NET + "?")), daemon=True)
        other.start()
        other.join(10)

    assert problems(workspace.analyse(net, WRONG, progress=progress)) == GRASS
    assert problems(seen[0]) == [("syntax",)]


def test_forgetting_frees_the_cases(tmp_path):
    workspace, net = Workspace(), write(tmp_path)
    cases = weakref.ref(workspace.check(net).sources[0].cases)
    workspace.forget(net)
    gc.collect()
    assert cases() is None


def test_memory_stays_flat_over_edits(tmp_path):
    workspace, net = Workspace(), write(tmp_path)

    def held_after(edits):
        for edit in edits:
            workspace.analyse(net, NET.replace("0.9, 0.1", f"{0.5 + edit / 1000:.3f}, rest"))
        gc.collect()
        # The interpreter's own cache of method names is bounded, but fills slowly.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return tracemalloc.get_traced_memory()[0]

    held_after(range(20))  # the audit forgets unused results every 20 rounds
    tracemalloc.start()
    try:
        before = held_after(range(20, 60))
        assert held_after(range(60, 140)) - before < 30_000
    finally:
        tracemalloc.stop()
