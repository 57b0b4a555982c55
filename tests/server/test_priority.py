"""Audits make room for requests. The clock is a fake one; the benchmark has the real latencies."""

import io
from types import SimpleNamespace

import pytest
from bnlang_server.main import HOLD_SECONDS, UrgentInput

from bnlang import urgency
from bnlang.data import threads


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, slept=[])
    monkeypatch.setattr(urgency, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=clock.slept.append))
    monkeypatch.setattr(urgency, "_held_until", 0.0)
    return clock


def test_work_waits_only_just_after_a_message(clock):
    urgency.give_way()
    assert UrgentInput(io.BytesIO(b"Content-Length: 2\r\n\r\n{}")).readline() == b"Content-Length: 2\r\n"
    urgency.give_way()
    clock.now += 2 * HOLD_SECONDS
    urgency.give_way()
    assert clock.slept == [pytest.approx(HOLD_SECONDS)]


@pytest.mark.parametrize(("cores", "silence", "ahead"), [(2, 0.1, 0), (2, 1.0, 3), (4, 0.1, 5)])
def test_one_of_two_cores_is_left_free_while_requests_come(clock, monkeypatch, cores, silence, ahead):
    monkeypatch.setattr(threads, "WORKERS", cores)
    urgency.hold(HOLD_SECONDS)
    clock.now += silence
    items = iter(range(20))
    results = threads.in_threads(str, items)
    assert (next(results), next(items) - 1) == ("0", ahead)
    results.close()
