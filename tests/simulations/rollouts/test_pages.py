import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.jobs.execution import execute_here
from oo_admin.llm.usage import usage_of
from simulations.rollouts.models import Evaluation
from tests.harness.evaluations import PLANNER, finished_evaluation
from tests.harness.pages import charts, words

pytestmark = pytest.mark.django_db

NEW = "/evaluations/new/"
MARKUP = "<img src=x>"
FIELDS = {
    "player": "command",
    "n_seeds": 2,
    "first_seed": 5,
    "scenario": "default",
    "n_rounds": 3,
    "tasks_per_round": 4,
    "goal_threshold": 0.5,
    "once": "a",
}


@pytest.fixture(autouse=True)
def _only_a_command(settings):
    settings.ANTHROPIC_API_KEY = settings.OO_LLM_URL = ""
    settings.OO_LLM_COMMAND = f"TOKEN=hush {PLANNER}"


def test_with_nothing_configured_the_page_says_what_to_set(staff_client, settings):
    settings.OO_LLM_COMMAND = ""
    assert "OO_LLM_COMMAND" in words(staff_client.post(NEW, FIELDS))
    assert not Evaluation.objects.exists()


def test_the_configured_command_is_started_once_audited_and_never_shown(staff_client):
    form = staff_client.get(NEW, {"n_seeds": 12})
    assert "It makes 12 calls" in words(form)
    for _ in range(2):
        staff_client.post(NEW, FIELDS)
    evaluation = Evaluation.objects.get()
    assert evaluation.seeds == [5, 6]
    url = evaluation.get_absolute_url()
    queued = staff_client.get(url)
    execute_here(evaluation.job)
    pages = [staff_client.get(each) for each in (url, f"{url}seeds/5/", "/evaluations/?format=csv")]
    assert not [page for page in (form, queued, *pages) if b"hush" in page.getvalue()]
    assert len(charts(pages[0])) == 2
    assert LogEntry.objects.get().change_message == f"{evaluation.model_label}: 2 × 3 (seeds × rounds)."


@pytest.mark.parametrize(
    "change",
    [
        {"player": "echo [0]"},
        {"n_rounds": 10**30},
        {"first_seed": 2**53 - 1},
        {"label": "\x1b"},
        {"n_seeds": "\0"},
    ],
)
def test_bad_input_starts_nothing(staff_client, change):
    assert "No evaluation was started" in words(staff_client.post(NEW, FIELDS | change))
    assert not Evaluation.objects.exists()


def test_failed_and_incomplete_episodes_never_look_like_good_ones(staff_client):
    skipping = f"echo '{MARKUP} [0, \"x\", 99]'"
    command = f"case $OO_SEED in 0) {PLANNER};; 1) exit 3;; 2) {skipping};; *) echo No.;; esac"
    evaluation = finished_evaluation(command, range(4), MARKUP)
    url = evaluation.get_absolute_url()
    page = staff_client.get(url)
    assert "completed 1 of 4 episodes (2 failed and 1 skipped rounds), so it ranks below" in words(page)
    assert list(charts(page)) == ["Each episode’s reward against its final score"]
    assert evaluation.mean_reward is None
    listing = staff_client.get("/evaluations/")
    assert "25.0% complete" in words(listing)

    skipped = staff_client.get(f"{url}seeds/2/")
    for text in (
        "Skipped rounds",
        '"x" is not a position',
        "clamped from 99",
        "[0, null, 99]",
        f"{MARKUP} [0,",
    ):
        assert text in words(skipped)
    assert not [each for each in (page, listing, skipped) if MARKUP in each.text]
    assert ">No." in staff_client.get(f"{url}seeds/3/").text
    assert staff_client.get(f"{url}seeds/{10**30}/").status_code == 404


def test_a_plan_that_picks_what_the_built_in_policies_pick_ties_with_them(staff_client, settings):
    settings.OO_LLM_CONCURRENCY = 8
    # With one candidate a round, every policy picks the same tips.
    staff_client.post(NEW, FIELDS | {"n_seeds": 10, "tasks_per_round": 1, "label": "Copy"})
    evaluation = Evaluation.objects.get()
    execute_here(evaluation.job)
    text = words(staff_client.get(evaluation.get_absolute_url()))
    assert "Over 10 seeds, Copy earns the same on every seed as linucb-v1" in text
    assert text.count("0.000 to 0.000 Equivalent") == 6


def test_a_model_that_did_not_answer_is_not_ranked_and_only_those_seeds_are_retried(
    staff_client, settings, tmp_path
):
    settings.OO_LLM_CONCURRENCY = 1
    evaluation = finished_evaluation(f"test -e {tmp_path}/$OO_SEED && {PLANNER}", range(3), "It")
    url = evaluation.get_absolute_url()
    for mended, said, n_missing in (("0", "never answered", 3), ("12", "gave no answer for 2 of 3 seeds", 2)):
        text = words(staff_client.get(url))
        assert f"It {said}, so it cannot be compared" in text
        assert f"Retry {n_missing} unanswered seeds" in text
        for seed in mended:
            (tmp_path / seed).touch()
        for _ in range(2):
            staff_client.post(f"{url}retry/")
        evaluation.job.refresh_from_db()
        execute_here(evaluation.job)

    assert "It completed every episode" in words(staff_client.get(url))
    assert usage_of(evaluation.pk).calls == 3 + 3 + 2
