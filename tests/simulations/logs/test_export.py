"""Served decisions leave whole, and come back as the log that they were."""

import gzip
import io
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow.parquet as pq
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.backends.utils import CursorWrapper
from vowpalwabbit import Workspace

from oo_admin.errors import InvalidInput
from policies.selectors import version_named
from policies.serving.models import Decision
from simulations.logs import from_serving
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.from_serving import serving_log
from simulations.logs.importer.exported import read_export
from simulations.logs.importer.stored import to_pieces
from simulations.logs.models import StoredLog
from tests.harness.api import Caller, refusal
from tests.harness.off_policy import policy_target
from tests.harness.pages import words
from tests.harness.stored_logs import worked

pytestmark = pytest.mark.django_db

FORMATS = ["parquet", "jsonl", "dsjson"]
START = datetime(2026, 1, 5, tzinfo=UTC)
CHANNELS = ["mail", "push", "none"]


def decision(number, generator, policy):
    """A push pays for a commuter, and a mail for anyone else. Ids and places say nothing."""
    commuting, channels, pick = (
        bool(generator.integers(2)),
        generator.permutation(CHANNELS),
        generator.integers(3),
    )
    candidates = [
        {"id": f"t{number}-{at}", "priority": int(generator.integers(1, 5)), "is_overdue": False}
        | {"task_age_days": generator.random(), "features": {"channel": str(channel), "id": "007"}}
        for at, channel in enumerate(channels)
    ]
    return Decision(
        policy=policy,
        user_id=["null", " =1+1", 'é "\u2028}', "1e+15", *"abcdef"][number % 10],
        created_at=START + timedelta(minutes=number, microseconds=number),
        hour=number % 24,
        weekday=number % 7 if number % 5 else None,
        context={"commuting": commuting, "_label": "x", "steps": number / 7 if number % 9 else "many"},
        candidates=candidates,
        tip_id=candidates[pick]["id"],
        propensity=1 / 3,
        reward=float(channels[pick] == ("push" if commuting else "mail")),
    )


def traffic(n):
    generator, policies = np.random.default_rng(0), [version_named("egreedy-v1"), version_named("random")]
    made = [decision(number, generator, policies[number % 7 == 0]) for number in range(n)]
    made[3].reward, made[4].propensity, made[5].scored, made[6].fallback_for = None, None, False, policies[1]
    return Decision.objects.bulk_create(made)


@pytest.fixture
def api():
    return Caller("analyst")


def exported(api, query):
    response = api("GET", f"/served-decisions/export?{query}")
    assert (response.status_code, response.streaming) == (200, True)
    return response.getvalue()


def records(api, query=""):
    return [json.loads(line) for line in exported(api, f"format=jsonl&{query}").splitlines()]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_is_imported_with_no_mapping_as_the_very_log_that_serving_gives(api, format, monkeypatch):
    monkeypatch.setattr(from_serving, "_BATCH", 40)
    monkeypatch.setattr("simulations.logs.export.parquet._GROUP_BYTES", 1)
    traffic(150)
    sent = api.send_file("/logs", SimpleUploadedFile("a", gzip.compress(exported(api, f"format={format}"))))
    back, direct = worked(StoredLog.objects.get(pk=sent.json()["id"])).load(), serving_log()

    assert list(to_pieces(back)) == list(to_pieces(direct))
    assert (len(back), set(back.context)) == (147, {"commuting", "steps", "_label"})
    assert back.candidates.features["channel"].labels == ("mail", "none", "push")
    for cause in ("had a reward but no decision", "had no reward", "had no known propensity"):
        assert f"Left out: 1 record that {cause}." in " ".join(back.notes)
    for target in (Target(), policy_target("priority-first")):
        assert evaluate(back, target) == evaluate(direct, target)


def test_a_part_of_the_log_still_says_what_its_policy_had_learned_before(api):
    traffic(1450)
    back = read_export(io.BytesIO(exported(api, "day=2026-01-06&policy=egreedy-v1")))
    direct = serving_log(version_named("egreedy-v1"), START + timedelta(days=1))
    assert list(to_pieces(back)) == list(to_pieces(direct))
    before = Decision.objects.filter(policy__name="egreedy-v1", user_id="null", created_at__day=5).count()
    assert back.earlier_rewards[0] == before > 100


def test_every_format_holds_every_decision_and_makes_nothing_up(api):
    made = traffic(10)
    lines, rows = records(api), pq.read_table(io.BytesIO(exported(api, "format=parquet"))).to_pylist()
    events = [json.loads(line) for line in exported(api, "format=dsjson").splitlines()]

    for name in ("reward", "propensity", "user_id", "weekday", "scored"):
        assert (
            [each[name] for each in lines]
            == [each[name] for each in rows]
            == [getattr(each, name) for each in made]
        )
    assert list(rows[0]) == list(lines[0])
    assert (lines[1]["candidates"], lines[1]["context"]) == (made[1].candidates, made[1].context)
    assert [event["_oo_decision"] for event in events] == lines
    skipped = [at for at, event in enumerate(events) if event.get("_skipLearn")]
    assert skipped == [at for at, event in enumerate(events) if "_label_cost" not in event] == [3, 4, 5]


