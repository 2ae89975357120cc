import pytest

from policies.serving.models import Decision, UserState
from policies.serving.rewards import reward
from policies.serving.services import score
from policies.serving.wire import RewardRequest, ScoreRequest
from tests.harness.crowd import THREADS, at_once
from tests.harness.serving import reward_body, score_body

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("decisions", [0, 30])
def test_200_concurrent_rewards_for_a_new_user_count_200(decisions):
    for _ in range(decisions):
        score("linucb-v1", ScoreRequest(**score_body()))
    at_once(lambda: reward("linucb-v1", RewardRequest(**reward_body())), 200)
    assert UserState.objects.values_list("pulls", "cumulative_reward").get() == (200, 200)
    assert Decision.objects.count() == Decision.objects.filter(reward=1).count() == 200


@pytest.mark.parametrize(("decisions", "named"), [(0, False), (3, False), (1, True)])
def test_a_key_that_is_repeated_concurrently_counts_once(decisions, named):
    made = [score("active", ScoreRequest(**score_body())) for _ in range(decisions)]
    request = RewardRequest(**reward_body(decision_id=made[0].decision_id if named else None))
    answers = at_once(lambda: reward("active", request, key="k"), THREADS)
    assert sum(not answer.repeated for answer in answers) == 1
    assert UserState.objects.get().pulls == Decision.objects.filter(reward=1).count() == 1
