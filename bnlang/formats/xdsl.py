"""GeNIe's XDSL. Rows and outcomes are listed with the last parent varying fastest, though pyAgrum has it the first.

A noisy-max node lists, parent by parent, a row for each state in the order of <strengths>, and then the leak. Each row
is the effect of that cause alone, the node's strongest state comes first, and a parent's last state has no effect.
"""

import itertools
import math
import re
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from bnlang.formats.builder import Builder, interval_names, paragraphs, refuse
from bnlang.formats.elements import Element, add, document, parse_xml
from bnlang.formats.export import ExportedNode, Target, export, identifier, listed_rows, original_states, printable
from bnlang.formats.family import Order, TableBuilder
from bnlang.formats.notes import BY_PYAGRUM, LAYOUT, quoted_names
from bnlang.formats.submodels import add_boxes, read_sheet
from bnlang.model import ANY, Floats, Network, Node, NoisyMax
from bnlang.wording import numeral

_KINDS = {"equation": "continuous", "mau": "utility", "noisyadder": "noisy-adder"}
_READ = {"state", "parents", "probabilities", "resultingstates", "strengths", "parameters", "intervals"}
_STANDS_FOR = re.compile(r"^The state (\w+) stands for (.+)$", re.MULTILINE)  # in a comment, which every GeNIe keeps
LARGEST_EXPANDED = 2**16  # pyAgrum and pgmpy read no <noisymax>, so small ones are written as tables


def parse(content: bytes) -> Builder:
    root = parse_xml(content, "smile")
    builder, nodes = Builder(), root.one("nodes").children
    refuse(
        ("temporal" if "dynamic" in node.attributes else _KINDS.get(node.tag, node.tag), _id(node), node.line)
        for node in nodes
        if node.tag not in ("cpt", "deterministic", "noisymax") or "dynamic" in node.attributes
    )
    builder.name = _id(root)
    described: dict[str, Element] = {}
    drawings = []
    order: Order = "rows"
    for part in root.children:
        if part.tag not in ("nodes", "extensions"):
            builder.notes.add("these elements are not kept", part.tag)
        for genie in part.all("genie"):
            builder.notes.add(LAYOUT)
            if genie.attributes.get("app", "").startswith("aGrUM"):
                builder.notes.add(BY_PYAGRUM)
                order = "pyagrum"
            builder.name = genie.attributes.get("name") or builder.name
            boxes = (_docs(each, "caption", "comment") for each in (genie, *genie.walk()) if each.tag != "node")
            builder.doc = paragraphs(*itertools.chain.from_iterable(boxes))
            described = {_id(each): each for each in genie.walk() if each.tag == "node"}
            drawings.append(genie)
    for node in nodes:
        _declare(builder, node, described.get(_id(node), node))
    for genie in drawings:
        read_sheet(builder, genie)
    for node in nodes:
        family = builder.family(_id(node), " ".join(node.texts("parents")).split(), node.line)
        if node.tag == "cpt":
            family.set_dense(family.shaped(node.numbers("probabilities"), order))
        elif node.tag == "deterministic":
            outcomes = node.one("resultingstates")
            family.set_outcomes([family.child.index(state, outcomes.line) for state in outcomes.text.split()])
        else:
            _fill_noisy_max(family, node)
    return builder


def _id(element: Element) -> str:
    return element.attributes.get("id", "")


def _docs(element: Element, *tags: str) -> list[str]:
    return [text.replace("\\n", "\n") for text in element.texts(*tags)]


def _declare(builder: Builder, node: Element, shown: Element) -> None:
    docs, title = _docs(shown, "comment"), " ".join(_docs(shown, "name"))
    bounds = node.numbers("intervals") if node.all("intervals") else np.empty(0)
    namings = itertools.zip_longest(map(_id, node.all("state")), interval_names(bounds), fillvalue="")
    labels = [f"{_id(state)}: {label}" for state in node.all("state") if (label := state.attributes.get("label"))]
    meanings = dict(_STANDS_FOR.findall("\n".join(docs)))
    docs = [_STANDS_FOR.sub("", text) for text in docs]
    variable = builder.declare(
        _id(node), (name or span for name, span in namings), node.line, *docs, *labels, title=title
    )
    variable.names = original_states(variable.states, (meanings.get(state, state) for state in variable.states), TARGET)
    if len(bounds):
        builder.set_intervals(variable, bounds)
    for part in node.children:
        if part.tag not in _READ:
            builder.notes.add("these elements are not kept", part.tag)
    for key in sorted({key for part in (node, *node.all("state")) for key in part.attributes} - {"id", "label"}):
        builder.notes.add("these attributes are not kept", key)


