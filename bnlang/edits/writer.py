"""Nets as tidy .bn text, which the formatter leaves as it is."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bnlang.edits.digits import spell_probabilities
from bnlang.errors import BnlangError
from bnlang.model import (
    ANY,
    Assertion,
    DataSource,
    Floats,
    Network,
    Node,
    Opinion,
    Proposal,
    Query,
    QuerySet,
)
from bnlang.model.names import (
    quote,
    spell,
    spell_acceptance,
    spell_ignore,
    spell_link,
    spell_options,
    spell_prohibition,
    spell_query,
)
from bnlang.model.scales import runs_against, spell_cut
from bnlang.model.tables import LEAST_ESS
from bnlang.syntax.layout import align, block
from bnlang.wording import numeral


def write_network(network: Network) -> str:
    ess = _shared(node.distribution.ess for node in network.nodes.values() if node.table_from is None)
    sections = [
        _settings(network, ess),
        *map(write_source, network.sources),
        *(write_node(network, node, ess) for node in network.nodes.values()),
        _text(f"group {spell(name)} {{ {_names(members)} }}" for name, members in network.groups.items()),
        _text(block("tiers", (_names(tier) or "*" for tier in network.tiers)) if network.tiers else ()),
        _text(map(spell_prohibition, network.prohibitions)),
        *(_query_set(network, each) for each in network.query_sets),
        _text(_assertion(network, each) for each in network.assertions),
        *map(_proposal, network.proposals),
        _text(spell_acceptance(network, each) for each in network.acceptances),
        _layout(network),
    ]
    return "\n".join(section for section in sections if section)


def write_node(network: Network, node: Node, inherited_ess: float = math.inf) -> str:
    lines = [f"title {quote(node.title)}"] if node.title else []
    lines.append(f"states {_names(node.states)}")
    if node.cuts:
        lines.append(write_cuts(node))
    if node.parents:
        lines.append(f"parents {_names(node.parents)}")
    lines += _numbers(network, node, inherited_ess)
    return _text([*_doc(node.doc), *block(f"node {spell(node.name)}", lines)])


def _numbers(network: Network, node: Node, inherited_ess: float) -> list[str]:
    if node.table_from is not None:
        return [f"table from {spell(node.table_from)}"]
    distribution = node.distribution
    ess = _shared([distribution.ess])
    lines = [] if ess in (inherited_ess, math.inf) else [spell_ess(ess)]
    if distribution.shared_marks:
        lines.append(spell_marks(distribution.shared_marks))
    rows = write_rows(network, node, ess)
    is_short = not (node.parents or distribution.rows_combine)
    return lines + ([f"table {{ {rows[0]} }}"] if is_short else block(distribution.keyword, rows))


def write_cuts(node: Node) -> str:
    ends = zip(("from", "to"), node.ends, strict=True)
    return _cuts(node) + "".join(f" {word} {numeral(end)}" for word, end in ends if end is not None)


def _cuts(node: Node) -> str:
    """With the word for the direction, unless that goes without saying or would hide a doubt."""
    if node.descending:
        word = "" if node.is_reversed and len(node.cuts) > 1 else " descending"
        return f"cuts {', '.join(map(spell_cut, reversed(node.cuts)))}{word}"
    is_plain = node.is_reversed or not runs_against(node.states, node.cuts, False)
    return f"cuts {', '.join(map(spell_cut, node.cuts))}{'' if is_plain else ' ascending'}"


def write_rows(network: Network, node: Node, inherited_ess: float) -> list[str]:
    """The aligned lines of the node's table, without indentation."""
    distribution = node.distribution
    is_noisy = distribution.rows_combine
    used = np.arange(len(distribution.rows))
    if not is_noisy and len(used) > 1 and (distribution.patterns == ANY).any():
        used = np.unique(distribution.assignment)  # an unreachable row would be an error
    keys = spell_patterns(network, node, distribution.patterns[used].tolist())
    worth = [
        "" if each in (inherited_ess, math.inf) else f" {spell_ess(each)}" for each in distribution.ess[used].tolist()
    ]
    for at, row in enumerate(used.tolist() if distribution.blended else ()):
        if own := [mark for mark in distribution.blended[row] if mark not in distribution.shared_marks]:
            worth[at] += f" {spell_marks(own)}"
    rows = distribution.rows[used]
    if node.parents and not is_noisy and (rows.max(axis=1) == 1).all() and np.count_nonzero(rows) == len(rows):
        outcomes = zip(keys, rows.argmax(axis=1).tolist(), worth, strict=True)
        return [f"{key} -> {spell(node.states[state])}{ess}" for key, state, ess in outcomes]
    numbers = spell_probabilities(rows)
    if is_noisy and len(node.states) == 2:
        numbers = [[f"{chance:.15g}"] for chance in rows[:, 0].tolist()]
    for row in range(len(rows) if is_noisy else 0):
        if (ratio := distribution.odds_ratio(row, rows[row])) is not None:
            numbers[row] = [f"{ratio:.14g}"]
    return align([row_cells(*row) for row in zip(keys, numbers, worth, strict=True)])


