"""What a conversion changes or leaves out, so that nothing is dropped silently."""

from collections.abc import Iterable

from bnlang.wording import listed

BY_PYAGRUM = "pyAgrum wrote this file, so its tables are read with the first parent varying fastest"
LAYOUT = "the drawing's style and the program's settings are not kept"
NOT_UTF8 = "this is not UTF-8 text: save the file as UTF-8"
NO_TABLE = "no table is given, so the states are taken as equally likely"
IMPOSSIBLE = "rows marked impossible are given equal odds"
REVERSED = "the names of the states may run against the cuts, so that numbers are misread"


class ConversionWarning(UserWarning):
    """Something in the net is changed or left out."""


def quoted_names(names: Iterable[str]) -> str:
    return listed(f"`{name}`" for name in names)


class Notes:
    """Notes of one kind are reported as one, with the things that they concern."""

    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def add(self, what: str, subject: str = "") -> None:
        subjects = self._subjects.setdefault(what, {})
        if subject:
            subjects[subject] = None

    def lines(self) -> list[str]:
        return [f"{what}: {quoted_names(subjects)}" if subjects else what for what, subjects in self._subjects.items()]
