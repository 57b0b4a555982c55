"""The server with an audit that lasts for as long as a file called `hold` exists."""

import gc
from concurrent.futures import Future

import pytest
from bnlang_server.server import create_server
from lsprotocol import types

from tests.server import kiln
from tests.server.client import VSCODE, Client, RequestError

HELD_SERVER = """
import sys, time
from pathlib import Path
from bnlang.analysis import Workspace
from bnlang_server.main import serve

analyse = Workspace.analyse

def held(self, path, text, progress, is_first_look=False):
    if is_first_look:
        print("a library that prints")
    while path.with_name("hold" if is_first_look else "hold-the-rest").exists():
        progress("reading log.csv", 0.4)
        time.sleep(0.005)
    assert "bug" not in text
    return analyse(self, path, text, progress=progress, is_first_look=is_first_look)

Workspace.analyse = held
serve()
"""


@pytest.fixture(scope="module")
def held():
    with Client(VSCODE, ["-c", HELD_SERVER]) as client:
        yield client


@pytest.fixture
def net(held, tmp_path):
    buffer = held.open(kiln.write(tmp_path))
    buffer.diagnostics()
    held.heard.clear()
    (tmp_path / "hold").touch()
    yield buffer
    buffer.close()


def is_progress(kind):
    return lambda message: message.get("method") == "$/progress" and message["params"]["value"]["kind"] == kind


def shown(net, diagnostics):
    return {each["code"]: net.covered(each["range"]) for each in diagnostics if each["severity"] < 3}


def test_errors_come_at_once_with_the_warnings_that_still_hold(net):
    net.edit("# a new line\n" + net.text.replace("0.2, 0.8", "0.2, 0.8,, 1"))
    found = shown(net, net.next_diagnostics())
    assert found.keys() == {"syntax", "missing-link", "superfluous-link"}
    assert found["superfluous-link"] == "Shift"


def test_a_warning_on_an_edited_node_is_withdrawn_until_the_audit_ends(net, tmp_path):
    net.replace("0.2, 0.8", "0.25, 0.75")
    assert shown(net, net.next_diagnostics()).keys() == {"missing-link", "superfluous-link"}
    (tmp_path / "hold").unlink()
    assert shown(net, net.diagnostics())["disputed-table"] == "0.25"


def test_a_slow_audit_shows_the_disputed_tables_first_as_info(held, tmp_path):
    def tables(diagnostics):
        return {
            net.covered(each["range"]): each["severity"] for each in diagnostics if each["code"] == "disputed-table"
        }

    def first_look():
        while not tables(found := net.next_diagnostics()):
            pass
        return found

    (tmp_path / "hold-the-rest").touch()
    net = held.open(kiln.write(tmp_path))
    assert tables(first := first_look()) == {"0.2": 3, "0.1": 3}
    assert "still looking for the cause" in first[0]["message"]
    assert not shown(net, first)
    (tmp_path / "hold-the-rest").unlink()
    assert tables(net.diagnostics()) == {"0.2": 2}  # a superfluous link explains the other

    (tmp_path / "hold-the-rest").touch()
    net.replace("0.2, 0.8", "0.25, 0.75")
    assert tables(first := first_look()) == {"0.25": 3}
    assert shown(net, first).keys() == {"missing-link", "superfluous-link"}
    net.close()


def test_nothing_is_kept_of_data_that_have_changed(net, held, tmp_path):
    (tmp_path / "log.csv").write_text(kiln.cases(0.2), encoding="utf-8")
    held.notify("workspace/didChangeWatchedFiles", changes=[])
    assert net.next_diagnostics() == []
    assert "cases" not in net.ask("hover", position=net.at("node $Crack"))["contents"]["value"]


def test_requests_are_answered_while_progress_is_shown(net, held, tmp_path):
    net.replace("0.2, 0.8", "0.25, 0.75")
    begun = held.wait(is_progress("begin"))["params"]
    assert (begun["value"]["message"], begun["value"]["percentage"]) == ("reading log.csv", 40)
    assert held.said("window/workDoneProgress/create") == [{"token": begun["token"]}]
    text = net.ask("hover", position=net.at("0.$25"))["contents"]["value"]
    assert "0.250  1,440" in text
    assert "still running" in text
    assert net.ask("completion", position=net.at("parents $Shift"))
    (tmp_path / "hold").unlink()
    assert held.wait(is_progress("end"))["params"]["token"] == begun["token"]


def test_overtaken_work_is_dropped(net, held, tmp_path):
    net.replace("0.2, 0.8", "0.25, 0.75")
    held.wait(is_progress("begin"))
    lens, cancelled = net.start("codeLens"), net.start("bnlang/graph")
    held.notify("$/cancelRequest", id=cancelled)
    net.replace("0.25, 0.75", "0.6, 0.4")
    for request, code in ((cancelled, -32800), (lens, -32801)):
        with pytest.raises(RequestError) as refusal:
            held.finish(request)
        assert refusal.value.code == code
    held.wait(is_progress("end"), since=0)
    (tmp_path / "hold").unlink()
    net.diagnostics()
    assert all(each["code"] != "disputed-table" for said in net.published() for each in said["diagnostics"])


def test_a_long_audit_holds_up_no_other_net(net, held, tmp_path):
    net.replace("0.2, 0.8", "0.25, 0.75")
    (tmp_path / "other").mkdir()
    other = held.open(kiln.write(tmp_path / "other"))
    assert "disputed-table" in shown(other, other.diagnostics())
    other.close()


def test_a_failure_is_no_clean_pass(net, tmp_path):
    (tmp_path / "hold").unlink()
    net.edit(net.text + "# bug")
    assert "bnlang failed" in net.diagnostics()[-1]["message"]
    assert net.ask("codeLens") == []
    net.replace("# bug", "")
    assert "disputed-table" in shown(net, net.diagnostics())


@pytest.mark.parametrize("is_polite", [True, False])
def test_the_server_ends_during_an_audit(tmp_path, is_polite):
    (tmp_path / "hold").touch()
    with Client(VSCODE, ["-c", HELD_SERVER]) as client:
        client.open(kiln.write(tmp_path))
        client.wait(is_progress("begin"))
        if is_polite:
            client.request("shutdown")
            client.send(method="exit")
        else:
            client.process.stdin.close()
        assert client.process.wait(timeout=60) == 0
        assert client.errors() == "a library that prints\n"


def test_notifications_leave_nothing_behind():
    def futures():
        gc.collect()
        return sum(type(each) is Future for each in gc.get_objects())

    server, before = create_server(), futures()
    server.protocol.handle_message(types.InitializeRequest(1, types.InitializeParams(types.ClientCapabilities())))
    for _ in range(20):
        server.protocol.handle_message(types.SetTraceNotification(types.SetTraceParams(types.TraceValue.Verbose)))
    assert server.protocol.trace == types.TraceValue.Verbose
    assert futures() <= before
