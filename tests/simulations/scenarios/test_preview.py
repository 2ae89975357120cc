import math

import pytest
from scipy.special import expit, logit

from simulations.scenarios.preview import responses, task_summaries
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.scenarios import scenario_with


def test_the_preview_follows_the_coefficients_by_time_and_task():
    first = {"done": {"bias": -1, "evening*overdue": 2, "weekend": 0.5}, "dwell": {"age": math.log(2)}}
    scenario = scenario_with(
        personas=[{"name": "One", "preferences": first, "later": {"done": {"morning": 1}}}]
    )

    def row(measure, task, later=False):
        return [cell.value for cell in responses(scenario, 0, measure, later).rows[task]]

    assert row("done", "Overdue") == pytest.approx(expit([-1, -1, 1, -0.5, -0.5, 1.5]), abs=1e-6)
    assert row("dismiss", "Priority 3") == pytest.approx(expit([1, 1, 1, 0.5, 0.5, 0.5]) / 2, abs=1e-6)
    assert row("dwell", "A month old") == pytest.approx([120] * 6, rel=1e-5)
    assert row("done", "Overdue", later=True) == pytest.approx(expit([1, 0, 0, 1, 0, 0]), abs=1e-6)


def test_each_pair_of_features_in_a_product_gets_a_table():
    done = responses(shipped_scenarios()["commute"], 0, "done")
    channel, effort = done.effects
    assert [(each.down, each.across) for each in done.effects] == [
        ("channel", "commuting"),
        ("effort", "commuting"),
    ]
    # Driver, at priority 2. The channel is text and the effort 46 minutes, unless the row says otherwise.
    base = -0.6 + 0.8 / 3
    assert (channel.columns, [row for row, _ in channel.rows]) == (["no", "yes"], ["call", "desk", "text"])
    assert [cell.value for cell in channel.rows[0][1]] == pytest.approx(
        expit([base + 0.6, base + 1.5]), abs=1e-6
    )
    assert [cell.value for cell in effort.rows[2][1]] == pytest.approx(
        expit([base + 1.2, base - 3.3]), abs=1e-6
    )


def test_a_catalogue_is_previewed_by_action():
    scenario = shipped_scenarios()["notifications"]
    achiever, casual = (responses(scenario, persona, "done") for persona in (0, 2))
    assert list(achiever.rows) == [action.name for action in scenario.actions]
    day = -0.7 + 1.4 + 0.7 - 0.6 * 10 / 36
    streak = [cell.value for cell in achiever.rows["Streak at risk"]]
    assert streak == pytest.approx(expit([day, day, day - 2.2] * 2), abs=1e-6)
    assert achiever.effects == task_summaries(scenario) == []
    old, new = dict(casual.effects[0].rows)["How to start"]
    assert logit(new.value) - logit(old.value) == pytest.approx(2, abs=1e-4)


def test_tasks_are_summarised_by_priority_even_if_one_never_occurs():
    kinds = [{"weight": 0}, {"share_with_due_date": 0}, {"weight": 2}, {}]
    never, undated, common, _ = task_summaries(
        scenario_with(tasks=[{"titles": ["A"], **kind} for kind in kinds])
    )
    assert (never.mean_age_days, undated.overdue, common.share) == (None, 0, 0.5)
