"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it.

`table` lists the child's states outermost and the last parent fastest. A labelled row names its parents' states.
"""

import itertools
import re
from contextlib import suppress
from functools import partial

import numpy as np
from lark import Token

from bnlang.errors import BnlangError
from bnlang.formats.builder import Builder, numbers, paragraphs, property_docs, refuse
from bnlang.formats.export import Target, export, identifier, listed_rows
from bnlang.formats.family import TableBuilder, tidy
from bnlang.formats.parsing import C_COMMENTS, Branch, branches, parse_text, tokens
from bnlang.model import Network

# bnlearn leaves names unquoted whatever they hold, so a list of names is one token, which `_names` splits.
# So is a run of plain rows, which keeps a large table out of the parse tree.
GRAMMAR = (
    r"""
start: (network | variable | probability | ";")*
network: "network"i NAME? "{" (PROPERTY | ";")* "}"
variable: "variable"i NAME "{" (type | PROPERTY | ";")* "}"
type: "type"i KIND ("[" A_COUNT "]" "{" STATES "}")?
probability: "probability"i NAMES_IN_BRACKETS "{" (rows | row | table | default | PROPERTY | ";")* "}"
rows: PLAIN_ROWS
row: A_ROW NUMBERS+ ";"
table: "table"i NUMBERS+ ";"
default: "default"i NUMBERS+ ";"

