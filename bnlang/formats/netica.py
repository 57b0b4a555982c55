"""Netica's DNET-1 text format.

`probs` lists a row, and `functable` an outcome, for each configuration of the parents, the last varying fastest.

The text is ASCII. In a string, a backslash and two hexadecimal digits stand for a byte. A string that opens with the
bytes FF FE is UTF-16, and any other is in Windows' Western code page.
"""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np
from lark import Token

from bnlang import limits
from bnlang.errors import BnlangError
from bnlang.formats.builder import Builder, interval_names, numbers, paragraphs, refuse
from bnlang.formats.export import Target, export, identifier, listed_rows, nested, original_states, printable
from bnlang.formats.family import DeclaredNode, TableBuilder
from bnlang.formats.notes import IMPOSSIBLE, LAYOUT, quoted_names
from bnlang.formats.parsing import C_COMMENTS, STRING, Branch, Fields, branches, parse_text, tokens
from bnlang.model import Box, Floats, Network
from bnlang.wording import numeral

GRAMMAR = rf"""
start: block+
block: NAME+ classes? _body ";"?
classes: "(" NAME ("," NAME)* ")"
_body: "{{" (field | block)* "}}"
field: NAME "=" VALUE? _body? ";"

NAME: /\w+/
VALUE: /(?=[^\s\/])(?:{STRING}|\/\/[^\n]*|\/\*.*?\*\/|[^;{{}}="\/]++)++/s
{C_COMMENTS}
"""
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_LAYOUT = re.compile(
    "autoupdate|AutoCompile|whenchanged|ElimOrder|EqnDirty|belief|chance|inputs|measure|numdimensions|locked"
)

