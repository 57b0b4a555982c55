"""Requests go before audits, with which they share the cores and the interpreter's lock."""

import io

from bnlang.urgency import hold

HOLD_SECONDS = 0.006  # longer than nearly every hover takes
SWITCH_SECONDS = 0.0002  # a request changes threads often, and each time waits this long for an audit to yield


class UrgentInput(io.BufferedReader):
    """Holds the audits from a message's first line on: by the time it is parsed, half of the wait would be over."""

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(size)
        hold(HOLD_SECONDS)
        return line
