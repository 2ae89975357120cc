import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from oo_admin.figures import number, signed
from oo_admin.jobs.services import cancel_job
from oo_admin.pages.charts import colour
from simulations.runs import provisional
from simulations.runs.models import EventBatch, Run, StoredResult
from simulations.runs.requests import MAX_USERS
from simulations.runs.selectors import result_of, tally_of
from simulations.stats.summary import summarise
from tests.harness.access import staff_member
from tests.harness.pages import charts, words
from tests.harness.runs import do_steps, finished_run, unfinished_run

CURVES = {"Reward per round", "Cumulative reward", "Regret"}
DIFFERENCES = "Each challenger’s difference from the baseline"
AUDIT = "Each user’s reward against their share of done tips"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def show(staff_client):
    return lambda run: staff_client.get(run.get_absolute_url())


def test_the_result_leads_with_the_verdict_and_gives_each_interval(show):
    run = finished_run(policies=["random", "linucb-v2", "oracle"], n_users=60)
    verdict, text = result_of(run).verdict, words(show(run))
    assert text.index(verdict.sentence) < text.index(verdict.advice) < text.index("97.5% intervals")
    for comparison in verdict.comparisons:
        assert " to ".join(map(signed, comparison.interval)) in text
    assert "oracle Reference" in text
    for label in (*run.config.persona_names, "Done within 15 s"):
        assert label in text


def test_many_challengers_get_a_table_with_their_harms_and_a_row_each_by_persona(show):
    policies = ["egreedy-v1", "random", "priority-first", "linucb-v1", "linucb-v2", "thompson-v1", "oracle"]
    run = finished_run(policies=policies, n_users=200)
    verdict, text = result_of(run).verdict, words(show(run))
    top, rest = text.split("Difference from egreedy-v1", 1)
    assert "Of the 4 other challengers" in verdict.sentence
    assert "Of the 4" not in top
    assert run.audience in top
    others = [each for each in verdict.comparisons[:-1] if each.challenger != verdict.subject]
    assert any(each.harmed_personas for each in others)
    for each in others:
        row = top.split(f" {each.challenger} ")[-1].split(signed(each.difference))[0]
        assert [name for name in run.config.persona_names if name in row] == each.harmed_personas
    random = result_of(run).policies[1]
    by_persona = rest.split("By persona")[1].replace("Harmed", "").replace(" ", "")
    assert "".join(["random", *(number(each.mean_reward) for each in random.personas)]) in by_persona


@pytest.mark.parametrize(("role", "is_told"), [("analyst", True), ("maintainer", False)])
def test_whoever_cannot_promote_a_better_policy_is_told_who_can(db, client, role, is_told):
    client.force_login(staff_member(role))
    text = words(client.get(finished_run(policies=["random", "linucb-v1"], n_users=100).get_absolute_url()))
    assert ("promoting it, needs the maintainer role" in text) == is_told


def test_a_policy_has_one_colour_on_every_chart(show):
    figures = charts(show(finished_run(policies=["random", "linucb-v2", "oracle"])))
    assert set(figures) == {*CURVES, DIFFERENCES, AUDIT}
    assert [point["marker"]["color"] for point in figures[DIFFERENCES]["data"]] == [colour(1), colour(2)]
    assert [cloud["marker"]["color"] for cloud in figures[AUDIT]["data"]] == [colour(0), colour(1), colour(2)]
    for name in CURVES:
        colours = {line["name"]: line["line"]["color"] for line in figures[name]["data"] if "name" in line}
        assert colours == {"random": colour(0), "linucb-v2": colour(1), "oracle (reference)": colour(2)}


def test_the_result_page_reads_the_same_few_rows_however_large_the_run(show):
    counts = []
    for run in (finished_run(), finished_run(n_users=1000, n_rounds=3, policies=["random", "oracle"])):
        with CaptureQueriesContext(connection) as queries:
            show(run)
        counts.append(len(queries))
        assert not [query for query in queries if "runs_shard" in query["sql"] or "tally" in query["sql"]]
    # The session, its user, the run, its result, the registry, the active policy and the scenario's fit.
    assert counts == [7, 7]


def test_the_reward_audit_is_shown_and_a_result_stored_without_one_still_opens(show):
    run = finished_run(n_users=400, n_rounds=5)
    audit = result_of(run).reward_audit.policies[0]
    text = words(show(run))
    assert (
        f"linucb-v1 400 {audit.reached_goal} {audit.done_correlation:.2f} {audit.goal_correlation:.2f}"
        in text
    )
    assert "a sample, the first 180 users" in text

    StoredResult.objects.update(summary=result_of(run).model_dump(mode="json", exclude={"reward_audit"}))
    assert set(charts(show(run))) == {*CURVES, DIFFERENCES}


