import math

import pytest
from scipy.special import expit

from simulations.scenarios.preview import responses, task_summaries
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


def test_tasks_are_summarised_by_priority_even_if_one_never_occurs():
    kinds = [{"weight": 0}, {"share_with_due_date": 0}, {"weight": 2}, {}]
    never, undated, common, _ = task_summaries(
        scenario_with(tasks=[{"titles": ["A"], **kind} for kind in kinds])
    )
    assert (never.mean_age_days, undated.overdue, common.share) == (None, 0, 0.5)
