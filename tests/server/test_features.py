"""Each feature over the protocol, under both editors' capabilities and both line endings."""

import re

import pytest

from bnlang.syntax.formatter import format_text
from tests.server import kiln
from tests.server.client import Client, RequestError


def disputes(net):
    return {each["code"] for each in net.diagnostics() if each["severity"] < 3}


def actions(net, marked, **context):
    cursor = net.at(marked)
    return net.ask("codeAction", range={"start": cursor, "end": cursor}, context={"diagnostics": [], **context})


def has_one_line_ending(text):
    return len(set(re.findall(r"\r\n|\r|\n", text))) == 1


def test_only_pushed_diagnostics_and_whole_texts_are_offered(client):
    assert "diagnosticProvider" not in client.capabilities
    assert client.capabilities["textDocumentSync"]["change"] == 1


@pytest.mark.parametrize(
    ("marked", "covered", "expected"),
    [
        ("node 𠮷$ {", "𠮷", [r"How \*hot\*", "0.300  2,400  0.300 (0.290 to 0.310)", "log does not dispute"]),
        ('hot": 0.$2', '"🔥 hot": 0.2, 0.8', ["0.200  1,440  0.600 (0.580 to 0.619)"]),
        ("parents Sh$ift", "Shift", ["Shift -> Warp", "disputed: G = 0.0 on 1 df"]),
        ("P(𠮷 $|", "P(𠮷 | Crack = yes)", ["net  0.462 (0.375 to 0.550)", "log  0.720 (0.700 to 0.739)"]),
    ],
    ids=["node", "row", "parent", "query"],
)
def test_hover(net, marked, covered, expected):
    net.diagnostics()
    found = net.ask("hover", position=net.at(marked))
    assert net.covered(found["range"]) == covered
    for text in expected:
        assert text in found["contents"]["value"]


def test_inlay_hints_and_the_summary(net):
    hints = net.ask("inlayHint", range=net.everything())
    said = [(net.text[: net.offset(each["position"])].split("\n")[-1].strip(), each["label"]) for each in hints]
    assert said[0] == ("table { 0.3, rest", "= 0.7")
    assert ('"🔥 hot": 0.2, 0.8', "log: 0.600, 0.400 (2,400 cases)") in said
    assert ('P(Crack = yes | 𠮷 = "🔥 hot")', "= 0.200 (log: 0.600)") in said
    some = net.ask("inlayHint", range={"start": net.at("$night: 0.4"), "end": net.at("$node Glaze")})
    assert [each["label"] for each in some] == ["log: 0.250, 0.750 (4,000 cases)"]
    (lens,) = net.ask("codeLens")
    assert lens["command"]["title"].startswith("5 nodes against 8,000 cases: 3 warnings")


def test_each_quick_fix_for_a_dispute_clears_it(net):
    original, titles = net.text, set()
    for diagnostic in [each for each in net.diagnostics() if each["severity"] == 2]:
        request = {"range": diagnostic["range"], "context": {"diagnostics": [diagnostic]}}
        for index in range(len(net.ask("codeAction", **request))):
            action = net.ask("codeAction", **request)[index]
            assert (action["kind"], action["isPreferred"]) == ("quickfix", False)
            net.apply(action["edit"])
            titles.add(verb := action["title"].split()[0])
            left = {"disputed-table", "missing-link", "superfluous-link"} - {diagnostic["code"]}
            # A forbidden link leaves its dependence, which may show as another link.
            may_stay = {"Blend": {"disputed-table"}, "Forbid": {"missing-link"}}.get(verb, set())
            assert disputes(net) - (may_stay - left) == left
            assert ("\nforbid " in net.text) == (verb == "Forbid")
            assert "# a guess" in net.text
            assert has_one_line_ending(net.text)
            net.edit(original)
    assert titles == {"Take", "Blend", "Add", "Forbid", "Remove", "Accept"}


