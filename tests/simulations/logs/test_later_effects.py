"""Logs, and the features that follow from a user's earlier tips."""

import io
import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from oo_admin.errors import InvalidInput
from policies.selectors import version_named
from policies.serving.models import Decision, History
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.fitting.fit import fit_scenario
from simulations.logs.from_serving import serving_log
from simulations.logs.importer.exported import read_export
from simulations.logs.models import StoredLog
from tests.harness.api import Caller, refusal
from tests.harness.logs import engine_log
from tests.harness.off_policy import item_log
from tests.harness.stored_logs import imported_tips, worked
from tests.harness.trainings import finished_training

pytestmark = pytest.mark.django_db

ASSUMPTION = "a pick has no later effect on the user"


def served(n_users, tips):
    """Each user dismisses a task that they have seen before, under a policy that reads no memory."""
    start, policy, decisions = timezone.now() - timedelta(days=1), version_named("random"), []
    for number, tip_id in enumerate(tips):
        at = start + timedelta(minutes=number)
        tasks = [
            {"id": each, "priority": 2, "is_overdue": False, "task_age_days": 1} for each in sorted({*tips})
        ]
        shown = {"tip_id": tip_id, "candidates": tasks, "hour": 9, "weekday": 0, "propensity": 1 / len(tasks)}
        shown |= {"reward": -1 if tip_id in tips[:number] else 1, "rewarded_at": at + timedelta(seconds=1)}
        decisions += [
            Decision(policy=policy, user_id=f"u{n}", created_at=at, **shown) for n in range(n_users)
        ]
    Decision.objects.bulk_create(decisions)


def exported(format_, query=""):
    return b"".join(
        Caller("analyst")("GET", f"/served-decisions/export?format={format_}{query}").streaming_content
    )


@pytest.mark.parametrize("format_", ["parquet", "jsonl", "dsjson"])
def test_an_export_has_both_as_they_stood_and_comes_back_with_them(format_):
    served(1, "aaaba")
    for log in (serving_log(), read_export(io.BytesIO(exported(format_)))):
        assert log.memory["times_shown"].tolist() == [0, 1, 2, 0, 3]
        assert log.memory["fatigue"].tolist() == [0, 0, 0.1, 0.19, 0.171]


def test_a_part_of_the_log_remembers_the_rest_and_what_was_pruned_is_unknown():
    served(2, "a" * 52)
    History.objects.create(user_id="u1", length=3)
    log = serving_log(since=Decision.objects.order_by("pk")[2 * 49].created_at)
    np.testing.assert_array_equal(log.memory["times_shown"], [5, np.nan, 5, 5, 5, 5])


def test_an_export_from_before_they_were_there_is_still_read():
    served(1, "ab")
    records = [json.loads(line) for line in exported("jsonl").splitlines()]
    earlier = [{key: each[key] for key in each.keys() - {"fatigue", "times_shown"}} for each in records]
    assert read_export(io.BytesIO("\n".join(map(json.dumps, earlier)).encode())).memory is None


def test_training_reads_them_from_served_decisions_and_from_their_export_on_request(staff_client):
    served(60, "abacdbeaf")
    staff_client.post("/logs/new/", {"file": SimpleUploadedFile("served.jsonl", exported("jsonl"))})
    log = worked(StoredLog.objects.get())
    assert log.contents.memory == ("fatigue", "times_shown")
    terms = ("bias", "times_shown", "fatigue*times_shown")
    specs = [
        finished_training(**each, terms=terms).version.spec for each in ({"served": True}, {"log": log.pk})
    ]
    assert (specs[0].remembered, specs[0].features) == (["fatigue", "times_shown"], {})
    np.testing.assert_allclose(specs[0].prior.means, specs[1].prior.means)
    assert np.ravel(specs[0].prior.means)[1] < -1
    assert finished_training(served=True).version.spec.remembered == []


def test_an_estimate_states_its_assumption():
    assert ASSUMPTION in evaluate(item_log(200), Target()).notes[-1]


def test_a_target_that_reads_memory_is_refused_with_the_cause():
    cause = "reads times_shown, which its own earlier picks would have changed"
    served(3, "aba")
    with pytest.raises(InvalidInput, match=cause):
        evaluate(serving_log(), Target(kind="policy", policy=version_named("linucb-no-repeats").spec))
    log = imported_tips(n_users=3, n_rounds=2)
    answer = Caller("analyst")("POST", f"/logs/{log.pk}/evaluations", {"policy": "linucb-no-repeats"})
    assert cause in str(refusal(answer, 422))


def test_a_fit_takes_columns_of_those_names_as_any_others_and_states_its_assumption():
    log, generator = engine_log("random", n_users=100, n_rounds=6), np.random.default_rng(0)
    fatigue = np.where(log.reward < 0, 1.0, 0.5) * generator.random(len(log))
    log = replace(
        log,
        context={"fatigue": fatigue},
        context_headers={"fatigue": "fatigue"},
        action_features={"times_shown": generator.integers(6, size=len(log)).astype(float)},
        candidates=None,
    )
    fit = fit_scenario(log, "fitted")
    assert (list(fit.scenario.features), fit.scenario.remembers) == (["fatigue", "times_shown"], False)
    notes = " ".join(fit.check.notes)
    assert (ASSUMPTION in notes, notes.count("does not follow from a user's earlier tips")) == (True, 2)
