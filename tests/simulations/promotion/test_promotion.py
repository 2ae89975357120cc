import html

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse
from markdown_it import MarkdownIt

from oo_admin import audit
from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import BUILT_IN, REMOTE, PolicySpec, RemoteSettings
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.services import start_check
from policies.selectors import active_version
from policies.services import register, set_archived
from simulations.promotion.markdown import as_text
from simulations.promotion.models import Promotion
from simulations.promotion.proposals import propose
from simulations.promotion.services import promote, roll_back
from simulations.runs.deletion import delete_run
from tests.harness.pages import csv_rows, words
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run, unfinished_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def run():
    policies = ["egreedy-v1", "linucb-v1", "linucb-v1@twin", "random", "oracle"]
    return finished_run(policies=policies, n_users=400, n_rounds=100)


def post(client, run, policy, **fields):
    url = f"{reverse('promotion:promote', args=[run.pk])}?policy={policy}"
    return client.post(url, {"replacing": "egreedy-v1", "once": "a", **fields}, follow=True)


def test_a_better_verdict_promotes_without_a_reason_and_a_double_click_does_so_once(staff_client, run):
    assert reverse("promotion:promote", args=[run.pk]) in staff_client.get(run.get_absolute_url()).text
    first, second = post(staff_client, run, "linucb-v1"), post(staff_client, run, "linucb-v1")

    assert (
        first.redirect_chain == second.redirect_chain == [(Promotion.objects.get().get_absolute_url(), 302)]
    )
    assert active_version().name == "linucb-v1"
    assert LogEntry.objects.get(action_flag=audit.Action.PROMOTED).user.username == "admin"
    assert "Roll back to egreedy-v1" in words(staff_client.get("/"))


@pytest.mark.parametrize("reason", ["", " \n ", "a\x00b", "x" * 4001])
def test_any_other_verdict_needs_a_written_reason(staff_client, run, reason):
    page = post(staff_client, run, "random", reason=reason)

    assert "“worse”, not “better”" in words(page)
    assert "reason" in page.context["form"].errors
    assert (active_version().name, Promotion.objects.count()) == ("egreedy-v1", 0)


def test_a_win_over_another_baseline_needs_a_reason():
    run = finished_run(policies=["random", "linucb-v1"], n_users=200, n_rounds=50)
    assert propose(run, "linucb-v1").evidence.shortfalls == (
        "The run’s baseline is random, not the active policy, egreedy-v1.",
    )


@pytest.mark.parametrize(
    "change", [{"parameters": {"ridge": 2.0}}, {"remote": RemoteSettings(url="http://127.0.0.1:1")}]
)
def test_a_win_over_a_namesake_of_the_active_policy_needs_a_reason(run, change):
    baseline, *others = run.config.policies
    run.config = run.config.model_copy(update={"policies": (baseline.model_copy(update=change), *others)})

    assert propose(run, "linucb-v1@twin").evidence.shortfalls == (
        "The baseline, egreedy-v1, did not run with the active policy’s settings.",
    )


def test_no_reason_promotes_the_oracle_or_what_the_run_did_not_try(staff_client, run):
    refusals = {"oracle": "never be promoted", "egreedy-v1": "already", "%00": "Choose one", "": "Choose one"}
    for policy, refusal in refusals.items():
        assert refusal in words(post(staff_client, run, policy, reason="Please."))
    assert "no result" in words(post(staff_client, unfinished_run(), "linucb-v1", reason="Please."))
    assert not Promotion.objects.exists()


def test_a_stale_page_is_refused_and_keeps_the_reason(staff_client, admin_user, run):
    promote(run, "linucb-v1@twin", admin_user, replacing="egreedy-v1")
    page = words(post(staff_client, run, "random", reason="My long argument."))

    assert "it is now linucb-v1" in page
    assert "My long argument." in page
    assert active_version().name == "linucb-v1"


