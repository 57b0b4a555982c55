"""Other tools' files, one module each. A module is imported only when its format is used."""

from bnlang.formats.dispatch import (
    READABLE,
    WRITABLE,
    Origin,
    convert,
    extension,
    holds_numbers,
    moved,
    read,
    read_with_notes,
    read_with_origins,
    write,
)

__all__ = [
    "READABLE",
    "WRITABLE",
    "Origin",
    "convert",
    "extension",
    "holds_numbers",
    "moved",
    "read",
    "read_with_notes",
    "read_with_origins",
    "write",
]
