"""A node's table under its names."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Floats, Network, Node
from bnlang.model.tables import configurations


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """The names are xarray's, so `xarray.DataArray(table.values, table.coords, table.dims)` works."""

    values: Floats  # the parents' axes, then the node's
    coords: dict[str, list[str]]  # the states along each axis
    ess: Floats  # the parents' axes; inf where the numbers are exact

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(self.coords)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def __getitem__(self, states: str | tuple[str, ...]) -> Any:
        """A state of each of the first axes."""
        named = states if isinstance(states, tuple) else (states,)
        if len(named) > len(self.dims):
            raise BnlangError(f"the table has only the axes {', '.join(self.dims)}")
        return self.values[tuple(self.index(name, state) for name, state in zip(self.dims, named, strict=False))]

    def index(self, name: str, state: object) -> int:
        if str(state) not in self.coords[name]:
            raise BnlangError(f"`{name}` has no state `{state}`")
        return self.coords[name].index(str(state))

    def to_pandas(self) -> Any:
        """A row for each configuration of the parents, and a column for each state."""
        pd = importlib.import_module("pandas")  # it is optional

        *parents, node = self.dims
        index = pd.MultiIndex.from_product([self.coords[name] for name in parents], names=parents) if parents else None
        if index is not None and len(parents) == 1:
            index = index.get_level_values(0)
        columns = pd.Index(self.coords[node], name=node)
        return pd.DataFrame(self.values.reshape(-1, len(columns)), index, columns, copy=True)


def labelled(network: Network, node: Node) -> LabelledTable:
    table = node.distribution
    values, ess = table.dense, table.config_ess(configurations(table.parent_shape)).reshape(table.parent_shape)
    return LabelledTable(values, {name: list(network[name].states) for name in node.family}, ess)