@pytest.mark.parametrize(
    ("file", "old", "new", "rule", "title"),
    [
        ("net", "cold:     0.1, 0.9", "", "missing-rows", "Add the missing rows"),
        ("data", "Glaze,n", "Glazed,n", "unbound-node", 'Read Glaze from column "Glazed"'),
        ("data", "🔥 hot", "🔥 hott", "unmatched-value", 'Read "🔥 hott" as "🔥 hot"'),
    ],
)
def test_fixes_for_rows_columns_and_values(net, tmp_path, file, old, new, rule, title):
    net.diagnostics()
    if file == "data":
        (tmp_path / "log.csv").write_text(kiln.cases().replace(old, new), encoding="utf-8")
    net.edit(net.text.replace(old, new) if file == "net" else net.text)
    fix(net, rule, title)


@pytest.mark.parametrize("title", ["Swap the labels", "Ignore"])
def test_fixes_for_a_column_with_swapped_labels(net, tmp_path, title):
    net.diagnostics()
    swapped = kiln.cases(0.2).replace("🔥 hot", "?").replace("cold", "🔥 hot").replace("?", "cold")
    (tmp_path / "log.csv").write_text(swapped, encoding="utf-8")
    net.edit(net.text)
    fix(net, "disputed-node", title)


def fix(net, rule, title):
    (diagnostic,) = [each for each in net.diagnostics() if each["code"] == rule]
    offered = net.ask("codeAction", range=diagnostic["range"], context={"diagnostics": [diagnostic]})
    net.apply(next(each["edit"] for each in offered if each["title"].startswith(title)))
    assert not [each for each in net.diagnostics() if each["code"] == rule or each["severity"] == 1]
    assert has_one_line_ending(net.text)


def test_a_name_is_fixed_from_anywhere_on_its_line_but_not_on_save(net):
    original = net.text
    net.replace('"🔥 hot")', '"🔥 hoot")')
    assert actions(net, "$  P(Crack", only=["source.fixAll"]) == []
    (action,) = actions(net, "$  P(Crack")
    assert action["isPreferred"]
    net.apply(action["edit"])
    assert net.text == original


def test_completion(net):
    net.replace('𠮷 = "🔥 hot")', '𠮷 = "🔥")')
    items = net.ask("completion", position=net.at('"🔥$")'))
    assert [(each["label"], each["filterText"]) for each in items] == [("🔥 hot", '"🔥 hot"'), ("cold", '"cold"')]
    net.apply([items[0]["textEdit"]])
    assert net.text.replace("\r", "") == kiln.NET


def test_a_skeleton_is_a_snippet_in_which_names_stay_text(net):
    net.edit(
        'node 𠮷 {\n  states "${1:x}", "a\\b"\n  table { 1, 0 }\n}\nnode B {\n  states x, y\n  parents 𠮷\n  ta\n}'
    )
    (item,) = [each for each in net.ask("completion", position=net.at("  ta$\n")) if each["kind"] == 15]
    assert item["insertTextFormat"] == 2
    assert item["textEdit"]["newText"] == 'table {\n  "\\${1:x}": ${1:1/2}, rest\n  "a\\\\b":    ${2:1/2}, rest\n}'


def test_definition_and_references(net):
    (found,) = net.ask("definition", position=net.at('| 𠮷 = "🔥 h$ot"'))
    assert found == {"uri": net.uri, "range": {"start": net.at('states $"🔥'), "end": net.at('hot"$, cold')}}
    for wanted, count in ((True, 4), (False, 3)):
        found = net.ask("references", position=net.at("parents $𠮷"), context={"includeDeclaration": wanted})
        assert [net.covered(each["range"]) for each in found] == ["𠮷"] * count
    assert len(net.ask("documentHighlight", position=net.at("$cold:"))) == 2


def test_renaming_keeps_the_data_bound(net):
    before = disputes(net)
    assert net.ask("prepareRename", position=net.at('"🔥 $hot":'))["placeholder"] == "🔥 hot"
    assert net.ask("prepareRename", position=net.at("$table")) is None
    net.apply(net.ask("rename", position=net.at("parents $𠮷"), newName="𝒦 heat"))
    net.apply(net.ask("rename", position=net.at('"🔥 $hot":'), newName="high"))
    assert 'P(Crack = yes | "𝒦 heat" = high)' in net.text
    assert has_one_line_ending(net.text)
    assert disputes(net) == before
    assert "1,440 of 2,400" in net.diagnostics()[0]["message"]
    with pytest.raises(RequestError, match="taken"):
        net.ask("rename", position=net.at("node $Warp"), newName="Crack")


