"""What an edit means: the nodes, links and rows that differ between two nets, and how the declared answers move.

Everything is matched by name, so order, layout and the way in which a table is written make no difference.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bnlang.inference import TooWideError
from bnlang.model import ANY, DataSource, Floats, Ints, Network, Node, Query, Term
from bnlang.model.names import (
    quote,
    spell,
    spell_acceptance,
    spell_ignore,
    spell_link,
    spell_options,
    spell_prohibition,
    spell_query,
    spell_row,
)
from bnlang.model.tables import configurations, fits_table
from bnlang.scoring.estimate import estimate
from bnlang.scoring.expansion import declared, weights_of

Kind = Literal["node", "link", "states", "cuts", "row", "ess", "table", "declaration"]
Value = str | float | list[str] | list[float] | None

_SAME = 1e-9
_ABSENT = -1  # in place of the index of a state that a net lacks


@dataclass(frozen=True)
class Change:
    """`old` is None for something added, and `new` for something removed."""

    kind: Kind
    subject: str
    old: Value
    new: Value
    node: str | None = None


@dataclass(frozen=True)
class Movement:
    """An answer is None in a net that lacks one of the query's terms, or rules its evidence out."""

    query: str
    old: float | None
    new: float | None

    @property
    def size(self) -> float:
        if self.old is None or self.new is None:
            return 0.0 if self.old == self.new else math.inf
        return abs(self.new - self.old) if abs(self.new - self.old) > _SAME else 0.0


@dataclass(frozen=True)
class Difference:
    changes: tuple[Change, ...]
    movements: tuple[Movement, ...]  # of every query that either net declares, the largest first


def difference(old: Network, new: Network) -> Difference:
    changes = [*_listed("node", list(map(spell, old.nodes)), list(map(spell, new.nodes)))]
    changes += _listed("link", *([spell_link(*link) for link in each.links] for each in (old, new)))
    for name in new.nodes:
        if name in old.nodes:
            changes += _node_changes(old, new, name)
    changes += _listed("declaration", list(_declarations(old)), list(_declarations(new)))
    movements: dict[str, Movement] = {}
    for network in (new, old):
        for query in weights_of(declared(network)):
            answers = (_answer(each, network, query) for each in (old, new))
            movements.setdefault(spell_query(network, query), Movement(spell_query(network, query), *answers))
    return Difference(tuple(changes), tuple(sorted(movements.values(), key=lambda movement: -round(movement.size, 9))))


def _listed(kind: Kind, old: list[str], new: list[str]) -> list[Change]:
    before, after = set(old), set(new)
    removed = [Change(kind, item, item, None) for item in old if item not in after]
    return removed + [Change(kind, item, None, item) for item in new if item not in before]


def _cuts(node: Node) -> list[Any]:
    return [*node.cuts[::-1], "descending"] if node.descending else [*node.cuts]


def _node_changes(old: Network, new: Network, name: str) -> Iterator[Change]:
    before, after = old[name], new[name]
    if set(before.states) != set(after.states) or (before.states != after.states and after.cuts):
        yield Change("states", spell(name), list(before.states), list(after.states), name)
    if (before.cuts, before.descending) != (after.cuts, after.descending):
        yield Change("cuts", spell(name), _cuts(before), _cuts(after), name)
    order = _state_map(after, before)
    are_causes = before.distribution.rows_combine and type(before.distribution) is type(after.distribution)
    parents = tuple(dict.fromkeys(after.parents + before.parents))
    shape = tuple(len((new[p] if p in after.parents else old[p]).states) for p in parents)
    if are_causes and order == list(range(len(before.states))):
        rows = _cause_rows(old, new, name)
    elif _ABSENT not in order and len(order) == len(before.states) and fits_table(shape, len(order)):
        rows = _table_rows(old, new, name, parents, configurations(shape))
    else:
        yield Change("table", spell(name), "rewritten", "rewritten", name)
        return
    for subject, was, now, was_worth, now_worth in rows:
        if was is None or now is None or np.abs(was - now).max() > _SAME:
            was_shown, now_shown = (None if numbers is None else numbers.tolist() for numbers in (was, now))
            yield Change("row", subject, was_shown, now_shown, name)
        if was is not None and now is not None and not math.isclose(was_worth, now_worth):
            yield Change("ess", subject, _worth(was_worth), _worth(now_worth), name)


def _worth(ess: float) -> Value:
    return "exact" if math.isinf(ess) else ess


_Row = tuple[str, Floats | None, Floats | None, float, float]  # its spelling, the old and new numbers, and their ess


def _cause_rows(old: Network, new: Network, name: str) -> Iterator[_Row]:
    before, after = (
        {
            spell_row(network, network[name], row): (network[name].distribution.written(row), float(ess))
            for row, ess in enumerate(network[name].distribution.ess)
        }
        for network in (old, new)
    )
    for subject in after | before:
        (was, was_worth), (now, now_worth) = (side.get(subject, (None, math.inf)) for side in (before, after))
        yield subject, was, now, was_worth, now_worth