NAME: /"[^"\n]*"|(?:[^\s{}"\/]|\/(?![\/*]))(?:[^\n{}"\/]++|\/(?![\/*]))*+/
KIND: /[a-z]+/i
A_COUNT: /[0-9]{1,9}/
STATES: /(?=\S)(?:"[^"\n]*"|\/\/[^\n]*|[^}])++/
NAMES_IN_BRACKETS: /\((?:"[^"\n]*"|[^{}()]|\([^{}()]*+\))*+\)/
A_ROW: /\((?:"[^"\n]*"|[^;)]|\)(?![\s\d.,eE+-]*+(?:;|\/[\/*])|\s*NaN?\b))*+\)/
PLAIN_ROWS.2: /(?:\([^()";\/\n]*+\)\s*+[-+.\d][-+.\deE,\s]*+;\s*+){1,2000}+/
NUMBERS: /(?:[-+.\d]|NaN?\b)[-+.\deE,\s]*+/
PROPERTY: /property\b(?:"[^"\n]*"|[^;])*+;/i
"""
    + C_COMMENTS
)
_PART = re.compile(
    r'"([^"\n]*)"|//[^\n]*|/\*.*?(?:\*/|\Z)|((?:[^\s,"|/]|/(?![/*]))(?:[^,"|/\n]++|/(?![/*]))*+)', re.DOTALL
)
_QUOTE_OR_COMMENT = re.compile(r'(?:^|,)\s*+"|/[/*]')
_KEEPING_INTERVALS = re.compile(r"(?:[(\[][^()\[\]]*+[)\]]|[^,])++")
_PLAIN_ROW = re.compile(r"\(([^)]*)\)([^;]*;\s*)")
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "table", "default"}


def parse(text: str) -> Builder:
    tree = parse_text(GRAMMAR, text, "BIF")
    builder = Builder()
    for network in branches(tree, "network"):
        builder.name = _name(network)
        builder.doc = paragraphs(*_docs(builder, network))
    variables = branches(tree, "variable")
    kinds = ((each, tokens(kind, "KIND")[0]) for each in variables for kind in branches(each, "type"))
    refuse((kind, _name(variable), kind.line) for variable, kind in kinds if kind.lower() != "discrete")
    for variable in variables:
        _declare(builder, variable)
    for probability in branches(tree, "probability"):
        _fill(builder, probability)
    return builder


def _name(block: Branch) -> str:
    return "".join(tokens(block, "NAME")).strip().strip('"')


def _docs(builder: Builder, block: Branch) -> list[str]:
    return property_docs(builder.notes, (token[len("property") : -1] for token in tokens(block, "PROPERTY")))


def _names(text: str, count: int) -> list[str]:
    """Names apart by commas, in which case they may hold spaces, or else by spaces. `count` tells which."""
    if not _QUOTE_OR_COMMENT.search(text) and (
        len(plain := text.split(",")) == count or len(plain := _KEEPING_INTERVALS.findall(text)) == count
    ):
        return [name.strip() for name in plain]
    parts = [part for part in _PART.finditer(text) if part.lastindex]
    if len(parts) == count or "," in text:
        return [part[1] if part[2] is None else part[2].strip() for part in parts]
    return [name for part in parts for name in ([part[1]] if part[2] is None else part[2].split())]


def _declare(builder: Builder, variable: Branch) -> None:
    name, line, types = _name(variable), tokens(variable)[0].line, branches(variable, "type")
    if len(types) != 1 or not (listed := tokens(types[0], "A_COUNT", "STATES")):
        raise BnlangError(f"`{name}` needs one `type` that lists its states", line=line)
    count = int(listed[0])
    states = _names(listed[1], count)
    if len(states) != count:
        raise BnlangError(f"`{name}` declares {count} states, but lists {len(states)}", line=listed[0].line)
    builder.declare(name, states, line, *_docs(builder, variable))


def _family(builder: Builder, head: Token) -> list[str]:
    """The child and its parents. Spaces part them, unless they are inside the names of declared nodes."""
    whole = [part[1] or (part[2] or "").strip() for part in _PART.finditer(head[1:-1]) if part.lastindex]
    return whole if all(tidy(name) in builder.variables for name in whole) else _names(head[1:-1], -1)


def _fill(builder: Builder, probability: Branch) -> None:
    head = tokens(probability)[0]
    child, *parents = _family(builder, head) or [""]
    family = builder.family(child, parents, head.line)
    family.child.doc = paragraphs(family.child.doc, *_docs(builder, probability))
    entries = branches(probability, "rows", "row", "table", "default")
    for entry in entries:
        line = tokens(entry)[0].line
        if entry.data == "rows":
            _add_rows(family, tokens(entry)[0])
            continue
        values = numbers(" ".join(tokens(entry, "NUMBERS")), line)
        if entry.data == "row":
            family.add_row(family.pattern(_names(tokens(entry)[0][1:-1], len(parents)), line), values, line)
        elif entry.data == "default":
            family.add_row(None, values, line)
        elif len(entries) == 1:
            family.set_dense(family.shaped(values, "columns"))
            return
        else:
            raise family.error("has both a `table` and other rows", line)
    family.set_rows()


def _add_rows(family: TableBuilder, run: Token) -> None:
    """All at once if they are regular. Otherwise one by one, which also finds the line of a mistake."""
    labels, tails = zip(*_PLAIN_ROW.findall(run), strict=True)
    lines = list(itertools.accumulate((tail.count("\n") for tail in tails[:-1]), initial=run.line or 1))
    cells = [tail.replace(",", " ").replace(";", " ").split() for tail in tails]
    count, names = len(family.parents), ",".join(labels).replace(", ", ",").split(",")
    if {label.count(",") + 1 for label in labels} == {count} and set(map(len, cells)) == {len(family.child.states)}:
        with suppress(KeyError, ValueError):
            columns = [
                np.fromiter(map(parent.states.__getitem__, map(str.strip, names[axis::count])), np.int16)
                for axis, parent in enumerate(family.parents)
            ]
            values = np.fromiter(map(float, itertools.chain.from_iterable(cells)), np.float64)
            family.add_rows(np.transpose(columns), values, lines)
            return
    for label, words, line in zip(labels, cells, lines, strict=True):
        family.add_row(family.pattern(_names(label, count), line), numbers(" ".join(words), line), line)


_word = partial(identifier, keywords=_KEYWORDS)
TARGET = Target("BIF", node=_word, state=lambda name: name if re.fullmatch("[0-9]+", name) else _word(name))


def render(network: Network) -> tuple[str, list[str]]:
    """Every row is labelled, since other tools disagree on the order of a `table` with parents."""
    net = export(network, TARGET)
    lines = [f"network {net.identifier} {{", "}"]
    for node in net.nodes:
        states = f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};"
        lines += [f"variable {node.name} {{", states, "}"]
    for node in net.nodes:
        lines.append(f"probability ( {node.name}{' | ' if node.parents else ''}{', '.join(node.parents)} ) {{")
        for given, row in zip(itertools.product(*node.parent_states), listed_rows(node.dense, ", "), strict=True):
            lines.append(f"  ({', '.join(given)}) {row};" if given else f"  table {row};")
        lines.append("}")
    return "\n".join(lines) + "\n", net.notes
