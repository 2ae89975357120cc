import pytest

from oo_admin.errors import InvalidInput
from simulations.runs.requests import MAX_SEED
from simulations.sweeps.requests import confirming_config, freeze, sweepable_policies

pytestmark = pytest.mark.django_db


def refusal(values, **fields):
    with pytest.raises(InvalidInput) as caught:
        freeze("linucb-v1", values, **fields)
    return caught.value.problems


@pytest.mark.parametrize("text", ["0, 0.5, 2", "2 .5 -0", "0.5,0,2", "0;5e-1;2.0,", "0,\n0.50\t+2"])
def test_values_may_be_typed_in_any_order_with_any_usual_separator(text):
    assert str(freeze("linucb-v1", {"alpha": text}).axes[0].values) == "(0.0, 0.5, 2.0)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,5", "“0,5” is ambiguous"),
        ("10, 1,000", "“1,000” is ambiguous"),
        ("0.5,1,000", "is ambiguous"),
        ("1 0.1 1.0", "1 is given twice"),
        ("1 nan", "“nan” is not a number"),
        ("1-5", "“1-5” is not a number"),
        ("1_0", "“1_0” is not a number"),
        ("-1", "α goes from 0 to 1,000,000"),
        ("1e999", "out of range"),
        ("1e-999", "too precise"),
        ("0.1234567", "too precise"),
        (" , ", "no value"),
    ],
)
def test_a_bad_value_is_named(text, message):
    assert message in refusal({"alpha": text})["values.alpha"]


def test_fifty_one_settings_are_refused():
    problems = refusal({"alpha": " ".join(map(str, range(17))), "ridge": "1 2 3"})
    assert problems == {"values": "These values make 51 settings (17 of α × 3 of λ); the limit is 50."}


def test_a_sweep_needs_a_parameter_that_the_policy_has():
    assert "one or two" in refusal({})["values"]
    assert "no parameter 'epsilon'" in refusal({"epsilon": "0.1"})["values.epsilon"]
    assert "random" not in sweepable_policies()


def test_every_setting_counts_towards_the_limit_on_decisions():
    problems = refusal({"alpha": "1 2 3 4 5"}, n_users=1_000_000, n_rounds=100)
    assert "600,000,000 decisions" in problems["n_users"]


@pytest.mark.parametrize("seed", [0, 42, MAX_SEED])
def test_the_confirming_run_changes_only_the_seed_and_the_challengers(seed):
    config = freeze("linucb-v1", {"alpha": "0.1 3"}, "random", seed=seed)
    run = confirming_config(config, 1)
    assert run.policy_names == ["random", "linucb-v1@alpha-3"]
    assert run.policies[1].parameters == {"alpha": 3, "ridge": 1}
    assert run.seed != seed
    assert run.model_copy(update={"seed": seed, "policies": config.run.policies}) == config.run
