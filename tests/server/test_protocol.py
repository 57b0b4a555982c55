"""What LSP 3.17 asks of a server, whatever the editor."""

import re

import pytest

from bnlang.syntax import parse
from tests.server import kiln
from tests.server.client import VSCODE, Buffer, Client, RequestError

SERVER_NOT_INITIALIZED, INVALID_REQUEST = -32002, -32600


def refusal(client, method, **params):
    with pytest.raises(RequestError) as error:
        client.request(method, **params)
    return error.value.code


def test_requests_out_of_turn_are_refused(tmp_path):
    with Client(None) as client:
        early = client.open(tmp_path / "early.bn", "node")
        assert refusal(client, "textDocument/codeLens", textDocument={"uri": early.uri}) == SERVER_NOT_INITIALIZED
        assert refusal(client, "shutdown") == SERVER_NOT_INITIALIZED
        client.initialize({})
        assert early.ask("codeLens") is None
        assert refusal(client, "initialize", processId=None, capabilities={}) == INVALID_REQUEST
        client.request("shutdown")
        assert refusal(client, "textDocument/codeLens", textDocument={"uri": early.uri}) == INVALID_REQUEST
        client.send(method="exit")
        assert (client.process.wait(60), client.errors(), early.published()) == (0, "", [])


@pytest.mark.parametrize("capabilities", [None, {}])
def test_an_exit_without_shutdown_is_a_failure(capabilities):
    with Client(capabilities) as client:
        client.send(method="exit")
        assert client.process.wait(60) == 1


def test_an_unsaved_net_finds_its_data_in_the_workspace_folder(tmp_path):
    kiln.write(tmp_path)
    with Client(VSCODE, rootUri=None, workspaceFolders=[{"uri": tmp_path.as_uri(), "name": "kiln"}]) as client:
        net = Buffer(client, "untitled:Untitled-1", kiln.NET)
        net.next_diagnostics()  # with no further message from the editor
        assert "disputed-table" in [each["code"] for each in net.diagnostics()]


def test_an_editor_without_code_action_literals_gets_commands(tmp_path):
    with Client({"workspace": {"applyEdit": True}}) as client:
        net = client.open(kiln.write(tmp_path))
        found = {each["code"]: each for each in net.diagnostics()}
        assert not any({"relatedInformation", "tags"} & each.keys() for each in found.values())
        assert re.search(r"^line \d+: ", found["disputed-table"]["message"], re.MULTILINE)

        first, *_ = net.ask("codeAction", range=found["disputed-table"]["range"], context={"diagnostics": []})
        assert first.keys() == {"title", "command", "arguments"}
        assert first["command"] in client.capabilities["executeCommandProvider"]["commands"]
        client.request("workspace/executeCommand", command=first["command"], arguments=first["arguments"])
        net.apply(client.said("workspace/applyEdit")[0]["edit"])
        assert "disputed-table" not in [each["code"] for each in net.diagnostics()]


def test_accepting_takes_the_cursor_to_the_reason(net):
    actions = net.ask("codeAction", range=net.everything(), context={"diagnostics": []})
    accepts, original = [each for each in actions if "command" in each], net.text
    assert len(accepts) >= 3 and accepts == [each for each in actions if each["title"].startswith("Accept")]
    for action in accepts:
        net.text, net.version = original, 1
        net.apply(action["edit"])
        net.client.request("workspace/executeCommand", **action["command"])
        offset = net.offset(net.client.said("window/showDocument")[-1]["selection"]["start"])
        assert net.text[:offset].endswith(' because "') and net.text[offset:].strip() == '"'


@pytest.mark.parametrize(
    ("marked", "is_offered"),
    [("no$", True), ("node A {\n  states yes, no$\n}", False), ("node A {\n  no$\n}", False), ("no$ A {\n}", False)],
)
def test_snippets_are_offered_only_where_a_declaration_can_stand(client, tmp_path, marked, is_offered):
    net = client.open(tmp_path / "new.bn", marked.replace("$", ""))
    items = net.ask("completion", position=net.position(marked.index("$")))
    net.close()
    snippets = [each["textEdit"]["newText"] for each in items if each.get("insertTextFormat") == 2]
    assert len(snippets) >= 10 if is_offered else not any("node" in body for body in snippets)
    for body in snippets if is_offered else ():
        tree = parse(re.sub(r"\$\{\d(?::([^}]*)|\|([^,]*)[^}]*)\}", r"\1\2", body))
        assert (len(tree.declarations), list(tree.errors)) == (1, []), body
