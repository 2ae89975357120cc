from types import SimpleNamespace

import pytest

from oo_admin.celery import app
from oo_admin.processes import scheduler


@pytest.fixture
def beat(monkeypatch, settings):
    """Runs the scheduler on a clock of its own, and returns when each thing happened."""
    clock = SimpleNamespace(now=0.0)
    happened = []

    def chore(name):
        def do():
            happened.append((clock.now, name))
            if name == "failing":
                raise RuntimeError("the database went away")

        return do

    def run(seconds, **intervals):
        for name in intervals:
            monkeypatch.setattr(scheduler, name, chore(name), raising=False)
        settings.OO_CHORES = {f"{scheduler.__name__}.{name}": every for name, every in intervals.items()}
        chores = scheduler.ChoreScheduler(app)
        while clock.now <= seconds:
            clock.now += chores.tick()
        return happened

    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(scheduler, "close_old_connections", chore("close"))
    return run


def times(happened, name):
    return [time for time, what in happened if what == name]


def test_a_chore_is_done_at_start_and_then_at_its_interval(beat):
    happened = beat(10, often=4, seldom=10)
    assert times(happened, "often") == [0, 4, 8]
    assert times(happened, "seldom") == [0, 10]


def test_a_failing_chore_is_logged_and_stops_neither_itself_nor_others(beat, caplog):
    happened = beat(5, failing=5, sound=5)
    assert times(happened, "failing") == times(happened, "sound") == [0, 5]
    assert "RuntimeError: the database went away" in caplog.text


def test_stale_connections_are_closed_before_each_chore(beat):
    assert [what for _, what in beat(0, failing=1, sound=1)] == ["close", "failing", "close", "sound"]
