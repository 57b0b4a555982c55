"""XMLBIF 0.3, and the draft before it that JavaBayes wrote.

In the <DEFINITION> of 0.3, the child varies fastest and then the last parent. In the draft's <PROBABILITY>, the child
is outermost, as in BIF.
"""

from xml.etree import ElementTree

from bnlang.formats.builder import Builder, paragraphs, property_docs, refuse
from bnlang.formats.elements import Element, add, document, parse_xml
from bnlang.formats.export import Target, any_text, export, listed_rows
from bnlang.model import Network


def parse(content: bytes) -> Builder:
    # JavaBayes opens with a declaration in capitals, which XML forbids.
    network = parse_xml(content.replace(b'<?XML VERSION="1.0"?>', b"", 1), "bif").one("network")
    builder = Builder()
    builder.name = "".join(network.texts("name"))
    builder.doc = paragraphs(*property_docs(builder.notes, network.texts("property")))
    variables = network.all("variable")
    refuse(
        (kind.lower(), variable.one("name").text, variable.line)
        for variable in variables
        for kind in (variable.attributes.get("type", "nature"), *variable.texts("type"))
        if kind.lower() not in ("nature", "chance", "discrete")
    )
    for variable in variables:
        docs = property_docs(builder.notes, variable.texts("property"))
        builder.declare(variable.one("name").text, variable.texts("outcome", "value"), variable.line, *docs)
    for definition in network.all("definition", "probability"):
        _fill(builder, definition)
    return builder


def _fill(builder: Builder, definition: Element) -> None:
    family = builder.family(definition.one("for").text, definition.texts("given"), definition.line)
    family.child.doc = paragraphs(family.child.doc, *property_docs(builder.notes, definition.texts("property")))
    rows = definition.all("entry", "default")
    if not rows:
        values = definition.numbers("table")
        family.set_dense(family.shaped(values, "rows" if definition.tag == "definition" else "columns"))
        return
    if definition.all("table"):
        raise family.error("has both a <table> and other rows")
    for row in rows:
        pattern = family.pattern(row.texts("value"), row.line) if row.tag == "entry" else None
        family.add_row(pattern, row.numbers("table"), row.line)
    family.set_rows()


TARGET = Target("XMLBIF", node=any_text, state=any_text, docs=True)


def render(network: Network) -> tuple[str, list[str]]:
    """The DTD is left out, since pyAgrum cannot read past one."""
    net = export(network, TARGET)
    root = ElementTree.Element("BIF", VERSION="0.3")
    body = add(root, "NETWORK")
    add(body, "NAME", net.identifier)
    if net.doc:
        add(body, "PROPERTY", f"description = {net.doc}")
    for node in net.nodes:
        variable = add(body, "VARIABLE", TYPE="nature")
        add(variable, "NAME", node.name)
        for state in node.states:
            add(variable, "OUTCOME", state)
        add(variable, "PROPERTY", f"position = {node.position}")
        if node.original.title:
            add(variable, "PROPERTY", f"title = {node.title}")
        if node.doc:
            add(variable, "PROPERTY", f"description = {node.doc}")
    for node in net.nodes:
        definition = add(body, "DEFINITION")
        add(definition, "FOR", node.name)
        for parent in node.parents:
            add(definition, "GIVEN", parent)
        add(definition, "TABLE", " ".join(listed_rows(node.dense, " ")))
    return document(root), net.notes
