"""The server as a process. Requests go before audits, with which they share the cores and the interpreter's lock."""

import io
import logging
import os
import signal
import sys
from contextlib import redirect_stdout
from io import FileIO

from pygls.exceptions import JsonRpcException

from bnlang.urgency import hold
from bnlang_server.server import create_server

HOLD_SECONDS = 0.006  # longer than nearly every hover takes
SWITCH_SECONDS = 0.0002  # a request changes threads often, and each time waits this long for an audit to yield


class UrgentInput(io.BufferedReader):
    """Holds the audits from a message's first line on: by the time it is parsed, half of the wait would be over."""

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(size)
        hold(HOLD_SECONDS)
        return line


def serve() -> int:
    """Returns the exit code."""
    # pygls would wait for its blocked read of standard input, and the server has nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(SWITCH_SECONDS)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_trouble)
    server = create_server()
    with open(sys.stdout.fileno(), "wb", closefd=False) as output, redirect_stdout(sys.stderr):
        server.start_io(UrgentInput(_take_input()), output)
    return server.protocol.exit_code


def _take_input() -> FileIO:
    """Move standard input out of the libraries' reach.

    On Windows, loading numpy or scipy inspects it, and that waits for the read that is pending on it to end.
    """
    own = os.dup(sys.stdin.fileno())
    with FileIO(os.devnull) as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return FileIO(own, closefd=False)


def _is_trouble(record: logging.LogRecord) -> bool:
    """Editors log standard error as errors, and an overtaken or cancelled request is none."""
    return record.levelno >= logging.ERROR and not (
        record.exc_info and isinstance(record.exc_info[1], JsonRpcException)
    )
