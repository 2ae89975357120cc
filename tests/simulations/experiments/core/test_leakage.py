import numpy as np
import pytest

from simulations.experiments.core.checks import contradictions
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.leakage import find_leaks
from simulations.experiments.core.pool import PooledRounds

N = 2000


def round_of(new, outcome, chance=0.5, **covariates):
    return RoundData(
        experiment_id="e",
        metric="m",
        visitor_ids=range(N),
        covariates=covariates,
        cell=["explore"] * N,
        treatment=np.where(new, "new", "old"),
        outcome=outcome,
        propensities={"old": np.full(N, 1 - chance), "new": np.full(N, chance)},
    )


def poisoned(seed):
    """The treatment brings more visits. Every column but `age` came of the treatment or the outcome."""
    rng = np.random.default_rng(seed)
    new = rng.random(N) < 0.5
    visit = rng.random(N) < np.where(new, 0.6, 0.4)
    spend = (visit & (rng.random(N) < 0.6)) * rng.lognormal(3, 0.7, N)
    bought = spend > 0
    columns = {
        "copy": spend,
        "indicator": bought,
        "words": np.where(bought, "buyer", "browser"),
        "falling": -np.log1p(spend),
        "near_copy": spend + rng.normal(0, 2, N),
        "near_indicator": bought ^ (rng.random(N) < 0.03),
        "large_order": spend > 50,
        "visit": visit,
        "pages": visit * rng.integers(1, 60, N),
        "coupon": bought & (rng.random(N) < 0.7),
        "paid_with": np.where(bought, rng.choice(["card", "cash"], N), None),
        "delivery_days": np.where(bought, rng.normal(5, 1, N), np.nan),
        "page": np.where(new ^ (rng.random(N) < 0.02), "new_page", "old_page"),
        "banner_clicks": new * rng.poisson(0.2, N),
        "account_number": new * 10**6 + np.arange(N),
    }
    return round_of(new, spend, age=rng.normal(40, 10, N), **columns)


def honest(seed, lift):
    """The chance of the treatment follows `device`, as under an adaptive plan."""
    rng = np.random.default_rng(seed)
    phone, habit = rng.random(N) < 0.5, rng.normal(3, 1, N)
    chance = np.where(phone, 0.93, 0.05)
    new = rng.random(N) < chance
    last_month, spend = np.exp(habit + rng.normal(0, 0.3, (2, N)))
    columns = {"device": np.where(phone, "phone", "desktop"), "last_month": last_month, "heavy": habit > 3}
    return round_of(
        new, spend * (1 + lift * new), chance, town=rng.integers(0, 300, N).astype(str), **columns
    )


def test_columns_that_came_of_the_outcome_or_the_treatment_are_named_and_left_out():
    data = poisoned(0)
    pool = PooledRounds.of([data], ("old", "new"))

    assert pool.used_covariates == ("age",)
    about_treatment = {leak.covariate for leak in pool.leaks if "away the treatment" in leak.warning}
    assert about_treatment == {"page", "banner_clicks", "account_number"}
    assert contradictions([data], pool.leaks) == ()


@pytest.mark.parametrize("lift", [0, 0.3])
def test_strong_predictors_and_what_the_plan_used_are_kept(lift):
    flagged = [seed for seed in range(20) if find_leaks([honest(seed, lift)])]

    assert len(flagged) <= 1


def test_a_column_that_may_have_decided_the_assignment_is_a_contradiction():
    rng = np.random.default_rng(0)
    loyal = rng.random(N) < 0.5
    new = rng.random(N) < np.where(loyal, 0.75, 0.25)
    day = np.where(loyal, "2026-01-02 10:00", "2026-01-01 10:00")
    data = round_of(new, rng.normal(3 * loyal), loyal=loyal, day=day)

    over_time, by_loyalty = contradictions([data], find_leaks([data]))
    assert "'day' shows that the treatments' shares changed over time" in over_time
    assert "'loyal' differs between the treatments" in by_loyalty


def test_a_gate_that_the_treatment_does_not_move_is_kept_with_a_warning():
    rng = np.random.default_rng(0)
    new, has_account = np.arange(N) % 2 == 0, np.arange(N) % 8 < 6
    [leak] = find_leaks([round_of(new, has_account & (rng.random(N) < 0.2 + 0.1 * new), account=has_account)])

    assert not leak.left_out
    assert "'account' marks 500 visitors of whom none has an outcome" in leak.warning