def test_renaming_warns_of_second_opinions(net, client):
    net.edit(net.text + 'opinion potter from "kiln.bn"')
    net.ask("rename", position=net.at("node $Warp"), newName="Bend")
    assert "potter" in client.said("window/showMessage")[0]["message"]


def test_symbols_folds_and_links(net, tmp_path):
    symbols = net.ask("documentSymbol")
    assert [each["name"] for each in symbols] == ["Kiln", "log", "𠮷", "Shift", "Crack", "Warp", "Glaze", "asked"]
    assert [net.covered(each["range"]) for each in symbols[2]["children"]] == ['"🔥 hot"', "cold"]
    folds = {(each["startLine"], each["endLine"], each.get("kind")) for each in net.ask("foldingRange")}
    assert folds >= {(2, 3, "comment"), (4, 5, None), (19, 26, None), (23, 25, None)}
    (link,) = net.ask("documentLink")
    assert (net.covered(link["range"]), link["target"]) == ("log.csv", (tmp_path / "log.csv").as_uri())


def test_semantic_tokens(net, client):
    def decode(tokens):
        line = start = 0
        for down, right, length, kind, _ in zip(*[iter(tokens["data"])] * 5, strict=True):
            line, start = line + down, right + (0 if down else start)
            ends = {"start": {"line": line, "character": start}, "end": {"line": line, "character": start + length}}
            yield net.covered(ends), client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"][kind]

    found = set(decode(net.ask("semanticTokens/full")))
    assert found >= {("𠮷", "class"), ("cold", "enumMember"), ("rest", "keyword"), ('"n"', "property")}
    some = net.ask("semanticTokens/range", range={"start": net.at("$  P(Crack"), "end": net.at('hot")$')})
    assert [word for word, _ in decode(some)] == ["P", "Crack", "yes", "𠮷", '"🔥 hot"']


def test_formatting(net):
    net.replace('"🔥 hot": 0.2, 0.8', '   "🔥 hot" :0.2,0.8')
    tidy = format_text(net.text)
    net.apply(net.ask("formatting", options={"tabSize": 2, "insertSpaces": True}))
    assert net.text == tidy
    assert net.ask("formatting", options={"tabSize": 2, "insertSpaces": True}) == []


def test_graph(net):
    graph = net.ask("bnlang/graph")
    assert [net.covered(each["range"]) for each in graph["nodes"]] == [each["name"] for each in graph["nodes"]]
    assert [each["name"] for each in graph["nodes"] if each["disputed"] and each["message"]] == ["Crack"]
    links = {each["status"]: {each["parent"], each["child"]} for each in graph["links"]}
    assert links == {"plain": {"𠮷", "Crack"}, "disputed": {"Shift", "Warp"}, "suggested": {"Shift", "Glaze"}}


def test_an_editor_that_declares_nothing_gets_plain_answers(tmp_path):
    with Client({}) as client:
        net = client.open(tmp_path / "a.bn", "node A {\n  states x, y\n  table { 1, 0 }\n}\n")
        assert net.ask("hover", position=net.at("$A"))["contents"]["kind"] == "plaintext"
        assert net.ask("documentSymbol")[0]["location"]["uri"] == net.uri
        net.edit(net.text + "node B {\n  states x, y\n  parents A\n  ta\n}\n")
        net.apply([net.ask("completion", position=net.at("  ta$\n"))[-1]["textEdit"]])
        assert net.text.endswith("  table {\n    x: 1/2, rest\n    y: 1/2, rest\n  }\n}\n")
        assert [each["code"] for each in net.diagnostics()] == ["idle-link"]
        assert not any("id" in message and "method" in message for message in client.heard)
