from tests.harness.access import VIEWER, Route
from tests.harness.findings import closed_night
from tests.harness.schedules import small_schedule


def a_night():
    return closed_night(small_schedule(name="With a history"), 0)


ROUTES = {
    "nightly:detail": Route(VIEWER, lambda: [a_night().schedule_id]),
    "nightly:night": Route(VIEWER, lambda: [a_night().pk]),
}