def test_an_inconclusive_run_offers_the_run_that_would_settle_it(staff_client, show):
    run = finished_run(policies=["egreedy-v1", "egreedy-v1@copy"], min_effect=0.01)
    needed = result_of(run).verdict.comparisons[0].users_needed
    assert f"Run with {needed:,} users" in words(page := show(run))
    assert f'name="n_users" value="{needed}"' in page.text

    staff_client.post(f"/runs/{run.pk}/again/", {"n_users": needed, "new_seed": "true"})
    larger = Run.objects.exclude(pk=run.pk).get().config
    assert (larger.n_users, larger.seed != run.config.seed) == (needed, True)


def test_a_need_above_the_limit_is_said_and_the_largest_run_offered(show):
    run = finished_run(policies=["egreedy-v1", "egreedy-v1@copy"])
    stored = StoredResult.objects.get()
    stored.summary["verdict"]["comparisons"][0]["users_needed"] = 3 * MAX_USERS
    stored.save()
    assert "Run with 1,000,000 users That is the largest run allowed" in words(show(run))


@pytest.mark.parametrize(
    ("fields", "phrases"),
    [
        ({"n_users": 1, "n_rounds": 1}, ["One user gives no interval", "Run with 5,000 users"]),
        ({"policies": ["random"]}, ["No verdict", "nothing to decide"]),
        (
            {"scenario": "indifferent"},
            ["interval has no width", "all 5 may agree by luck", "Run with 5,000 users", "undefined"],
        ),
    ],
)
def test_a_degenerate_run_has_a_sensible_page(show, fields, phrases):
    page = show(finished_run(**fields))
    assert [phrase for phrase in phrases if phrase not in words(page)] == []
    assert "None" not in words(page)
    assert set(charts(page)) >= CURVES


def test_an_invalid_run_shows_its_failures_and_no_difference(show):
    run = finished_run()
    tally = tally_of(run)
    for sums in (tally.bands, tally.own_users, tally.paired_users):
        sums[1] = 0
    StoredResult.objects.update(summary=summarise(run.config, tally).model_dump(mode="json"))
    page = show(run)
    for phrase in ("Invalid", "5 users left out", "Failed"):
        assert phrase in words(page)
    assert DIFFERENCES not in charts(page)
    assert "Run with" not in words(page)


def test_markup_in_a_name_stays_text(staff_client):
    runs = [finished_run(name=MARKUP), unfinished_run(name=MARKUP)]
    for url in ("/", "/runs/", f"/runs/new/?name={MARKUP}", *(run.get_absolute_url() for run in runs)):
        text = staff_client.get(url).text
        assert MARKUP not in text
        assert "&lt;img src=x" in text


def test_a_live_run_shows_provisional_curves_and_no_verdict(show):
    page = show(unfinished_run(n_users=750, n_rounds=3, shards_done=1))
    assert set(charts(page)) == CURVES
    assert "stand on 250 of 750 users" in words(page)
    assert 'id="verdict"' not in page.text


def test_provisional_curves_are_worked_out_once_and_sent_only_when_they_change(staff_client, monkeypatch):
    calls, real = [], provisional.provisional_result
    monkeypatch.setattr(provisional, "provisional_result", lambda run: calls.append(run) or real(run))
    run = unfinished_run(n_users=750, n_rounds=3, shards_done=1)

    def poll(shown):
        return staff_client.get(f"/runs/{run.pk}/provisional/", {"shown": shown})

    assert [poll(shown).status_code for shown in (0, 0, 1)] == [200, 200, 204]
    assert len(calls) == 1
    do_steps(run, 1)
    assert "500 of 750" in words(poll(1))


def test_a_cancelled_run_says_what_retry_keeps(show):
    run = unfinished_run(n_users=750, n_rounds=3, shards_done=2)
    cancel_job(run.job, None)
    assert "2 of 3 shards" in words(page := show(run))
    assert "hx-get" not in page.text


@pytest.mark.parametrize(("query", "n_events"), [("", 0), ("?events=1", 200)])
def test_the_download_streams_the_result_file(staff_client, query, n_events):
    run = finished_run()
    response = staff_client.get(f"/runs/{run.pk}/result.json{query}")
    document = json.loads(b"".join(response.streaming_content))
    assert response["Content-Disposition"].startswith("attachment")
    assert (document["run_id"], len(document.get("events", []))) == (str(run.pk), n_events)


def test_a_download_that_cannot_be_whole_is_refused_before_it_starts(staff_client):
    pruned, waiting = finished_run(), unfinished_run()
    EventBatch.objects.all().delete()
    for run, reason in ((pruned, "no longer stored"), (waiting, "has not finished")):
        assert reason in words(staff_client.get(f"/runs/{run.pk}/result.json?events=1", follow=True))
