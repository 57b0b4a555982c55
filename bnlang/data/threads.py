"""Work spread over the cores. numpy and Arrow release the interpreter's lock while they compute."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

import numpy as np

from bnlang.urgency import expects_requests

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = min(os.cpu_count() or 1, 4)

# Once glibc has freed a block this large, it reuses smaller ones instead of taking fresh pages for each temporary.
np.empty(2**25 - 2**16, np.uint8)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, and never more than a few items ahead of the caller."""
    from concurrent.futures import Future, ThreadPoolExecutor  # a small check needs no threads

    pool = ThreadPoolExecutor(WORKERS)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            # Of two cores, one is left to the requests and the editor that sends them.
            while len(pending) > (0 if WORKERS <= 2 and expects_requests() else WORKERS + 1):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
