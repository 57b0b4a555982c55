"""Each request's translation between the protocol and `bnlang.ide`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bnlang_server.view import View


def never(view: View, params: Any) -> bool:
    return False


def always(view: View, params: Any) -> bool:
    return True


class Feature(NamedTuple):
    method: str
    answer: Callable[[View, Any], Any]  # runs off the event loop
    options: Any = None
    needs_audit: Callable[[View, Any], bool] = never
