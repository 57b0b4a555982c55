"""The server as a process."""

import logging
import signal
import sys
from contextlib import redirect_stdout
from io import FileIO

from pygls.exceptions import JsonRpcException

from bnlang_server.priority import SWITCH_SECONDS, UrgentInput
from bnlang_server.server import create_server


def serve() -> None:
    # pygls would wait for its blocked read of standard input, and the server has nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(SWITCH_SECONDS)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_trouble)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output, redirect_stdout(sys.stderr):
        create_server().start_io(UrgentInput(FileIO(sys.stdin.fileno(), closefd=False)), output)


def _is_trouble(record: logging.LogRecord) -> bool:
    """Editors log standard error as errors, and an overtaken or cancelled request is none."""
    return record.levelno >= logging.ERROR and not (
        record.exc_info and isinstance(record.exc_info[1], JsonRpcException)
    )
