"""States that a frame may have lost, since pandas reads their names as missing."""

from collections.abc import Callable, Iterator

from bnlang.data.coding import Coder
from bnlang.data.frames import Frame
from bnlang.data.problems import Problem
from bnlang.model import DataSource, Network
from bnlang.model.names import spell

PANDAS_MARKERS = frozenset(("None", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan"))


def lost_states(
    coder: Coder, source: DataSource, network: Network, occurs: Callable[[str, int], bool]
) -> Iterator[Problem]:
    """`occurs` says whether any case has a code. A frame of another library may have come by way of pandas."""
    frame = coder.table
    assert isinstance(frame, Frame)
    for node, index in coder.bound.items():
        states = network[node].states
        cells = {state: state for state in states} | dict(source.values_of(node))
        for cell in sorted(PANDAS_MARKERS & cells.keys()):
            state = cells[cell]
            if state not in states or occurs(node, states.index(state)) or not occurs(node, len(states)):
                continue
            column = frame.columns[index]
            is_pandas = hasattr(column, "isna")
            if is_pandas and (not column.isna().any() or cell in getattr(column.dtype, "categories", ())):
                continue
            yield Problem(
                "lost-state",
                "error" if is_pandas else "warning",
                f"no case has `{spell(node)} = {spell(state)}`, and some have no value for it",
                node,
                frame.header[index],
                evidence={"source": source.name, "node": node, "state": state},
                help=f'pandas reads "{cell}" as missing: use `keep_default_na=False`, or pass the file\'s path; '
                'if the cells are truly missing, mark them with `fillna("?")`',
            )