def _table_rows(old: Network, new: Network, name: str, parents: tuple[str, ...], configs: Ints) -> Iterator[_Row]:
    """One for each pair of an old and a new written row that differ where both apply."""
    before, after = old[name], new[name]
    old_configs = np.empty((len(configs), len(before.parents)), np.intp)
    for column, parent in zip(old_configs.T, before.parents, strict=True):
        order = _state_map(new[parent] if parent in after.parents else old[parent], old[parent])
        column[:] = np.array(order)[configs[:, parents.index(parent)]]
    new_configs, is_new = configs[:, : len(after.parents)], (old_configs == _ABSENT).any(axis=1)
    (was, was_worth, old_rows), (now, now_worth, new_rows) = _lookup(before, old_configs), _lookup(after, new_configs)
    was = was[:, _state_map(after, before)]
    differing = np.flatnonzero(is_new | (np.abs(was - now).max(axis=1) > _SAME) | (was_worth != now_worth))
    pairs = np.stack([new_rows, np.where(is_new, -1, old_rows)], axis=1)[differing]
    for index in differing[np.unique(pairs, axis=0, return_index=True)[1]].tolist():
        named = _named(after, new_rows[index], new_configs[index]) | _named(before, old_rows[index], old_configs[index])
        named |= {parent for parent, at in zip(before.parents, old_configs[index], strict=True) if at == _ABSENT}
        given = [
            f"{spell(parent)} = {spell((new if parent in after.parents else old)[parent].states[state])}"
            for parent, state in zip(parents, configs[index].tolist(), strict=True)
            if parent in named
        ]
        subject = f"P({spell(name)} | {', '.join(given) or 'else'})" if parents else f"P({spell(name)})"
        numbers = None if is_new[index] else was[index]
        yield subject, numbers, now[index], float(was_worth[index]), float(now_worth[index])


def _lookup(node: Node, configs: Ints) -> tuple[Floats, Floats, Ints]:
    """Each configuration's numbers, `ess` and written row. In a noisy-max node each is a row of its own."""
    table = node.distribution
    rows = np.arange(len(configs)) if table.rows_combine else table.row_of(configs)
    return table.probabilities(configs), table.config_ess(configs), rows


def _named(node: Node, row: int, config: Ints) -> set[str]:
    pattern = config if node.distribution.rows_combine else node.distribution.patterns[row]
    return {parent for parent, state in zip(node.parents, pattern.tolist(), strict=True) if state != ANY}


def _state_map(node: Node, other: Node) -> list[int]:
    """Each state's index in the other node. One that has only changed its name keeps its place."""
    places, own = {state: index for index, state in enumerate(other.states)}, set(node.states)
    is_alike = len(node.states) == len(other.states)
    return [
        places.get(state, index if is_alike and other.states[index] not in own else _ABSENT)
        for index, state in enumerate(node.states)
    ]


def _answer(network: Network, declaring: Network, query: Query) -> float | None:
    if not all(node in network.nodes for node in query.nodes):
        return None
    targets, evidence = (
        tuple(Term(node, _state_map(declaring[node], network[node])[state or 0]) for node, state in terms)
        for terms in (query.targets, query.evidence)
    )
    if any(term.state == _ABSENT for term in targets + evidence):
        return None
    try:
        found = estimate(network, Query(targets, evidence, query.intervened))
    except TooWideError:
        return None
    return found.probability if found else None


def _declarations(network: Network) -> Iterator[str]:
    """Those that decide what a check says, in short."""
    yield from (f"alpha {network.alpha:g}", f"tolerance {network.tolerance:g}")
    for source in network.sources:
        keyword, options = ("data", _options(source)) if isinstance(source, DataSource) else ("opinion", ())
        yield f"{keyword} {spell(source.name)} from {quote(source.path)}"
        yield from (f"{option} in {spell(source.name)}" for option in options)
    for proposal in network.proposals:
        if proposal.alpha is not None:
            yield f"propose {quote(proposal.name)} {{ alpha {proposal.alpha:g} }}"
        for verb, links in ("add", proposal.added), ("remove", proposal.removed):
            yield from (f"propose {quote(proposal.name)} {{ {verb} {spell_link(*link)} }}" for link in links)
    for name, members in network.groups.items():
        yield f"group {spell(name)} {{ {', '.join(sorted(map(spell, members)))} }}"
    if network.tiers:
        yield f"tiers {{ {'; '.join(', '.join(sorted(map(spell, tier))) or '*' for tier in network.tiers)} }}"
    yield from map(spell_prohibition, network.prohibitions)
    for block in network.query_sets:
        for query, weight in zip(block.queries, block.weights, strict=True):
            yield f"queries {spell(block.name)} {{ {weight:g}: {spell_query(network, query)} }}"
    for claim in network.assertions:
        right = spell_query(network, claim.right) if isinstance(claim.right, Query) else f"{claim.right:g}"
        yield f"assert {spell_query(network, claim.left)} {claim.operator} {right}"
    yield from (spell_acceptance(network, each) for each in network.acceptances)


def _options(source: DataSource) -> Iterator[str]:
    yield from spell_options(source)
    yield from (f"missing {quote(marker)}" for marker in source.missing)
    yield from (f"missing {quote(marker)} in {spell(node)}" for node, marker in source.missing_in)
    for binding in source.columns:
        head = f"column {spell(binding.node)}"
        yield f"{head} from {quote(binding.column)}"
        yield from (f"{head} {{ {spell(state)}: {quote(cell)} }}" for cell, state in binding.values)
    yield from map(spell_ignore, source.ignores)