def test_rollbacks_go_back_one_promotion_at_a_time(staff_client, admin_user, run):
    first = promote(run, "linucb-v1", admin_user, replacing="egreedy-v1")
    second = promote(run, "random", admin_user, replacing="linucb-v1", reason="To collect data.")

    def click(record):
        page = staff_client.post(reverse("promotion:roll_back", args=[record.pk]), follow=True)
        assert page.status_code == 200
        return active_version().name

    assert [click(each) for each in (first, second, second)] == ["random", "linucb-v1", "linucb-v1"]
    assert click(Promotion.objects.get(undoes=second)) == "linucb-v1"
    assert click(first) == "egreedy-v1"
    rows = csv_rows(staff_client.get(reverse("promotion:history"), {"format": "csv"}))
    assert [row["Basis"] for row in rows] == ["rollback", "rollback", "reason", "verdict"]


def test_a_rollback_to_an_archived_policy_changes_nothing(admin_user):
    mine = register(BUILT_IN["random"].model_copy(update={"name": "mine"}), None)
    run = finished_run(policies=["random", "mine"])
    promote(run, "mine", admin_user, replacing="egreedy-v1", reason="One.")
    latest = promote(run, "random", admin_user, replacing="mine", reason="Two.")
    set_archived(mine, True, None)

    with pytest.raises(InvalidInput, match="Unarchive"):
        roll_back(latest, admin_user)
    assert (active_version().name, Promotion.objects.count()) == ("random", 2)


def test_the_record_keeps_the_warning_that_a_service_mixes_its_users(staff_client, admin_user):
    with PolicyService(shared_state=True) as service:
        remote = RemoteSettings(url=service.url, suffix="/two")
        version = register(PolicySpec(name="theirs", algorithm=REMOTE, remote=remote), None)
        run = finished_run(policies=["egreedy-v1", "theirs"], n_users=4, n_rounds=2)
    check = start_check(version, admin_user)
    ConformanceCheck.objects.filter(pk=check.pk).update(keeps_users_apart=False)
    record = promote(run, "theirs", admin_user, replacing="egreedy-v1", reason="To try it.")
    ConformanceCheck.objects.update(keeps_users_apart=True)

    markdown = staff_client.get(reverse("promotion:download", args=[record.pk])).text
    assert "/score/two" in markdown
    for text in (markdown, words(staff_client.get(record.get_absolute_url()))):
        assert "The intervals assume too much" in text


def test_the_record_outlasts_the_run(staff_client, admin_user, run):
    record = promote(run, "random", admin_user, replacing="egreedy-v1", reason="# One\n<b>two</b>")
    url = reverse("promotion:download", args=[record.pk])
    before, harmed = staff_client.get(url).text, record.evidence.run.comparison.harmed_personas
    delete_run(run, admin_user)

    assert staff_client.get(url).text == before
    rendered = MarkdownIt().enable("table").render(before)
    assert "<p># One</p>\n<p>&lt;b&gt;two&lt;/b&gt;</p>" in rendered
    assert f"<td>{harmed[0]}</td>\n<td>harmed</td>" in rendered
    page = words(staff_client.get(record.get_absolute_url()))
    assert "since deleted" in page
    assert f"It harms {', '.join(harmed)}." in page


@pytest.mark.parametrize(
    "text",
    [
        "![a](http://b/c)",
        "<i>&amp;",
        "1. a",
        "- a",
        "---",
        "*a* _b_ `c` ~~d~~",
        "a\\|b",
        "[a]: b",
        "> a",
        "a\\",
    ],
)
def test_users_text_renders_as_itself(text):
    render = MarkdownIt().enable(["table", "strikethrough"]).render
    escaped = html.escape(text, quote=False)
    assert render(as_text(text)) == f"<p>{escaped}</p>\n"
    assert f"<th>{escaped}</th>" in render(f"| {as_text(text)} |\n| - |")
