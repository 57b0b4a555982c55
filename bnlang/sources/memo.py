"""Results that are kept from one audit to the next, keyed by the arguments of the functions that gave them."""

from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakSet

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROUNDS_KEPT = 20  # long enough to outlast a half-typed line


class Memo:
    """Forgets what the latest rounds have not used, so that memory stays flat while a net is edited."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, list[Any]] = {}  # the result, and the round that last used it
        self.round = 0
        self.followers: WeakSet[Memo] = WeakSet()  # whose rounds pass with these

    def next_round(self) -> None:
        for follower in list(self.followers):
            follower.next_round()
        self.round += 1
        if self.round % _ROUNDS_KEPT == 0:
            oldest = self.round - _ROUNDS_KEPT
            self.entries = {key: entry for key, entry in list(self.entries.items()) if entry[1] >= oldest}


def remembered(function: _Function) -> _Function:
    """Keep the results in the `memo` of the first argument. All other arguments are the key, but for `progress=`."""

    @wraps(function)
    def lookup(source: Any, *args: Hashable, **keywords: Any) -> Any:
        assert keywords.keys() <= {"progress"}, "a keyword is no part of the key"
        memo, key = source.memo, (function, args)
        if (entry := memo.entries.get(key)) is None:
            entry = memo.entries[key] = [function(source, *args, **keywords), 0]
        entry[1] = memo.round
        return entry[0]

    return cast(_Function, lookup)


def remembered_each(function: _Function) -> _Function:
    """The same for a function from a list of keys to a list of results. It is called with the keys that are new."""

    @wraps(function)
    def lookup(source: Any, keys: Sequence[Hashable]) -> list[Any]:
        memo = source.memo
        if new := [key for key in keys if (function, key) not in memo.entries]:
            for key, result in zip(new, function(source, new), strict=True):
                memo.entries[function, key] = [result, 0]
        entries = [memo.entries[function, key] for key in keys]
        for entry in entries:
            entry[1] = memo.round
        return [result for result, _ in entries]

    return cast(_Function, lookup)
