"""Adding, changing and removing a node. A table meets the same checks as one from another tool's file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bnlang.api.evidence import find_node, several
from bnlang.api.tables import LabelledTable
from bnlang.compiler import Compiler
from bnlang.edits.writer import write_network
from bnlang.errors import BnlangError
from bnlang.formats.builder import Builder
from bnlang.model import Distribution, Floats, Network, Node, Query
from bnlang.model.scales import runs_against


def with_node(
    network: Network,
    name: str,
    states: Sequence[str] | None,
    parents: str | Sequence[str] | None,
    table: object,
    ess: object,
    cuts: Sequence[float] | None,
    doc: str | None,
) -> Network:
    if not isinstance(name, str) or name in network.groups:
        raise BnlangError(f"a node needs a string for a name, which no group has, and not {name!r}")
    old = network.nodes.get(name)
    if states is None and old is None:
        raise BnlangError(f"`{name}` is a new node, and needs its states")
    builder = Builder()
    own = builder.declare(name, map(str, old.states if old and states is None else several(states or ())), None)
    if old and tuple(own.states) != old.states:
        raise BnlangError(f"`{name}` has other states, which the net may refer to: remove it first with `without_node`")
    listed = tuple(several(parents)) if parents is not None else old.parents if old else ()
    if name in listed or (old and not network.descendants([name]).isdisjoint(listed)):
        raise BnlangError(f"these parents of `{name}` would close a cycle")
    for parent in dict.fromkeys(listed):
        builder.declare(parent, find_node(network, parent).states, None)
    family = builder.family(name, listed, None)
    table_from = table if isinstance(table, str) else old.table_from if old and table is None else None
    if table_from is not None:
        if ess is not None:
            raise BnlangError(f"`{name}` takes its table from the cases, and so has no `ess`")
        family.set_dense(
            family.shaped(np.full(math.prod(family.shape) * len(own.states), 1 / len(own.states))), np.ones(1)
        )
    elif table is not None:
        coords = {each: list(builder.find(each, None).states) for each in (*listed, name)}
        family.set_dense(family.shaped(_dense(table, coords).ravel()))
    elif old and listed == old.parents:
        own.distribution = old.distribution
    else:
        raise BnlangError(f"`{name}` needs a table, with its parents' axes and then its own")
    assert own.distribution
    distribution = own.distribution if ess is None else _with_ess(name, own.distribution, ess)
    node = replace(
        old or Node(own.name, tuple(own.states), (), distribution), parents=listed, distribution=distribution
    )
    node = replace(
        node if cuts is None else _with_cuts(node, cuts), doc=node.doc if doc is None else doc, table_from=table_from
    )
    if old and listed != old.parents:  # an `accept` of a row names the states of the old parents
        kept = (each for each in network.acceptances if each.row is None or each.nodes != (name,))
        network = replace(network, acceptances=tuple(kept))
    return network.with_nodes(node)


def without_node(network: Network, name: str) -> Network:
    if children := network.children[name]:
        raise BnlangError(f"`{name}` is a parent of `{children[0]}`: give that other parents first")
    asked = [query for block in network.query_sets for query in block.queries]
    sides = [side for each in network.assertions for side in (each.left, each.right)]
    for query in (*asked, *sides, *(each.query for each in network.acceptances)):
        if isinstance(query, Query) and name in query.nodes:
            raise BnlangError(f"a query of the net names `{name}`")
    groups = {group: tuple(each for each in members if each != name) for group, members in network.groups.items()}
    rest = replace(
        network,
        nodes={each: node for each, node in network.nodes.items() if each != name},
        groups=groups,
        layout={each: box for each, box in network.layout.items() if each != name},
        acceptances=tuple(each for each in network.acceptances if name not in each.nodes),
    )
    if errors := Compiler().compile(write_network(rest)).errors:
        raise BnlangError(f"a declaration of the net needs `{name}`: {errors[0].message}")
    return rest


def _dense(table: Any, coords: dict[str, list[str]]) -> Floats:
    """Whatever has labels is read by them, in any order."""
    *parents, name = coords
    shape = tuple(map(len, coords.values()))
    if isinstance(table, LabelledTable):
        if {each: set(states) for each, states in table.coords.items()} != {k: set(v) for k, v in coords.items()}:
            raise BnlangError(f"the table of `{name}` needs the axes {', '.join(coords)}, with their states")
        moved = table.values.transpose([table.dims.index(each) for each in coords])
        return moved[np.ix_(*([table.index(each, state) for state in coords[each]] for each in coords))]
    if hasattr(table, "iterrows"):
        if len(parents) > 1 and set(table.index.names) == set(parents):
            table = table.reorder_levels(parents)
        if len(table) != math.prod(shape[:-1]):
            raise BnlangError(f"`{name}` needs {math.prod(shape[:-1]):,} rows, but the frame has {len(table):,}")
        table = dict(table.iterrows()) if parents else table.iloc[0]
    if not parents:
        return _row(table, name, coords[name])
    if not isinstance(table, Mapping):
        dense = _numbers(table, name)
        if dense.shape not in (shape, (math.prod(shape[:-1]), shape[-1])):
            raise BnlangError(f"the table of `{name}` needs the shape {shape}, and not {dense.shape}")
        return dense
    found = LabelledTable(np.full(shape, np.nan), coords, np.zeros(0))
    for key, row in table.items():
        if len(key if isinstance(key, tuple) else (key,)) != len(parents):
            raise BnlangError(f"a row of `{name}` needs a state of each of {', '.join(parents)}, and not {key!r}")
        found[key][:] = _row(row, name, coords[name])
    for index in np.argwhere(np.isnan(found.values).all(-1))[:1].tolist():
        config = ", ".join(f"{each} = {coords[each][state]}" for each, state in zip(parents, index, strict=True))
        raise BnlangError(f"`{name}` has no row for {config}")
    return found.values


def _row(row: Any, name: str, states: list[str]) -> Floats:
    if hasattr(row, "items"):
        by_state = {str(state): chance for state, chance in row.items()}
        row = [by_state[state] for state in states] if by_state.keys() == set(states) else []
    if (numbers := _numbers(row, name)).shape != (len(states),):
        raise BnlangError(f"a row of `{name}` needs a number for each of {', '.join(states)}")
    return numbers


def _numbers(given: Any, name: str) -> Floats:
    try:
        return np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise BnlangError(f"`{name}` was given something else than an array of numbers") from error


def _with_ess(name: str, table: Distribution, ess: object) -> Distribution:
    sizes = _numbers(ess, name).ravel()
    if len(sizes) not in (1, len(table.rows)) or not (sizes > 0).all():
        raise BnlangError(f"the `ess` of `{name}` is one number above 0, or one for each of its {len(table.rows)} rows")
    return replace(table, ess=np.resize(sizes, len(table.rows)))


def _with_cuts(node: Node, cuts: Sequence[float]) -> Node:
    """Falling cuts give the first state the highest numbers, as in the text."""
    numbers = _numbers(cuts, node.name).ravel()
    steps = np.diff(numbers)
    is_ordered = np.isfinite(numbers).all() and ((steps > 0).all() or (steps < 0).all())
    if len(numbers) not in (0, len(node.states) - 1) or not is_ordered:
        raise BnlangError(f"`{node.name}` needs {len(node.states) - 1} cuts, rising or falling")
    rising, falls = tuple(sorted(numbers.tolist())), bool((steps < 0).any())
    is_reversed = bool(rising) and runs_against(node.states, rising, falls)
    return replace(node, cuts=rising, descending=falls, is_reversed=is_reversed, ends=(None, None))
