import pytest
from scipy import stats

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.services import retry_job
from oo_admin.llm.usage import usage_of
from policies.algorithms.catalog import BUILT_IN
from simulations.rollouts.conclusion import conclude
from simulations.rollouts.episode import play_policy
from simulations.rollouts.models import Evaluation
from simulations.rollouts.services import episodes_of
from tests.harness.evaluations import finished_evaluation, unfinished_evaluation

pytestmark = pytest.mark.django_db


def test_differences_are_paired_t_intervals_over_seeds(settings):
    settings.OO_LLM_CONCURRENCY = 2
    seeds = range(20, 10, -1)
    evaluation = finished_evaluation("echo [$((OO_SEED % 8)), 0, 0]", seeds, "mine")
    episodes, standings = episodes_of(evaluation), evaluation.standings
    assert [(each.seed, each.plan[0]) for each in episodes] == [(seed, seed % 8) for seed in seeds]

    oracle = next(rival for rival in standings.rivals if rival.name == "oracle")
    theirs = [play_policy(evaluation.settings, seed, BUILT_IN["oracle"]).total_reward / 3 for seed in seeds]
    paired = stats.ttest_rel([each.total_reward / 3 for each in episodes], theirs)
    assert oracle.difference.interval == pytest.approx(tuple(paired.confidence_interval(standings.level)))
    assert [rival.name for rival in standings.rivals if rival.outcome is None] == ["oracle"]
    assert conclude("mine", standings).sentence.startswith("Over 10 seeds, mine ")


def test_a_retry_pays_for_nothing_twice_and_a_new_evaluation_asks_afresh(settings):
    first = unfinished_evaluation(seeds=[0, 1])
    settings.OO_LLM_MAX_CALLS = 1
    execute_here(first.job)
    assert "reached its cap" in first.job.error

    settings.OO_LLM_MAX_CALLS = 2
    retry_job(first.job, None)
    execute_here(first.job)
    assert len(episodes_of(first)) == 2
    assert (usage_of(first.pk).calls, usage_of(first.pk).cache_hits) == (2, 1)

    second = finished_evaluation(seeds=[0, 1])
    assert (usage_of(second.pk).calls, usage_of(second.pk).cache_hits) == (2, 0)


def test_few_seeds_get_no_verdict():
    standings = finished_evaluation(seeds=[0, 1]).standings
    assert {rival.outcome for rival in standings.rivals} == {None}
    assert "2 seeds are too few" in conclude("it", standings).sentence


@pytest.mark.parametrize(
    ("seeds", "label"),
    [([], ""), ([1, 1], ""), ([-1], ""), (range(1001), ""), ([0], "a\0"), ([0], "a" * 201)],
)
def test_bad_seeds_and_labels_are_refused_before_anything_is_stored(seeds, label):
    with pytest.raises(InvalidInput):
        finished_evaluation(seeds=seeds, label=label)
    assert not Evaluation.objects.exists()
