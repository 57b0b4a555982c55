"""Hugin's NET language.

`data` lists a row for each configuration of the parents, the last varying fastest. Its rows are weights, which Hugin
scales to sum to 1.
"""

import itertools
import re
from functools import partial

import numpy as np

from bnlang.errors import BnlangError
from bnlang.formats.builder import Builder, interval_names, paragraphs, refuse
from bnlang.formats.export import Target, any_text, export, identifier, listed_rows, nested
from bnlang.formats.notes import quoted_names
from bnlang.formats.parsing import STRING, Branch, Fields, branches, parse_text, quoted, tokens
from bnlang.model import Box, Network
from bnlang.wording import numeral

# pyAgrum leaves a state such as [0;1.5[ unquoted.
GRAMMAR = rf"""
start: _part* | class+
class: "class" NAME "{{" (_part | field)* "}}"
_part: net | node | instance | potential
net: "net" _body
node: KIND+ NAME [":" NAME] _body
instance: "instance" NAME ":" /[^{{]+/ _body
potential: "potential" "(" children ["|" NAME*] ")" _body
children: NAME+
_body: "{{" field* "}}"
field: NAME "=" VALUE ";"

KIND.2: /(?:node|discrete|continuous|decision|utility|function|temporal)\b(?!\s*[{{=])/
NAME: /\w[\w.-]*/
VALUE: /(?=[^\s%])(?:{STRING}|%[^\n]*|\[[-+.\w]++;|[=<>!]=|[^;{{}}="%])++/s
%ignore /\s+/
%ignore /%[^\n]*/
"""
_LOWEST = -1e300  # stands for -infinity, which pyAgrum cannot read
_MARGIN = 60
_COMMENT = r"%[^\n]*"
_LAYOUT = re.compile(r"HR\w+|position|node_size|software|ID|inputs|outputs")
_KEYWORDS = {"net", "class", "instance", "potential", "node", "discrete", "continuous", "decision", "utility"}
_KEYWORDS |= {"function", "temporal", "data", "states", "label", "position", "experience"}


def parse(text: str) -> Builder:
    tree = parse_text(GRAMMAR, text, "Hugin NET")
    builder, classes = Builder(), branches(tree, "class")
    nodes = [node for holder in (tree, *classes) for node in branches(holder, "node", "instance")]
    if instances := [tokens(node, "NAME")[0] for node in nodes if node.data == "instance"]:
        raise BnlangError(
            f"instances of classes cannot be read, and this net has {quoted_names(instances)}: "
            "have Hugin unfold them into one net, and save that as .net",
            line=instances[0].line,
        )
    if len(classes) > 1:
        names = [tokens(each, "NAME")[0] for each in classes]
        message = f"this file holds the classes {quoted_names(names)}: save the one to read in a file of its own"
        raise BnlangError(message, line=names[1].line)
    refuse(
        (kind, tokens(node, "NAME")[0], tokens(node)[0].line)
        for node in nodes
        for kind in map(str, tokens(node, "KIND"))
        if kind not in ("node", "discrete")
    )
    tree = classes[0] if classes else tree
    for net in (tree, *branches(tree, "net")):
        fields = Fields(net, _COMMENT)
        builder.name = fields.text("name") or "".join(tokens(tree, "NAME"))
        builder.doc = paragraphs(fields.text("label"), fields.text("HR_Desc"))
        fields.report_unread(builder.notes, _LAYOUT)
    for node in nodes:
        _declare(builder, node)
    spots = {tokens(node, "NAME")[0]: spot for node in nodes if (spot := Fields(node, _COMMENT).point("position"))}
    top = max((y for _, y in spots.values()), default=0) + _MARGIN  # Hugin counts upwards
    for name, (x, y) in spots.items():
        builder.place(str(name), Box(x, top - y))
    for potential in branches(tree, "potential"):
        _fill(builder, potential)
    return builder


