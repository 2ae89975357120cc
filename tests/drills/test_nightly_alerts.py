"""Nights against a real policy service, reported to a real mail server, webhook and monitor."""

from datetime import date, timedelta
from itertools import count

import pytest
from django.core.management import CommandError, call_command

from oo_admin.alerts.delivery import deliver_due
from oo_admin.alerts.models import Delivery
from oo_admin.alerts.services import add_recipient
from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.service import read_service
from policies.services import register
from simulations.nightly.models import Night, Schedule
from tests.harness.policy_service import PolicyService
from tests.harness.receivers import MailServer, Webhook
from tests.harness.scenarios import scenario_with, stored_scenario

pytestmark = [pytest.mark.drill, pytest.mark.django_db(transaction=True)]


class Team:
    """One schedule with a remote challenger, and those who hear of it."""

    def __init__(self, service, mail, webhook, monitor):
        self.service, self.mail, self.webhook, self.monitor = service, mail, webhook, monitor
        self._days = (date(2024, 3, 1) + timedelta(days) for days in count())
        register(PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(service.url).store()), None)
        add_recipient("on-call@example.com", None)
        add_recipient(webhook.url, None)
        keen = {"weight": 1, "preferences": {"done": {"bias": -3, "priority": 6}}}
        scenario = stored_scenario(personas=[scenario_with().model_dump()["personas"][0] | keen])
        Schedule.objects.all().delete()
        Schedule.objects.create(
            # Nights' seeds depend on it.
            pk=1,
            name="nightly",
            scenario=scenario.name,
            n_users=30,
            n_rounds=12,
            challengers=["theirs"],
            nights_to_recommend=100,
            ping_url=monitor.url,
        )

    def run_night(self, *, again=False):
        if not again:
            self._day = next(self._days)
        call_command("nightly", "run", f"--date={self._day}")

    def heard(self):
        """The emails' subjects, the webhook's first lines, and the number of pings, since last asked."""
        heard = (
            [message["Subject"].removeprefix("[oO Admin] ") for message in self.mail.messages],
            [body["text"].splitlines()[0] for body in self.webhook.accepted],
            len(self.monitor.accepted),
        )
        for received in (self.mail.messages, self.webhook.accepted, self.monitor.accepted):
            received.clear()
        return heard


@pytest.fixture
def team(settings):
    with PolicyService() as service, MailServer() as mail, Webhook() as webhook, Webhook() as monitor:
        settings.OO_EMAIL_URL, settings.OO_EMAIL_FROM = mail.url, "oo@example.com"
        settings.OO_PUBLIC_URL = "http://localhost:8000"
        yield Team(service, mail, webhook, monitor)


def test_a_regression_in_a_remote_policy_alerts_once_names_the_service_and_alerts_on_recovery(team):
    for _ in range(7):
        team.run_night()
    assert team.heard() == ([], [], 7)

    team.service.picks_worst = True
    team.run_night()
    link = f"http://localhost:8000{Night.objects.latest('slot').get_absolute_url()}"
    for text in (team.mail.messages[0].get_content(), team.webhook.accepted[0]["text"]):
        assert "The remote service behind theirs now behaves differently" in text
        assert link in text
    assert team.heard() == (["nightly: theirs has regressed"], ["nightly: theirs has regressed"], 1)

    team.run_night(again=True)
    assert team.heard() == ([], [], 0)
    team.run_night()
    assert team.heard() == ([], [], 1)

    team.service.picks_worst = False
    team.run_night()
    assert team.heard() == (["nightly: theirs has recovered"], ["nightly: theirs has recovered"], 1)
    team.run_night()
    assert team.heard() == ([], [], 1)
    assert Night.objects.latest("slot").status == "ok"


def test_a_failed_night_alerts_without_a_ping_and_a_mail_outage_fails_no_night(team):
    failed, mended = "nightly: the night of 2024-03-01 02:00 UTC failed", "nightly: nights are running again"
    team.mail.stop()
    team.service.token = "changed"
    with pytest.raises(CommandError, match="The night failed"):
        team.run_night()
    assert "A policy broke, not the machinery." in team.webhook.accepted[0]["text"]
    assert team.heard() == ([], [failed], 0)

    team.service.token = ""
    team.run_night()
    assert team.heard() == ([], [mended], 1)

    team.mail.start()
    Delivery.objects.update(next_try_at=Night.objects.earliest("slot").closed_at)
    deliver_due()
    assert team.heard() == ([failed, mended], [], 0)
