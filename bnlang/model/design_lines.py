"""The lines of a `data` block that say how its cases were sampled."""

from collections.abc import Iterator

from bnlang.model.declarations import DataSource
from bnlang.model.names import quote, spell


def spell_design(source: DataSource) -> Iterator[str]:
    for keyword, column in source.design_columns.items():
        since = f" from {quote(source.since)}" if keyword == "time" and source.since is not None else ""
        yield f"{keyword} {quote(column)}{since}"
    if source.has_repeats:
        yield "cluster *"
    if source.selected_by is not None:
        yield f"selected by {spell(source.selected_by)}"
    if source.is_random:
        yield "random-sample"