def _declare(builder: Builder, node: Branch) -> None:
    name, fields = tokens(node, "NAME")[0], Fields(node, _COMMENT)
    is_interval, values = fields.text("subtype") == "interval", fields.numbers("state_values")
    values[values == _LOWEST] = -np.inf
    by_value = interval_names(values) if is_interval else map(numeral, values)
    states = (label or value for label, value in itertools.zip_longest(fields.each("states"), by_value, fillvalue=""))
    variable = builder.declare(name, states, name.line, fields.text("HR_Desc"), title=fields.text("label"))
    about = (f"{state}: {text}" for state, i in variable.states.items() if (text := fields.text(f"HR_State_{i}")))
    variable.doc = paragraphs(variable.doc, *about)
    if is_interval:
        builder.set_intervals(variable, values)
    elif any(state.removesuffix(".0") != numeral(value) for state, value in zip(variable.states, values, strict=False)):
        builder.notes.add("the states' numeric values are not kept", name)
    fields.report_unread(builder.notes, _LAYOUT)


def _fill(builder: Builder, potential: Branch) -> None:
    child, *others = tokens(branches(potential, "children")[0])
    family, fields = builder.family(child, tokens(potential, "NAME"), child.line), Fields(potential, _COMMENT)
    if others:
        raise family.error(f"shares a potential with `{others[0]}`: undirected links cannot be read")
    if "data" in fields:
        dense = family.shaped(fields.numbers("data"))
        with np.errstate(all="ignore"):
            totals = dense.sum(axis=-1, keepdims=True)
        if (is_weights := (totals > 0) & np.isfinite(totals) & (dense >= 0).all() & (abs(totals - 1) > 1e-12)).any():
            dense = dense / np.where(is_weights, totals, 1)
            if (abs(totals - 1) > 1e-3).any():
                builder.notes.add("rows are scaled to sum to 1, as Hugin does", child)
        family.set_dense(dense, fields.numbers("experience") if "experience" in fields else None)
    elif "model_data" in fields:
        raise family.error("has an expression but no table: generate its table in Hugin, then save the net")
    else:
        family.set_uniform()
    fields.report_unread(builder.notes, _LAYOUT)


def _label(name: str) -> str:
    return any_text(name).replace('"', "'").replace("\\", "/")


TARGET = Target("Hugin NET", node=partial(identifier, keywords=_KEYWORDS), state=_label, docs=True, cuts=True, ess=True)


def render(network: Network) -> tuple[str, list[str]]:
    net = export(network, TARGET)
    turned = [name for name, node in network.nodes.items() if node.descending]  # Hugin's intervals must ascend
    blocks = [_block("net", name=net.title and _string(net.title), HR_Desc=net.doc and _string(net.doc))]
    bottom = max((node.position[1] for node in net.nodes), default=0) + _MARGIN  # Hugin counts upwards
    for node in net.nodes:
        bounds = (numeral(max(bound, _LOWEST)).replace("inf", "infinity") for bound in node.bounds)
        cuts = " ".join(bounds) if node.original.cuts else ""
        blocks.append(
            _block(
                f"node {node.name}",
                label=_string(node.title),
                position=f"({node.position[0]} {bottom - node.position[1]})",
                states=f"({' '.join(map(quoted, node.states[:: -1 if node.original.descending else 1]))})",
                subtype=cuts and "interval",
                state_values=cuts and f"({cuts})",
                HR_Desc=node.doc and _string(node.doc),
            )
        )
    for node in net.nodes:
        shape, experience = node.dense.shape[:-1], ""
        axes = tuple(axis for axis, name in enumerate(node.original.family) if network[name].descending)
        if (ess := node.experience) is not None:
            ess = np.flip(ess, tuple(axis for axis in axes if axis < ess.ndim))
            counts = map(numeral, np.where(np.isinf(ess), 0, ess).flat)  # Hugin does not adapt a row that has 0
            experience = nested(counts, shape or (1,), " ")
        blocks.append(
            _block(
                f"potential ( {node.name}{' | ' if node.parents else ''}{' '.join(node.parents)} )",
                data=nested((f"({row})" for row in listed_rows(np.flip(node.dense, axes), " ")), shape, "\n    "),
                experience=experience,
            )
        )
    if turned:
        net.notes.append(f"the states are put in ascending order: {quoted_names(turned)}")
    if any('"' in text for text in (net.title, net.doc, *(node.doc for node in net.nodes))):
        net.notes.append("double quotes in the documentation become single ones")
    return "\n".join(blocks), net.notes


def _string(text: str) -> str:
    """pyAgrum cannot read an escaped quote."""
    return quoted(text.replace('"', "'"))


def _block(head: str, **fields: str) -> str:
    return f"{head}\n{{\n" + "".join(f"  {key} = {value};\n" for key, value in fields.items() if value) + "}\n"
