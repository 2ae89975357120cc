from datetime import date, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from simulations.nightly.slots import latest_slots, slot_on, slots_after
from tests.harness.schedules import utc

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2026-03-28 12:00", ["2026-03-29 01:00", "2026-03-30 00:30"]),
        ("2026-10-24 12:00", ["2026-10-25 00:30", "2026-10-26 01:30"]),
        ("2026-10-25 01:10", ["2026-10-26 01:30", "2026-10-27 01:30"]),
    ],
    ids=["skipped", "repeated", "from-the-second-pass"],
)
def test_a_time_that_the_clocks_skip_or_repeat_fires_once(after, expected):
    assert list(islice(slots_after("30 2 * * *", BERLIN, utc(after)), 2)) == list(map(utc, expected))


@pytest.mark.parametrize("cron", ["30 2 * * *", "0,30 2,3 * * *", "*/20 * * * *"])
@pytest.mark.parametrize("change", ["2026-03-29", "2026-10-25"])
def test_the_latest_slots_are_those_that_a_scheduler_would_have_met(cron, change):
    first = utc(change) - timedelta(days=70)
    every = list(islice(slots_after(cron, BERLIN, first), 5300))
    for minutes in range(0, 180, 10):
        last = utc(change) + timedelta(minutes=minutes)
        assert latest_slots(cron, BERLIN, first, last, 3) == [slot for slot in every if slot <= last][-3:]


@pytest.mark.parametrize(
    ("cron", "now", "expected"),
    [
        ("30 0 * * *", "2026-02-09", utc("2026-01-30 23:30")),
        ("0 6,12,18 * * *", "2026-01-31 13:00", utc("2026-01-31 11:00")),
        ("0 6,12,18 * * *", "2026-01-31 01:00", utc("2026-01-31 05:00")),
        ("0 2 * * 1", "2026-02-09", None),
    ],
)
def test_a_local_date_means_its_latest_slot_that_has_come_or_else_its_first(cron, now, expected):
    assert slot_on(cron, BERLIN, date(2026, 1, 31), utc(now)) == expected
