"""A trial's difference over time."""

from django.utils import timezone

from oo_admin.pages.charts import Figure, Line, line_chart
from policies.serving.models import Trial
from simulations.trials.records import TrialResult

_UNITS = (("Days", 86_400), ("Hours", 3600), ("Minutes", 60), ("Seconds", 1))
CONTROL_SERIES, CHALLENGER_SERIES = 0, 1


def difference_chart(trial: Trial, result: TrialResult) -> Figure | None:
    if result.difference is None or result.interval is None:
        return None
    points = list(trial.looks.values_list("at", "difference", "low", "high"))
    points.append((trial.ended_at or timezone.now(), result.difference, *result.interval))
    moments, difference, low, high = zip(*points, strict=True)
    seconds = [(moment - trial.started_at).total_seconds() for moment in moments]
    unit, length = next((each for each in _UNITS if seconds[-1] >= 3 * each[1]), _UNITS[-1])
    x = [round(each / length, 2) for each in seconds]
    lines = [
        Line(f"{trial.challenger} minus {trial.control}", CHALLENGER_SERIES, x, difference, low, high),
        Line("No difference", CONTROL_SERIES, x, [0] * len(x), dashed=True),
    ]
    return line_chart(lines, x_title=f"{unit} since the start", y_title="Reward per tip")
