from dataclasses import replace

import numpy as np
import pytest
from django.utils import timezone
from scipy import stats

from oo_admin.alerts.models import Alert
from policies.algorithms.catalog import REMOTE
from policies.algorithms.fixed_rules import PriorityFirst, Random
from policies.algorithms.installed import PluginError
from policies.models import ActivePolicy, PolicyVersion
from policies.remote.service import read_service
from simulations.nightly.assessment import close_night
from simulations.nightly.models import Night
from simulations.nightly.plan import left_out, plan_night
from simulations.runs.result_file import result_document
from simulations.runs.selectors import result_of, user_totals
from simulations.runs.terminal import deliver
from tests.harness.findings import closed_night, ended_night, findings_of, slot_of
from tests.harness.policy_service import PolicyService
from tests.harness.schedules import small_schedule

pytestmark = pytest.mark.django_db


def kinds():
    return list(Alert.objects.order_by("pk").values_list("kind", flat=True))


def register(name, **settings):
    PolicyVersion.objects.create(name=name, family=name, definition={"name": name, **settings})


def activate(name):
    ActivePolicy.objects.update(version=PolicyVersion.objects.get(name=name))


def test_each_slot_has_its_own_seed_and_the_canary_keeps_one():
    schedule = small_schedule(challengers=[])
    (first, canary), (second, again) = (plan_night(schedule, slot_of(day)) for day in (0, 1))
    assert first.seed != second.seed
    assert first == plan_night(schedule, slot_of(0))[0]
    assert canary == again
    assert first.policy_names == [*canary.policy_names, "egreedy-v1@control"]
    assert "oracle" not in first.policy_names


def test_policies_beyond_the_limit_are_named():
    for number in range(7):
        register(f"extra-{number}", algorithm="random")
    schedule = small_schedule(challengers=[])
    run, _ = plan_night(schedule, slot_of(0))
    assert len(run.policies) == 12
    last = "extra-5, extra-6, linucb-intercept, linucb-forgetful"
    assert left_out(schedule, run) == [f"Left out, since a run takes 12 policies: {last}."]


def test_the_control_is_paired_with_its_original_whatever_the_baseline(staff_client, capsys):
    activate("linucb-v1")
    run = closed_night(small_schedule(n_users=20, challengers=["random"]), 0).run
    result = result_of(run)
    assert run.config.policy_names == ["linucb-v1", "random", "egreedy-v1", "egreedy-v1@control"]
    assert (result.verdict.level, result.verdict.subject) == (0.95, "random")
    assert result.winner in ("linucb-v1", "random")

    bands = np.concatenate([totals.bands for _, totals in user_totals(run)], axis=-1)
    rewards = run.config.scenario.rewards.values @ bands / run.n_rounds
    document = result_document(run, result)
    control = document["controls"]["egreedy-v1@control"]
    assert control["interval"] == pytest.approx(stats.ttest_rel(rewards[3], rewards[2]).confidence_interval())
    assert list(document["verdict"]["comparisons"]) == ["random"]
    assert "against egreedy-v1, with a 95% interval" in staff_client.get(run.get_absolute_url()).text
    deliver(run, None, with_events=False)
    assert "control (against egreedy-v1" in capsys.readouterr().out


def test_a_quiet_night_only_pings_and_closes_once():
    night = ended_night(small_schedule(ping_url="http://127.0.0.1:1/ping"), 0)
    stale = Night.objects.get(pk=night.pk)
    close_night(night)
    close_night(stale)
    assert kinds() == ["ping"]
    assert Night.objects.get(pk=night.pk).closed_at == night.closed_at
    assert night.status == "ok"


def test_bad_nights_alert_and_so_does_the_next_good_one(staff_client):
    schedule = small_schedule()
    closed_night(schedule, 1, status="missed", cause="The scheduler was not running.")
    closed_night(schedule, 2, status="failed", cause="No <b>scenario</b>.")
    page = staff_client.get(schedule.get_absolute_url()).text
    assert "No &lt;b&gt;scenario" in page
    assert "safe to run again" in page
    closed_night(schedule, 0)
    assert kinds() == ["missed", "failed"]
    closed_night(schedule, 3)
    closed_night(schedule, 4)
    assert kinds() == ["missed", "failed", "recovery"]


def test_a_fall_alerts_once_with_its_cause_despite_deleted_runs_and_a_back_dated_night(monkeypatch):
    schedule = small_schedule(challengers=["priority-first"], n_users=2000, n_rounds=20)
    closed_night(schedule, 0).run.job.delete()
    choose = PriorityFirst.choose

    def at_random(self, state, situation, *rest):
        best = choose(self, state, situation, *rest)
        return replace(best, position=Random().choose(state, situation, *rest).position)

    with monkeypatch.context() as patch:
        patch.setattr(PriorityFirst, "choose", at_random)
        assert closed_night(schedule, 1).status == "changed"
        closed_night(schedule, 3)
    assert findings_of(closed_night(schedule, 2)).late
    assert kinds() == ["regression"]
    assert "The code behind priority-first changed" in Alert.objects.get().body
    closed_night(schedule, 4)
    assert kinds() == ["regression", "recovery"]


