"""Each case marks with «» where the diagnostics must stand. There must be no others."""

import re

import pytest

from bnlang.compiler import Compiler
from bnlang.compiler.rules import RULES

BASE = """
node A {
  states yes, no
  table { 0.5, 0.5 }
}
node Age {
  states young, old
  cuts 40
  table { 0.5, 0.5 }
}
"""


def node(*lines):
    return "node B {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def root(numbers):
    return node("states yes, no", f"table {{ {numbers} }}")


def table(*rows, keyword="table"):
    return node("states yes, no", "parents A", f"{keyword} {{", *rows, "}")


CHILD = "node C {\n states a, b\n parents B\n table {\n yes: 1, 0\n no: 0, 1\n }\n}\nassert P(B = yes) > 0\n"

CASES = [
    ("syntax", "«nod» B {\n states yes, no\n table { 1, 0 }\n}\n" + CHILD, "did you mean `node`?"),
    ("syntax", node("«state» yes, no", "table { 1, 0 }") + CHILD, "did you mean `states`?"),
    ("syntax", node("states yes, no", "«parent» A", "table {", "yes: 1, 0", "no: 0, 1", "}"), "`parents`?"),
    ("syntax", "«tier» {\n A\n *\n}", "did you mean `tiers`?"),
    ("syntax", "tiers {\n A «Age»\n}", "put commas between"),
    ("syntax", "forbid A -> Age «why»", "`because`"),
    ("duplicate", "tiers {\n A\n Age, «A»\n}", "`A` is in two tiers"),
    ("duplicate", "tiers {\n A, «A»\n}", "listed twice"),
    ("duplicate", "group G { A, Age }\ntiers {\n Age\n «G»\n}", "`Age`, a member of `G`, is in two tiers"),
    ("duplicate", "tiers {\n *\n A\n «*»\n}", "only one tier"),
    ("duplicate", "tiers { A }\n«tiers» { Age }", "only one `tiers`"),
    ("unknown-node", table("else: 1, 0") + "tiers {\n «Aa»\n B\n *\n}", "did you mean `A`?"),
    ("unknown-node", "forbid * -> «Agee»", "did you mean `Age`?"),
    ("forbidden-link", node("states a, b", "parents «A»", "table { else: 1, 0 }") + "tiers {\n B\n *\n}", "later tier"),
    (
        "forbidden-link",
        node("states a, b", "parents «A»", "table { else: 1, 0 }") + 'forbid A -> * because "so"',
        '"so"',
    ),
    ("forbidden-link", 'forbid * -> Age\npropose "p" { «add A -> Age» }', "this proposal adds"),
    ("invalid-number", "propose p {\n alpha «1»\n add A -> Age\n}", "`alpha`"),
    ("duplicate", "propose p {\n alpha 0.1\n «alpha» 0.2\n add A -> Age\n}", "already has"),
    ("wrong-subject", 'accept «disputed-table» because "x"', "is about a node"),
    ("wrong-subject", 'accept missing-link «A, Age» because "x"', "is about a link"),
    ("wrong-subject", 'accept disputed-node «below 0.1» because "x"', "is about a node"),
    ("syntax", node("states yes «no»", "table { 1, 0 }") + CHILD, "put commas between"),
    ("syntax", node("states yes, no,", "table «{» 1, 0 }"), "the line above ends in a comma"),
    ("syntax", node("states «low-risk», no", "table { 1, 0 }"), '"low-risk"'),
    ("syntax", node("states «2_day», «-1»", "table { 1, 0 }"), "double quotes"),
    ("syntax", node("states «'yes'», no", "table { 1, 0 }"), "straight double quotes"),
    ("syntax", node("states «ye\u200bs», no", "table { 1, 0 }"), "<U+200B>"),
    ("syntax", node('states «""», no', "table { 1, 0 }"), "cannot be empty"),
    ("syntax", node('states «"yes, no»', "table { 1, 0 }"), "no closing quote"),
    ("syntax", node("«statesyes», no", "table { 1, 0 }"), "but found `statesyes`"),
    ("syntax", "node B «{»\n states yes, no\n table { 1, 0 }\n" + CHILD, "never closed"),
    ("syntax", "node «B»\n states yes, no\n table { 1, 0 }\n}\n" + CHILD, "expected `{` after `B`"),
    ("syntax", "node Blood «pressure» {\n states yes, no\n table { 1, 0 }\n}\n", "with spaces"),
    ("syntax", root("1, 0") + "«}»\n", "closes nothing"),
    ("syntax", table("yes: 1, 0", "no: 0, 1«,»"), "remove the comma"),
    ("syntax", table("yes«:»", "no: 0, 1"), "expected a number after `:`"),
    ("syntax", table("yes «0.5», 0.5", "no: 0 «1»"), "expected"),
    ("syntax", "data d from «a.csv»\n", 'write it as "a.csv"'),
    ("syntax", node("states«:» yes, no", "table { 1, 0 }"), "no `:` follows `states`"),
    ("syntax", table("yes «=» 1, 0", "no: 0, 1"), "then a colon"),
    ("syntax", "«A» -> Age\n", "as `parents A`"),
    ("syntax", "node «B»\n{\n states yes, no\n table { 1, 0 }\n}\n", "move the `{` up"),
    ("syntax", "«//» a comment\n", "starts with #"),
    ("syntax", "data d from «“a.csv”»\n", "straight double quotes"),
    ("syntax", "accept disputed-table «A»\n", "`because`"),
    ("unknown-node", node("states yes, no", "parents «Aeg»", "table {", "old: 1, 0", "}") + CHILD, "`Age`?"),
    ("unknown-node", table("«Age» = old: 0.5", keyword="noisy-or"), "not a parent"),
    ("unknown-node", 'group G { A, «Z» }\ndata d from "d" { ignore G }\n', "no node `Z`"),
    ("unknown-node", "group G { A }\nassert P(«G» = yes) > 0\n", "is a group"),
    ("unknown-state", table("«Yes»: 1, 0", "no -> «nope»"), "did you mean"),
    ("unknown-state", "assert P(A = «72») > 0\n", "`yes` or `no`"),
    ("unknown-state", 'data d from "d" { column A from "a" { «y»: "1" } }\n', "no state `y`"),
    ("unknown-group", 'accept disputed-group «A» because "x"\n', "no group"),
    ("unknown-source", 'data visits from "d"\naccept disputed-table A in «vists» because "x"\n', "`visits`?"),
    ("unknown-rule", 'accept «missing-lnk» A -> Age because "x"\n', "`missing-link`?"),
    ("wrong-subject", 'accept missing-link «A» because "x"\n', "Parent -> Child"),
    ("missing-reason", 'accept disputed-table A because «""»\n', "say why"),
    ("duplicate", "node «A» {\n states a\n table { 1 }\n}\ngroup «Age» { A }\n", "declared twice"),
    ("duplicate", node("states yes, «yes»", "table { 1, 0 }") + CHILD, "listed twice"),
    ("duplicate", node('states "é", «"e\u0301"»', "table { 1, 0 }"), "listed twice"),
    ("duplicate", node("states yes, no", "parents A, «A»", "table { yes, yes: 1, 0 }"), "listed twice"),
    ("duplicate", node("states yes, no", "table { 1, 0 }", "«table» { 1, 0 }"), "already has"),
    ("duplicate", root("rest, «rest»"), "only one `rest`"),
    ("duplicate", "network a { }\n«network» b { }\n", "only one"),
    ("duplicate", "assert P(A = yes | «A» = no) > 0\n", "twice"),
    ("duplicate", 'data d from "d" { column A {\n yes: "1"\n no: «"1"»\n} }\n', "already stands for `yes`"),
    ("cycle", node("states yes, no", "parents «C»", "table { else: 1, 0 }") + CHILD, "B -> C -> B"),
    ("cycle", node("states yes, no", "parents «B»", "table { else: 1, 0 }"), "B -> B"),
    ("cycle", table("else: 1, 0") + "propose «p» { add B -> A }\n", "would close a cycle"),
    ("incomplete-node", "node «B» { states yes, no }\n" + CHILD, "no `table`"),
    ("incomplete-node", "node «B» { }\n" + CHILD, "no `states`"),
    ("empty-group", "group «G» { }\n", "no nodes"),
    ("invalid-number", table("yes: «-0.1», 1.1", "no: «nan», «1e999»"), ""),
    ("invalid-number", root("«1/0», «0.5.5»"), "number"),
    ("invalid-number", table("yes: 0.5, 0.5 ess «0»", "no: 0.5, 0.5 ess «1e999»"), ""),
    ("invalid-number", table("A = yes: «1.5»", keyword="noisy-or"), "at most 1"),
    ("invalid-number", "network { alpha «5» }\nassert P(A = yes) > «20»\n", "must be"),
    ("invalid-cuts", node("states a, b, c", "«cuts 2, 2»", "table { 1, 0, 0 }") + "assert P(B = 3) > 0\n", "rise"),
    ("invalid-cuts", node("states a, b, c", "«cuts 2, 1 ascending»", "table { 1, 0, 0 }"), "fall"),
    ("reversed-cuts", node("states high, normal", "«cuts 140»", "table { 1, 0 }"), "140 up are read as `normal`"),
    ("invalid-cuts", node("states a, b, c", "«cuts 2»", "table { 1, 0, 0 }"), "need 2 cuts"),
    ("row-length", table("yes: «0.2, 0.3, 0.5»", "no: «1»"), "has 2 states"),
    ("row-length", root("«0,5, 0,5»"), "0.5, not 0,5"),
    ("row-length", table("«yes, no»: 1, 0", "no: 1, 0"), "1 parent (A)"),
    ("row-length", table("«0.5, 0.5»"), "`yes:`"),
    ("row-length", node("states a, b, c", "«noisy-or» { leak: 0.1 }"), "two states"),
    ("row-sum", root("«0.5, 0.4»"), "sums to 0.9"),
    ("row-sum", table("yes: «0.500, 0.498»", "no: «0, 0»"), "sums to 0"),
    ("row-sum", root("«1/3, 1/2»"), "0.8333"),
    ("row-sum", root("«1.2, rest»"), "nothing for `rest`"),
    ("row-sum", root("«30, 70»"), "percentages"),
    ("missing-rows", node("states yes, no", "parents A, Age", "«table» { yes, *: 1, 0 }"), "`no, young`; `no, old`"),
    ("missing-rows", node("states yes, no", "«table» { }"), "no row"),
    ("repeated-row", table("yes: 1, 0", "«yes: 0, 1»", "no: 1, 0"), "earlier row"),
    ("repeated-row", table("leak: 0.1", "«leak: 0.2»", keyword="noisy-or"), "earlier row"),
    ("unreachable-row", table("*: 1, 0", "«no: 0, 1»"), "move this one up"),
    ("unreachable-row", table("yes: 1, 0", "no: 0, 1", "«else: 1, 0»"), "nothing for this one"),
    ("bare-assertion", "assert P(«A») > 0.1\n", "needs a state"),
    ("stale-proposal", "propose p { «remove A -> Age» }\n", "has no link"),
    ("too-large", node("«states» " + ", ".join(map(str, range(10_001))), "table { 1 }"), "limit of 10,000"),
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("rule", "marked", "said"), CASES, ids=[f"{case[0]}-{n}" for n, case in enumerate(CASES)])
def test_each_mistake_is_reported_once_at_its_place(rule, marked, said, ending):
    marked = (BASE + marked).replace("\n", ending)
    marks = [found.start() - index for index, found in enumerate(re.finditer("[«»]", marked))]
    compilation = Compiler().compile(re.sub("[«»]", "", marked))
    found = [(each.rule, *each.span) for each in compilation.diagnostics]
    assert found == [(rule, *span) for span in zip(marks[::2], marks[1::2], strict=True)], compilation.diagnostics
    assert all(said in f"{each.message} {each.help}" for each in compilation.diagnostics), compilation.diagnostics
    assert {"A", "Age"} <= compilation.network.nodes.keys() - compilation.unsound


