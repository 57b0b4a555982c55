"""Long work makes room for a request on another thread. The interpreter's lock is the process's, and so is this."""

import time

_LULL_SECONDS = 0.25  # requests come in bursts, at the pace of typing

_held_until = -float("inf")


def hold(seconds: float) -> None:
    global _held_until
    _held_until = time.monotonic() + seconds


def give_way() -> None:
    """Wait while work is held. Long work calls this about every millisecond."""
    if (seconds := _held_until - time.monotonic()) > 0:
        time.sleep(seconds)


def expects_requests() -> bool:
    return time.monotonic() < _held_until + _LULL_SECONDS