def row_cells(key: str, effect: list[str], tail: str) -> list[str]:
    """A row in the pieces that are aligned. Its `effect` is its numbers, or "->" and its outcome."""
    if effect[0] == "->":
        return [" ".join([key, *effect]).lstrip() + tail]
    return [*([f"{key}:"] if key else []), *(f"{each}," for each in effect[:-1]), effect[-1] + tail]


def spell_patterns(network: Network, node: Node, patterns: list[list[int]]) -> list[str]:
    """What stands before the colon in each of these rows."""
    states = [[*map(spell, network[parent].states), "*"] for parent in node.parents]  # ANY picks the last
    if node.distribution.rows_combine:
        axes = [int(np.argmax([*pattern, ANY + 0.5])) for pattern in patterns]
        causes = zip(patterns, axes, strict=True)
        return [
            f"{spell(node.parents[axis])} = {states[axis][row[axis]]}"
            if axis < len(row)
            else node.distribution.default_row
            for row, axis in causes
        ]
    return [", ".join(map(list.__getitem__, states, row)) if max(row, default=0) != ANY else "else" for row in patterns]


def spell_ess(ess: float) -> str:
    return f"ess {numeral(ess if ess > 0 else LEAST_ESS)}"


def spell_marks(marks: Sequence[str]) -> str:
    return f"blended {_texts(marks)}" if marks else ""


def write_source(source: DataSource | Opinion) -> str:
    head = f"{spell(source.name)} from {quote(source.path)}"
    if isinstance(source, Opinion):
        return _text([*_doc(source.doc), f"opinion {head}"])
    lines = list(spell_options(source))
    if source.missing:
        lines.append(f"missing {_texts(source.missing)}")
    for node in dict(source.missing_in):
        lines.append(write_missing(node, (text for name, text in source.missing_in if name == node)))
    for binding in source.columns:
        lines += write_column(binding.node, binding.column, binding.values)
    lines += map(spell_ignore, source.ignores)
    return _text([*_doc(source.doc), *(block(f"data {head}", lines) if lines else [f"data {head}"])])


def write_missing(node: str, cells: Iterable[str]) -> str:
    return f"missing {_texts(cells)} in {spell(node)}"


def write_column(node: str, column: str | None, values: Iterable[tuple[str, str]] = ()) -> list[str]:
    head = f"column {spell(node)}" + ("" if column is None else f" from {quote(column)}")
    labels = write_labels(values)
    return block(head, labels) if labels else [head]


def write_labels(values: Iterable[tuple[str, str]]) -> list[str]:
    cells: dict[str, list[str]] = {}
    for cell, state in values:
        cells.setdefault(state, []).append(cell)
    return [f"{spell(state)}: {_texts(texts)}" for state, texts in cells.items()]


def _settings(network: Network, ess: float) -> str:
    given = {"alpha": (network.alpha, Network.alpha), "tolerance": (network.tolerance, Network.tolerance)}
    lines = [f"{keyword} {numeral(value)}" for keyword, (value, default) in given.items() if value != default]
    if ess < math.inf:
        lines.append(spell_ess(ess))
    if not (lines or network.name or network.doc):
        return ""
    head = f"network {spell(network.name)}" if network.name else "network"
    return _text([*_doc(network.doc), *(block(head, lines) if lines else [f"{head} {{ }}"])])


def _query_set(network: Network, queries: QuerySet) -> str:
    listed = zip(queries.weights, queries.queries, strict=True)
    rows = align([[f"{numeral(weight)}:", spell_query(network, query)] for weight, query in listed])
    return _text([*_doc(queries.doc), *block(f"queries {spell(queries.name)}", rows)])


def _assertion(network: Network, assertion: Assertion) -> str:
    right = assertion.right
    bound = spell_query(network, right) if isinstance(right, Query) else numeral(right)
    return f"assert {spell_query(network, assertion.left)} {assertion.operator} {bound}"


def _proposal(proposal: Proposal) -> str:
    changes = {"add": proposal.added, "remove": proposal.removed}
    lines = [f"{verb} {spell_link(parent, child)}" for verb, links in changes.items() for parent, child in links]
    if proposal.alpha is not None:
        lines.insert(0, f"alpha {numeral(proposal.alpha)}")
    return _text(block(f"propose {spell(proposal.name)}", lines))


def _layout(network: Network) -> str:
    boxes = ((name, box if box.width or box.height else box[:2]) for name, box in network.layout.items())
    rows = [row_cells(spell(name), list(map(numeral, numbers)), "") for name, numbers in boxes]
    return _text(block("layout", align(rows))) if rows else ""


def _shared(arrays: Iterable[Floats]) -> float:
    """The one `ess` that all these rows have, or infinity."""
    values = {bound for array in arrays for bound in (float(array.min()), float(array.max()))}
    return values.pop() if len(values) == 1 else math.inf


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(spell, names))


def _texts(texts: Iterable[str]) -> str:
    return ", ".join(map(quote, texts))


def _doc(doc: str) -> list[str]:
    return [f"## {line}".rstrip() for line in doc.replace("\r\n", "\n").replace("\r", "\n").split("\n")] if doc else []


def _text(lines: Iterable[str]) -> str:
    listed = list(lines)
    for line in listed:
        if "\n" in line or "\r" in line:
            raise BnlangError(f"a .bn file cannot hold a name or text with a line break: {line.strip()[:80]!r}")
    return "".join(line + "\n" for line in listed)
