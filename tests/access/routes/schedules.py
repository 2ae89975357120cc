from django.utils import timezone

from simulations.nightly.models import NightStatus
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.schedules import small_schedule


def schedule():
    return [small_schedule().pk]


def missed():
    now = timezone.now()
    return [small_schedule().nights.create(slot=now, status=NightStatus.MISSED, closed_at=now).pk]


ROUTES = {
    "nightly:list": Route(VIEWER),
    "nightly:preview": Route(VIEWER),
    "nightly:new": Route(MAINTAINER),
    "nightly:edit": Route(MAINTAINER, schedule),
    "nightly:pause": Route(MAINTAINER, schedule),
    "nightly:delete": Route(MAINTAINER, schedule),
    "nightly:run_now": Route(ANALYST, schedule),
    "nightly:retry": Route(ANALYST, missed),
    "api:schedules": Route.api(body={"name": "posted"}, get=VIEWER, post=MAINTAINER),
    "api:schedule": Route.api(schedule, {"cron": "03:00"}, get=VIEWER, patch=MAINTAINER, delete=MAINTAINER),
    "api:pause_schedule": Route.api(schedule, post=MAINTAINER),
    "api:resume_schedule": Route.api(schedule, post=MAINTAINER),
    "api:run_night": Route.api(schedule, post=ANALYST),
    "api:nights": Route.api(get=VIEWER),
    "api:night": Route.api(missed, get=VIEWER),
    "api:retry_night": Route.api(missed, post=ANALYST),
}