def test_vowpal_wabbit_learns_from_the_dsjson_which_channel_suits_whom(api, tmp_path):
    traffic(600)
    data, model = tmp_path / "log.dsjson", tmp_path / "model"
    data.write_bytes(exported(api, "format=dsjson"))
    trained = Workspace(
        arg_list=["--cb_adf", "--dsjson", "-q", "CA", "--quiet", "-d", str(data), "-f", str(model)]
    )
    assert trained.get_weighted_examples() == 597
    trained.finish()

    policy = Workspace(arg_list=["--json", "--quiet", "-t", "-i", str(model)])
    for commuting, best in (True, "push"), (False, "mail"):
        actions = [{"Action": {"channel": channel, "id": "007"}} for channel in CHANNELS]
        asked = {"Context": {"commuting": commuting, "*_label": "x"}, "_multi": actions}
        costs = policy.predict(policy.parse(json.dumps(asked)))
        assert CHANNELS[np.argmin(costs)] == best
        assert sorted(costs)[1] - min(costs) > 0.2


def test_it_is_filtered_like_the_decision_log_and_the_page_gives_the_same_file(api, staff_client):
    made = traffic(30)
    Decision.objects.filter(pk=made[9].pk).update(simulated=True)
    for query, wanted in {
        "reward=waiting": [3],
        "fallbacks=true": [6],
        "simulated=true": [9],
        "policy=random&q=t2": [21, 28],
        "day=2026-01-06": [],
    }.items():
        assert [each["decision_id"] for each in records(api, query)] == [made[at].pk for at in wanted]
        assert staff_client.get(f"/logs/export/?format=jsonl&{query}").getvalue() == exported(
            api, f"format=jsonl&{query}"
        )
    page = staff_client.get("/serving/log/?policy=random&page=1").content.decode()
    assert all(f"/logs/export/?policy=random&amp;format={format}" in page for format in FORMATS)
    assert staff_client.get("/logs/export/?day=soon").url == "/serving/log/?day=soon"
    assert pq.read_table(io.BytesIO(exported(api, "day=2020-01-01"))).num_rows == 0
    for field, value in {"format": "csv", "policy": "nobody", "limit": "5"}.items():
        assert list(refusal(api("GET", f"/served-decisions/export?{field}={value}"), 422)["fields"]) == [
            field
        ]


def test_it_reads_a_batch_at_a_time_and_holds_no_cursor_while_the_client_waits(api, monkeypatch):
    monkeypatch.setattr(from_serving, "_BATCH", 10)
    made, opened = traffic(30), set()
    create = connection.create_cursor

    def watched(name=None):
        opened.add(cursor := create(name))
        return cursor

    def close(wrapper):
        opened.discard(wrapper.cursor)
        wrapper.cursor.close()

    chunks = iter(api("GET", "/served-decisions/export?format=jsonl").streaming_content)
    with monkeypatch.context() as patch:
        patch.setattr(connection, "create_cursor", watched)
        patch.setattr(CursorWrapper, "close", close, raising=False)
        assert (next(chunks).count(b"\n"), opened) == (10, set())
    Decision.objects.filter(pk=made[15].pk).delete()
    traffic(10)
    assert b"".join(chunks).count(b"\n") == 19


def test_the_upload_page_asks_for_no_columns_and_a_refusal_offers_none(api, staff_client):
    traffic(10)
    cut_off = SimpleUploadedFile("cut.jsonl", exported(api, "format=jsonl")[:-20])
    response = staff_client.post("/logs/new/", {"file": cut_off})
    log = worked(StoredLog.objects.get())
    page = words(staff_client.get(response.url))
    assert "Line 10: It is not one whole JSON object" in page
    assert "orrect the columns" not in page
    assert staff_client.get(f"/logs/{log.pk}/columns/").url == response.url


@pytest.mark.parametrize(
    ("format", "old", "new", "problem"),
    [
        ("jsonl", b'"propensity":0.', b'"propensity":7.', "Line 1, field propensity: Must be the chance"),
        ("jsonl", b'"propensity"', b'"chance"', "Line 1, field propensity: Field required"),
        ("jsonl", b'"oo_export":1', b'"oo_export":2', "Line 1, field oo_export"),
        ("jsonl", b'"tip_id":"t', b'"tip_id":"x', "Line 1: The chosen tip must be among"),
        (
            "dsjson",
            b'"_label_probability":0.',
            b'"_label_probability":0.1',
            "Its _label_probability disagrees",
        ),
    ],
)
def test_an_export_that_was_changed_for_the_worse_is_refused_with_its_line(api, format, old, new, problem):
    traffic(10)
    with pytest.raises(InvalidInput, match=problem):
        read_export(io.BytesIO(exported(api, f"format={format}").replace(old, new)))


def test_joined_exports_must_not_overlap_and_simulated_traffic_stays_out_of_a_log(api):
    made = traffic(10)
    Decision.objects.filter(pk=made[9].pk).update(simulated=True)
    real, simulated = exported(api, "format=jsonl"), exported(api, "format=dsjson&simulated=true")
    assert read_export(io.BytesIO(real + simulated)).notes == serving_log().notes
    with pytest.raises(InvalidInput, match=f"Decision {made[0].pk} is there more than once"):
        read_export(io.BytesIO(real + real))
