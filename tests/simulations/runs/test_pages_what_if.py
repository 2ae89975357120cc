import html
import re

import pytest
from django.urls import reverse

from simulations.runs.selectors import result_of
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run


@pytest.fixture
def ask(staff_client):
    return lambda run, query="": staff_client.get(f"{reverse('runs:what_if', args=[run.pk])}?{query}")


def test_the_page_starts_from_the_stored_verdict_and_links_to_the_smallest_flip(ask):
    run = finished_run(policies=["random", "linucb-v1"], n_users=100)
    stored, response = result_of(run).verdict, ask(run)
    assert stored.sentence in words(response)
    assert "still learned from the original rewards" in words(response)
    query = html.unescape(re.search(r'href="\?(.*?)"', response.text)[1])
    assert (
        ask(run, query).context["verdict"].outcome
        == response.context["flips"][0][0].outcome
        != stored.outcome
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("reward_0=nan", "Enter a number"),
        ("reward_0=%00", "Enter a number"),
        ("reward_1=1e300", "less than or equal to 1000"),
        ("share_0=-1", "greater than or equal to 0"),
        ("&".join(f"share_{each}=0" for each in range(5)), "needs a share above zero"),
        ("share_0=50", "it has fewer than two users of"),
    ],
)
def test_a_question_with_no_answer_gets_the_reason(ask, query, expected):
    assert expected in words(ask(finished_run(n_users=3, n_rounds=2), query))


@pytest.mark.parametrize("fields", [{"n_users": 1}, {"policies": ["random"]}])
def test_the_smallest_runs_can_be_rescored(ask, fields):
    assert "under the assumptions below" in words(ask(finished_run(**fields), "reward_0=5e-324"))


def test_an_unfinished_run_leads_back_to_its_page(ask):
    run = unfinished_run()
    assert ask(run).url == run.get_absolute_url()
