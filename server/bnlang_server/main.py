"""The server as a process."""

import logging
import os
import signal
import sys
from contextlib import redirect_stdout
from io import FileIO

from pygls.exceptions import JsonRpcException

from bnlang_server.priority import SWITCH_SECONDS, UrgentInput
from bnlang_server.server import create_server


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