def _fill_noisy_max(family: TableBuilder, node: Element) -> None:
    causes, states = sum(family.shape), len(family.child.states)
    strengths = node.numbers("strengths") if family.parents else np.empty(0)
    parameters = node.numbers("parameters")
    if len(strengths) != causes or len(parameters) != (causes + 1) * states:
        raise family.error(f"needs {causes} strengths and {(causes + 1) * states} parameters")
    rows = parameters.reshape(-1, states)
    kept = np.flatnonzero((rows[:-1] != (np.arange(states) == states - 1)).any(axis=1))
    owners = np.repeat(np.arange(len(family.parents)), family.shape)
    for index, parent in enumerate(family.parents):
        if sorted(strengths[owners == index].tolist()) != list(range(len(parent.states))):
            raise family.error(f"has strengths that do not list each state of `{parent.name}` once")
    family.set_noisy_max(owners[kept], strengths[kept].astype(int), rows[[*kept, -1]])


def _is_kept_noisy(node: Node) -> bool:
    gate = node.distribution
    return (
        isinstance(gate, NoisyMax)
        and math.prod(gate.parent_shape) * len(node.states) > LARGEST_EXPANDED
        and bool(((gate.patterns != ANY).sum(axis=0) < gate.parent_shape).all())
    )


TARGET = Target(
    "XDSL",
    node=identifier,
    state=identifier,
    docs=True,
    cuts=True,
    aliases=True,
    groups=True,
    keeps_noisy_max=_is_kept_noisy,
)


def render(network: Network) -> tuple[str, list[str]]:
    net = export(network, TARGET)
    root = ElementTree.Element("smile", version="1.0", id=net.identifier, numsamples="10000")
    nodes = add(root, "nodes")
    genie = add(add(root, "extensions"), "genie", version="1.0", app="bnlang", name=net.title or net.identifier)
    if net.doc:
        add(genie, "comment", net.doc.replace("\n", "\\n"))
    for node, shown in zip(net.nodes, add_boxes(genie, network, net), strict=True):
        element = add(nodes, _tag(node), id=node.name)
        has_intervals = node.original.cuts and not node.original.descending
        is_plain = has_intervals and element.tag == "cpt"
        is_unnamed = is_plain and node.original.states == tuple(interval_names(np.array(node.bounds)))
        for state in node.states:
            add(element, "state", **({} if is_unnamed else {"id": state}))
        if has_intervals:
            add(element, "intervals", " ".join(map(numeral, node.bounds)))
        if node.parents:
            add(element, "parents", " ".join(node.parents))
        if element.tag == "cpt":
            add(element, "probabilities", " ".join(listed_rows(node.dense, " ")))
        elif element.tag == "deterministic":
            add(element, "resultingstates", " ".join(node.states[state] for state in node.dense.argmax(-1).flat))
        else:
            _add_noisy_max(element, node.original)
        renamed = () if is_unnamed else zip(node.states, map(printable, node.original.states), strict=True)
        meanings = [f"The state {word} stands for {name}" for word, name in renamed if name and word != name]
        if comment := "\n".join(filter(None, (node.doc, *meanings))):
            add(shown, "comment", comment.replace("\n", "\\n"))
    return document(root), [*net.notes, *_cautions(net.nodes)]


def _tag(node: ExportedNode) -> str:
    if _is_kept_noisy(node.original):
        return "noisymax"
    return "deterministic" if np.isin(node.dense, (0, 1)).all() and len(node.states) > 1 else "cpt"


def _cautions(nodes: list[ExportedNode]) -> Iterator[str]:
    if turned := [node.original.name for node in nodes if node.original.descending]:
        yield f"XDSL does not keep the descending cuts of: {quoted_names(turned)}"
    if any(len(node.parents) > 1 for node in nodes):
        yield "pyAgrum misreads the tables of XDSL nodes with two or more parents: give it a .bif file instead"
    if any(_tag(node) == "deterministic" for node in nodes):
        yield "pgmpy does not read the deterministic nodes of XDSL: give it a .bif file instead"


def _add_noisy_max(element: ElementTree.Element, node: Node) -> None:
    gate = node.distribution
    (no_effect,) = gate.no_effect
    strengths: list[int] = []
    rows: list[Floats] = []
    for column, size in zip(gate.patterns.T, gate.parent_shape, strict=True):
        effects = {int(column[row]): gate.rows[row] for row in np.flatnonzero(column != ANY)}
        effects |= {state: no_effect for state in range(size) if state not in effects}
        strengths += effects
        rows += effects.values()
    rows.append(next(iter(gate.rows[(gate.patterns == ANY).all(axis=1)]), no_effect))
    add(element, "strengths", " ".join(map(str, strengths)))
    add(element, "parameters", " ".join(listed_rows(np.array(rows), " ")))
