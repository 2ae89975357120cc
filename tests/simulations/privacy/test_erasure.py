import re
from itertools import count
from urllib.parse import quote

import numpy as np
import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import call_command

from oo_admin import audit
from policies.serving import history
from policies.serving.models import Decision, Delivery, History, UserState
from policies.serving.rewards import reward
from policies.serving.services import reset_user, score
from policies.serving.user_stats import stats
from policies.serving.wire import RewardRequest, ScoreRequest
from simulations.logs import work
from simulations.logs.from_serving import serving_log
from simulations.logs.models import StoredLog
from simulations.logs.records import FromServing
from simulations.logs.services import take_serving_log
from simulations.privacy import erasure
from simulations.privacy.erasure import erase_user
from simulations.trials import ledger
from simulations.trials.models import Participant
from simulations.trials.monitor import watch_trials
from simulations.trials.selectors import result_of, tally_of
from simulations.trials.services import raise_share, stop_trial
from tests.harness import trials
from tests.harness.access import staff_member
from tests.harness.api import Caller, refusal
from tests.harness.crowd import at_once
from tests.harness.erasure import tables_with
from tests.harness.serving import candidate, reward_body, score_body
from tests.harness.stored_logs import worked
from tests.policies.serving.support import activate
from tests.release import snapshot
from tests.release.test_stored_data import RELEASES

MARK = "xq7z"
# Longer than an audit entry's name.
USER = f"/{MARK}/é ?%\n<b>".ljust(254, "x") + "/"


def play(user, base="active", answer=True):
    tips = [candidate(f"a{user[:9]}", priority=4), candidate("b"), candidate("never")]
    tip = score(base, ScoreRequest(**score_body(user_id=user, candidates=tips))).tip_id
    if answer:
        reward(base, RewardRequest(**reward_body(user_id=user, tip_id=tip)))


def taken():
    return worked(take_serving_log(FromServing(), None))


def test_nothing_in_the_database_names_an_erased_user_and_others_keep_everything(db, monkeypatch):
    monkeypatch.setattr(erasure, "AT_ONCE", 2)
    api = Caller("maintainer")
    trials.started()
    for user in (USER, "ada", USER, "zoe"):
        play(user), play(user, "thompson-v1")
    for state in UserState.objects.filter(policy__name="thompson-v1"):
        reset_user(state, api.user)
    play(USER, answer=False)
    Decision.objects.filter(user_id=USER, reward=1).update(delivery=Delivery.WAITING)
    watch_trials()
    log, ada = taken(), stats("active", "ada")
    assert tables_with(MARK) == {
        *("serving_decision", "serving_history", "serving_userstate", "django_admin_log"),
        *("trials_participant", "trials_waitingtip", "logs_logpiece"),
    }

    for _ in range(2):
        assert api("DELETE", f"/served-users/{quote(USER)}").status_code == 204
    assert tables_with(MARK) == set()
    assert LogEntry.objects.filter(action_flag=audit.Action.ERASED, user=api.user).count() == 2
    assert LogEntry.objects.filter(object_repr="ada under thompson-v1").exists()
    assert stats("active", "ada") == ada
    log.refresh_from_db()
    # Thompson sampling's decisions have no propensity, so the log never had them.
    assert (log.n_decisions, log.n_users) == (2, 2)
    rest, afresh = log.load(), serving_log()
    for part in ("user", "action", "logger"):
        np.testing.assert_equal(vars(getattr(rest, part)), vars(getattr(afresh, part)))
    np.testing.assert_equal(rest.candidates.action, afresh.candidates.action)
    assert "user_id" in refusal(api("DELETE", f"/served-users/{'x' * 256}"), 422)["fields"]


def test_a_user_who_returns_has_no_history_to_catch_up_with(admin_user):
    play("ada"), play("ada")
    erase_user("ada", admin_user)
    play("ada")
    activate("linucb-v1")
    assert stats("active", "ada").pulls == 1


def test_a_catch_up_that_is_under_way_stores_nothing(admin_user, monkeypatch):
    play(USER)
    activate("linucb-v1")
    monkeypatch.setattr(history, "_learn", lambda *_: erase_user(USER, admin_user))
    play(USER, answer=False)
    assert tables_with(MARK) == {"serving_decision"}
    assert Decision.objects.get().reward is None


