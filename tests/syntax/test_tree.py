from bnlang.diagnostics import Span
from bnlang.syntax import LineIndex, parse
from bnlang.syntax.occurrences import occurrences
from tests.support import TOUR

TEXT = TOUR.read_text(encoding="utf-8")


def outline(syntax):
    return [(each.kind, each.text, each.quoted, each.span) for each in syntax.walk()]


def test_plain_rows_come_apart_as_the_parser_would_take_them():
    text = 'node A {\n table {\n  a, "b: c", *: 0.5,  5e-1 ess 3\n  1, ess -> "x" # why\n  0, 1: 1, 0\n }\n}'
    # Tabs after the commas keep the rows from being lexed as one token.
    fast, slow = (parse(each).declarations[0] for each in (text, text.replace(", ", ",\t")))
    assert (bool(fast["table"].find("rows")), bool(slow["table"].find("rows"))) == (True, False)
    assert outline(fast) == outline(slow)


def test_every_mention_of_a_state_knows_its_node():
    text = TEXT + 'accept disputed-table Cancer(yes, old) because "x"'
    found = list(occurrences(parse(text)))
    assert [(each.node, each.declares) for each in found if each.name == "old"] == [
        ("Age", True),
        *[("Age", False)] * 2,
    ]
    assert sum((each.node, each.name) == ("Smoker", "yes") for each in found) == 8
    assert [each.role for each in found if each.name in ("visits", "Symptoms")] == ["source", "group", "source"]
    assert all(text[slice(*each.span)].strip('"') == each.name for each in found)


def test_a_half_written_declaration_keeps_its_good_statements():
    text = "node B {\n states on, off\n parents A\n table {\n  yes: 1, 0\n  no, ->\n"
    tree = parse(text)
    assert [each.name for each in occurrences(tree)] == ["B", "on", "off", "A", "yes"]
    assert [each.kind for each in tree.at(text.index("no,"))] == ["node", "table", "broken"]
    point = Span(text.index("yes"), text.index("yes"))
    assert [(each.name, each.node) for each in occurrences(tree, point)] == [("yes", "A")]


def test_documentation_is_told_from_comments():
    text = '### banner\n## One.\n##\n## Two.\n\n# aside\ngroup "#" { A } ## beside\ngroup H { A }'
    tree = parse(text)
    assert [each.text for each in tree.declarations] == ["One.\n\nTwo.", ""]


def test_lines_end_only_at_line_feeds_and_carriage_returns():
    index = LineIndex("a\r\nb\u2028\f𐐀\rc\n")
    assert [index.position(offset) for offset in (1, 3, 6, 8, 10)] == [(0, 1), (1, 0), (1, 3), (2, 0), (3, 0)]
    assert [index.offset(*position) for position in ((0, 9), (1, 3), (7, 0))] == [1, 6, 10]