def test_every_rule_has_a_page_and_a_case():
    assert {case[0] for case in CASES} == set(RULES)


def test_mistakes_of_all_kinds_are_reported_in_one_pass():
    text = BASE + table("yes: 0.5, 0.4", "maybe: 1, 0", "no 1, 0") + "group G { Z }\nnod X { }\n"
    rules = [each.rule for each in Compiler().compile(text).diagnostics]
    assert rules == ["row-sum", "unknown-state", "syntax", "unknown-node", "syntax"]


def test_a_node_in_error_leaves_its_children_and_drops_what_would_mislead():
    compilation = Compiler().compile(BASE + table("yes: 0.5, 0.4", "no: 1, 0") + CHILD + "assert P(A = yes) > 0\n")
    network = compilation.network
    assert (compilation.unsound, compilation.affected) == ({"B"}, {"B", "C"})
    assert network["C"].distribution.dense.tolist() == [[1, 0], [0, 1]]
    assert (network["B"].states, network["B"].parents) == (("yes", "no"), ("A",))
    assert [each.left.nodes for each in network.assertions] == [("A",)]


@pytest.mark.parametrize("text", ['data d from "d" { wieght "n" }', 'data d from "d"\nnetwork { ess none }'])
def test_a_source_is_not_used_by_settings_that_are_in_error(text):
    assert Compiler().compile(BASE + text).network.sources == ()


@pytest.mark.parametrize(("count", "said"), [(40, "40 parents"), (30, "2,147,483,648 entries")])
def test_a_huge_table_is_refused_without_being_expanded(count, said):
    parents = "".join(f"node P{n} {{\n states a, b\n table {{ 0.5, 0.5 }}\n}}\n" for n in range(count))
    listed = "parents " + ", ".join(f"P{n}" for n in range(count))
    [error] = Compiler().compile(parents + node("states a, b", listed, "table { else: 1, 0 }")).diagnostics
    assert error.rule == "too-large"
    assert said in error.message
    assert not Compiler().compile(parents + node("states a, b", listed, "noisy-or { P1 = a: 0.5 }")).diagnostics


def test_the_limit_on_a_whole_net_holds_for_remembered_nodes_too(monkeypatch):
    monkeypatch.setattr("bnlang.compiler.nodes.MAX_NET_ENTRIES", 7)
    compiler, last = Compiler(), table("else: 1, 0")
    first = "node A {\n states yes, no\n table { 1, 0 }\n}\n"
    assert not compiler.compile(first + last).diagnostics
    more = first + first.replace("A", "Z") + last
    assert [each.rule for each in compiler.compile(more).diagnostics] == ["too-large"]