def test_a_log_that_is_being_taken_starts_over(admin_user, monkeypatch):
    play(USER), play("ada")
    contents_of = work.contents_of

    def erased_meanwhile(log):
        if USER in log.user.labels:
            erase_user(USER, admin_user)
        return contents_of(log)

    monkeypatch.setattr(work, "contents_of", erased_meanwhile)
    assert taken().n_users == 1
    assert tables_with(MARK) == set()


def test_a_trial_ends_up_as_if_the_users_had_never_come(admin_user):
    erased = [f"{MARK}{n}" for n in range(12)]

    def sums_with(extra):
        trial = trials.started(share=0.2)
        trials.play(trial, 0.1)
        trials.log([trials.tip(trial, user, value) for value in (3, 1, None) for user in extra])
        raise_share(trial, 0.5, admin_user)
        assert not extra or any(each.has_moved(0.5) for each in Participant.objects.filter(user_id__in=extra))
        for user in extra:
            erase_user(user, admin_user)
        stop_trial(trial, admin_user)
        sums, result = tally_of(trial).sums, result_of(trial)
        return sums.moved, sums.waiting, result.users, result.sizes.users, result.difference, *result.interval

    assert sums_with(erased) == pytest.approx(sums_with([]))


def test_a_count_that_has_read_the_user_cannot_bring_them_back(admin_user, monkeypatch):
    trial = trials.started()
    play(USER)
    monkeypatch.setattr(ledger, "lot", lambda *_: erase_user(USER, admin_user) or 0.9)
    with pytest.raises(ledger.Overtaken):
        ledger.take_in(trial)
    assert tables_with(MARK) == set()


@pytest.mark.django_db(transaction=True)
def test_beside_rewards_the_log_the_history_and_the_state_agree():
    by, turns = staff_member("maintainer"), count()

    def send():
        if next(turns) % 8 == 3:
            erase_user("ada", by)
        else:
            score("active", ScoreRequest(**score_body()))
            reward("active", RewardRequest(**reward_body(tip_id="without a decision")))

    at_once(send, 40)
    positions = sorted(Decision.objects.exclude(reward=None).values_list("history_position", flat=True))
    assert positions == list(range(1, len(positions) + 1))
    assert sum(History.objects.values_list("length", flat=True)) == len(positions)
    assert sum(UserState.objects.values_list("pulls", flat=True)) == len(positions)


def test_the_console_asks_first_and_an_emptied_log_still_opens(staff_client):
    play(USER)
    log = taken()
    typed = staff_client.post("/serving/users/erase/", {"user_id": "nobody"})
    assert "No policy, decision or trial has this id" in typed.text
    page = staff_client.get(f"/serving/users/{UserState.objects.get().pk}/erase/").text
    assert "&lt;b&gt;" in page
    assert staff_client.post("/serving/users/erase/confirmed/", {"user": USER}).status_code == 400
    assert Decision.objects.exists()

    signed = re.search(r'name="user" value="(.+?)"', page)[1]
    assert (
        "has been erased"
        in staff_client.post("/serving/users/erase/confirmed/", {"user": signed}, follow=True).text
    )
    assert tables_with(MARK) == set()
    assert "Every user in this log has been erased" in staff_client.get(log.get_absolute_url()).text
    assert "An erased user" in staff_client.get("/audit/").text


@pytest.mark.drill
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_what_a_release_stored_is_erased_too(release, django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), snapshot.restored(snapshot.read(release / snapshot.DATABASE)):
        call_command("migrate", verbosity=0)
        log, by = StoredLog.objects.get(source="serving"), staff_member("maintainer", "eraser")
        logged, learned = (
            set(log.load().user.labels),
            set(UserState.objects.values_list("user_id", flat=True)),
        )
        assert {"ada", "reset"} <= logged
        assert {"ada", "zoë"} <= learned
        assert tables_with("reset under") == {"django_admin_log"}
        erase_user("reset", by), erase_user("zoë", by)
        assert set(log.load().user.labels) == logged - {"reset", "zoë"}
        assert tables_with("reset under") == set()
        assert set(UserState.objects.values_list("user_id", flat=True)) == learned - {"reset", "zoë"}