def test_a_streak_is_recommended_once_and_only_against_the_active_policy(staff_client):
    activate("random")
    schedule = small_schedule(challengers=["linucb-v1"], n_users=200, n_rounds=40, nights_to_recommend=2)
    closed_night(schedule, 0)
    assert kinds() == []
    closed_night(schedule, 1)
    link = f"{closed_night(schedule, 2).run_id}/?policy=linucb-v1"
    assert kinds() == ["recommendation"]
    assert link in staff_client.get(schedule.get_absolute_url()).text
    assert "fares worst" in staff_client.get(schedule.get_absolute_url()).text
    activate("egreedy-v1")
    assert link not in staff_client.get(schedule.get_absolute_url()).text


@pytest.mark.parametrize("month", ["2026-11", "0001-01", "9999-12", "\x00", "soon"])
def test_the_calendar_takes_any_month(staff_client, month):
    night = closed_night(small_schedule(), 0, status="missed", cause="Down.")
    page = staff_client.get(night.schedule.get_absolute_url(), {"month": month})
    assert page.status_code == 200
    if month == "2026-11":
        assert "2026-11-15 02:00 UTC: Missed" in page.text


def test_a_failed_run_says_whether_a_policy_broke(monkeypatch):
    def refuse(*arguments):
        raise PluginError("The algorithm 'random' failed in choose().")

    monkeypatch.setattr(Random, "choose", refuse)
    night = closed_night(small_schedule(challengers=["random"]), 0)
    assert (night.status, findings_of(night).fault) == ("failed", "policy")
    assert "A policy broke" in Alert.objects.get().body


def test_a_night_run_far_ahead_does_not_silence_the_nights_before_it(staff_client):
    schedule = small_schedule(ping_url="http://127.0.0.1:1/ping")
    today = (timezone.now() - slot_of(0)).days
    closed_night(schedule, today + 400)
    closed_night(schedule, today - 1, status="missed", cause="Down.")
    tonight = closed_night(schedule, today)
    assert not findings_of(tonight).late
    assert kinds() == ["ping", "missed", "recovery", "ping"]
    page = staff_client.get(schedule.get_absolute_url()).context
    assert page["last"].night == page["streaks"].night == tonight


def test_a_night_run_ahead_does_not_revive_a_streak_that_has_ended_since(staff_client):
    activate("random")
    sizes = {"n_users": 200, "n_rounds": 40, "nights_to_recommend": 2}
    schedule = small_schedule(challengers=["linucb-v1"], **sizes)
    today = (timezone.now() - slot_of(0)).days
    closed_night(schedule, today - 3)
    assert findings_of(closed_night(schedule, today - 1)).recommended == ("linucb-v1",)
    # That night's slot is still to come when the next one closes.
    Night.objects.filter(slot=slot_of(today - 1)).update(slot=slot_of(today + 400))
    ending = closed_night(small_schedule(challengers=["egreedy-v1"], **sizes), today - 2)
    Night.objects.filter(slot=slot_of(today + 400)).update(slot=slot_of(today - 1))
    assert staff_client.get(schedule.get_absolute_url()).context["streaks"].night == ending
    after = closed_night(small_schedule(challengers=["linucb-v1"], **sizes), today)
    assert findings_of(after).reading("linucb-v1").streak == 1


def test_another_history_or_another_baseline_behind_it_is_a_change_of_set_up():
    def changes(day, **fields):
        night = closed_night(small_schedule(challengers=["linucb-v1"], **fields), day)
        found = findings_of(night)
        return [change.kind for change in found.changes], found.reading("linucb-v1").nights_compared

    assert changes(0, history_rounds=8) == ([], 0)
    assert changes(1, history_rounds=8) == ([], 1)
    activate("random")
    assert changes(2, history_rounds=8) == (["baseline"], 0)
    assert changes(3, history_rounds=0) == (["history"], 0)


def test_a_service_that_picks_another_history_is_not_taken_for_a_change_of_local_code():
    with PolicyService() as service:
        register("theirs", algorithm=REMOTE, remote=read_service(service.url).store().model_dump(mode="json"))
        activate("theirs")
        schedule = small_schedule(challengers=["linucb-v1"], history_rounds=6)
        before = findings_of(closed_night(schedule, 0))
        service.picks_worst = True
        after = findings_of(closed_night(schedule, 1))

    assert before.reading("linucb-v1").canary != after.reading("linucb-v1").canary
    assert "code" not in [change.kind for change in after.changes]