_ESCAPE = re.compile(r"\\(?:([0-9A-F]{2})|\n\s*(?:\\\|)?|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_SPELLINGS = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127}
_SPELLINGS |= {ord(character): f"\\{letter}" for letter, character in _ESCAPED.items()}
_WIDE = '"\\FF\\FE'


def parse(text: str) -> Builder:
    nets = [block for block in branches(parse_text(GRAMMAR, text, "Netica DNE"), "block") if _head(block)[0] == "bnet"]
    if len(nets) != 1:
        raise BnlangError(f"expected one `bnet`, found {len(nets)}")
    if inputs := [_head(block)[-1] for block in branches(nets[0], "block") if _head(block)[0] == "param"]:
        raise BnlangError(
            f"this is a fragment of a net, with no probabilities for {quoted_names(inputs)}: "
            "in Netica, connect these links to nodes, and save the whole net",
            line=inputs[0].line,
        )
    builder, fields = Builder(), Fields(nets[0], _COMMENT, _decode)
    builder.name = fields.text("title") or str(_head(nets[0])[-1])
    builder.doc = fields.text("comment")
    fields.report_unread(builder.notes, _LAYOUT)
    nodes = list(_nodes(builder, nets[0]))
    refuse((kind, name, name.line) for name, node in nodes if (kind := _kind(node)) not in ("nature", "constant"))
    constants = {name: node for name, node in nodes if _kind(node) == "constant"}
    builder.doc = paragraphs(builder.doc, *(_constant(builder, name, node) for name, node in constants.items()))
    nodes = [(name, node) for name, node in nodes if _kind(node) == "nature"]
    for name, node in nodes:
        _declare(builder, name, node)
    for name, node in nodes:
        parents = list(node.each("parents"))
        refuse(("constant", parent, name.line) for parent in parents if parent in constants)
        _fill(builder.family(name, parents, node.line("probs") or name.line), node)
        node.report_unread(builder.notes, _LAYOUT)
    return builder


def _head(block: Branch) -> list[Token]:
    return tokens(block, "NAME")


def _nodes(builder: Builder, net: Branch) -> Iterator[tuple[Token, Fields]]:
    """Each node, with the fields that it inherits from the classes that `define node` gives."""
    classes: dict[str, Fields] = {}
    size = 0
    for block in branches(net, "block"):
        *kind, name = _head(block)
        for other in branches(block, "block") if "node" in kind else [block]:
            word = _head(other)[0]
            builder.notes.add(*([LAYOUT] if word == "visual" else ["these fields are not kept", word]))
        if "node" not in kind:
            continue
        fields = Fields(block, _COMMENT, _decode)
        for visual in branches(block, "block"):
            if _head(visual)[0] == "visual" and (centre := Fields(visual, _COMMENT).point("center")):
                builder.place(str(name), Box(*centre))
        for base in (base for listed in branches(block, "classes") for base in reversed(_head(listed))):
            if base not in classes:
                raise BnlangError(f"`{name}` inherits from `{base}`, which is not defined", line=name.line)
            fields.values = classes[base].values | fields.values
            size += sum(len(value) + 100 for value in classes[base].values.values())
            if size > limits.MAX_NET_BYTES:
                raise BnlangError("the inherited fields take the net past the limit on its size", line=name.line)
        if "define" in kind:
            classes[name] = fields
        else:
            yield name, fields


def _kind(node: Fields) -> str:
    kind = node.text("kind").lower() or "nature"
    if kind == "nature" and node.text("discrete") == "FALSE" and "levels" not in node:
        return "continuous"
    return "time-delayed" if re.search("[1-9A-Za-z]", node.text("delays")) else kind


def _constant(builder: Builder, name: str, node: Fields) -> str:
    """A constant is a parameter of equations or a caption, not a variable of the distribution."""
    builder.notes.add("constants and captions become the net's documentation", name)
    value = node.text("value") or node.text("evidence")
    about = paragraphs(node.text("title"), node.text("comment"))
    return f"{name}{value and ' = '}{value}{about and ': '}{about}"


def _declare(builder: Builder, name: Token, node: Fields) -> None:
    is_continuous, levels = node.text("discrete") == "FALSE", node.numbers("levels")
    count = int(np.clip(np.nan_to_num(node.numbers("numstates")), 0, limits.MAX_STATES + 1).sum())
    by_value = interval_names(levels) if is_continuous else map(numeral, levels)
    namings = itertools.zip_longest(node.each("states"), node.each("statetitles"), by_value, map(str, range(count)))
    states = (next(filter(None, names), "") for names in namings)
    variable = builder.declare(name, states, name.line, node.text("comment"), title=node.text("title"))
    titles = itertools.islice(node.each("statetitles"), limits.MAX_STATES + 1)
    variable.names = original_states(variable.states, titles, TARGET)
    for key in ("statetitles", "statecomments", "StateComments"):
        texts = (
            re.sub(r"(?s)\A\[\*(.*)\*\]\Z", r"\1", text).strip() for text in node.each(key)
        )  # Netica's mark of a tip
        pairs = zip(variable.names or variable.states, texts, strict=False)
        variable.doc = paragraphs(
            variable.doc, *(f"{state}: {text}" for state, text in pairs if text and text != state)
        )
    if is_continuous:
        builder.set_intervals(variable, levels)
    elif len(levels) and ("states" in node or "statetitles" in node):
        builder.notes.add("the states' numeric values are not kept", name)


def _fill(family: TableBuilder, node: Fields) -> None:
    notes, name = family.builder.notes, family.child.name
    experience = _numbers(node, "numcases") if "numcases" in node else None
    if node.text("evidence") or node.text("likelihood") or node.text("value"):
        notes.add("findings are not kept", name)
    if "probs" in node and "#" not in node.raw("probs"):
        dense = family.shaped(_probabilities(family, node))
        impossible = (dense == -np.inf).all(axis=-1, keepdims=True)
        if impossible.any():
            notes.add(IMPOSSIBLE, name)
        family.set_dense(np.where(impossible, 1 / dense.shape[-1], np.where(dense == -np.inf, 0, dense)), experience)
    elif "probs" in node or "functable" in node:
        key, levels = "probs" if "probs" in node else "functable", node.numbers("levels")
        words = list(node.each(key))
        outcomes = {word: _outcome(family.child, word, levels, node.line(key)) for word in dict.fromkeys(words)}
        family.set_outcomes([outcomes[word] for word in words], experience)
    elif "equation" in node:
        raise family.error("has an equation but no table: use Equation to Table in Netica, then save the net")
    else:
        family.set_uniform()


def _probabilities(family: TableBuilder, node: Fields) -> Floats:
    """Old files leave out each row's last number. Only the brackets tell those from a table that lacks rows."""
    values, rows, given = _numbers(node, "probs"), math.prod(family.shape), len(family.child.states) - 1
    if values.size != rows * given or not given:
        return values
    lengths = [len(row.replace(",", " ").split()) for row in re.findall(r"\(([^()]*)\)", node.raw("probs"))]
    if lengths != [given] * rows:
        return values
    short = values.reshape(rows, given)
    return np.column_stack([short, (1 - short.clip(0).sum(axis=1)).round(12).clip(0)])


def _numbers(node: Fields, key: str) -> Floats:
    """An impossible entry is -inf, and an undefined one NaN."""
    text = re.sub(r"@undef|[*?]", "nan", node.raw(key).replace("@imposs", "-inf"))
    return numbers(text.replace("(", " ").replace(")", " "), node.line(key))


def _outcome(child: DeclaredNode, word: str, levels: Floats, line: int | None) -> int:
    """A state by its name, by `#` and its position, or by a value that falls in it."""
    if re.fullmatch("#[0-9]{1,9}", word) and int(word[1:]) < len(child.states):
        return int(word[1:])
    if len(levels) and re.match(r"[-+.\d]", word):
        value = numbers(word, line)[0]
        low, high = np.minimum(levels[:-1], levels[1:]), np.maximum(levels[:-1], levels[1:])
        tests = (
            [levels == value]
            if len(levels) == len(child.states)
            else [(low == value) & (value == high), (low <= value) & (value < high), value == high]
        )
        for test in tests:
            if test[: len(child.states)].any():
                return int(test.argmax())
    return child.index(word, line)


TARGET = Target(
    "Netica DNE", node=identifier, state=identifier, longest=30, docs=True, cuts=True, ess=True, aliases=True
)


def render(network: Network) -> tuple[str, list[str]]:
    net = export(network, TARGET)
    lines = ["// ~->[DNET-1]->~", "", f"bnet {net.identifier} {{", "autoupdate = TRUE;"]
    lines += [f"{key} = {_encode(text)};" for key, text in (("title", net.title), ("comment", net.doc)) if text]
    lines += ["", "visual V1 {", "\tdefdispform = BELIEFBARS;", "\tnodelabeling = TITLE;", "\t};"]
    for node in net.nodes:
        shape, cuts, ess = node.dense.shape[:-1], node.original.cuts, node.experience
        titles = ", ".join(_encode(printable(state)) for state in node.original.states)
        levels = [numeral(bound).replace("inf", "INFINITY") for bound in node.bounds][
            :: -1 if node.original.descending else 1
        ]
        counts = [] if ess is None else [numeral(count).replace("inf", "@undef") for count in ess.flat]
        fields = {
            "kind": "NATURE",
            "discrete": "FALSE" if cuts else "TRUE",
            "chance": "CHANCE",
            "states": f"({', '.join(node.states)})",
            "statetitles": f"({titles})" if tuple(node.states) != node.original.states else "",
            "levels": f"({', '.join(levels)})" if cuts else "",
            "parents": f"({', '.join(node.parents)})",
            "probs": nested((f"({row})" for row in listed_rows(node.dense, ", ")), shape, ",\n\t\t"),
            "numcases": nested(counts, shape, ", ") if counts else "",
            "title": _encode(node.title),
            "comment": node.doc and _encode(node.doc),
        }
        lines += ["", f"node {node.name} {{", *(f"\t{key} = {value};" for key, value in fields.items() if value)]
        lines += ["\tvisual V1 {", f"\t\tcenter = {node.position};", "\t\t};", "\t};"]
    return "\n".join([*lines, "};\n"]), net.notes


def _decode(word: str) -> str:
    """A backslash at the end of a line joins it to the next, less that line's indentation and a `\\|`."""
    if not word.startswith('"'):
        return word
    is_wide = word.startswith(_WIDE)

    def resolve(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[1]).decode("latin-1" if is_wide else "cp1252", "replace")
        return _ESCAPED.get(escape[2], escape[0]) if escape[2] else ""

    text = _ESCAPE.sub(resolve, word[1:-1])
    return (text.encode("latin-1", "replace").decode("utf-16", "replace") if is_wide else text).replace("\r", "")


def _encode(text: str) -> str:
    """As UTF-16 unless it is ASCII, since the reader's code page is not known."""
    if text.isascii():
        return f'"{text.translate(_SPELLINGS)}"'
    return f'{_WIDE}{text.encode("utf-16-le", "replace").decode("latin-1").translate(_SPELLINGS)}"'
