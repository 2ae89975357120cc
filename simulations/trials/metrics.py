"""The metrics of trials. Only the running one has figures, so the series do not pile up."""

from collections.abc import Iterator

from django.db.models import Count

from oo_admin.metrics.families import Metric, gauge
from policies.serving.models import Trial
from simulations.records.result import Outcome
from simulations.trials.selectors import listed_trials, result_of, tally_of


def collect() -> Iterator[Metric]:
    stored = dict(Trial.objects.values_list("status").annotate(Count("pk")))
    trials = [(status, stored.get(status, 0)) for status in Trial.Status.values]
    yield gauge("oo_trials", "Stored trials.", ["status"], trials)
    if trial := listed_trials().filter(status=Trial.Status.RUNNING).first():
        yield from _figures(trial)


def _figures(trial: Trial) -> Iterator[Metric]:
    tally = tally_of(trial)
    sums, result = tally.sums, result_of(trial, tally)
    arms = {"control": sums.control, "challenger": sums.challenger}
    low, high = result.interval or (None, None)
    yield gauge(
        "oo_trial_share",
        "The share of users who get the running trial's challenger.",
        ["trial", "challenger", "control", "practice"],
        [(trial.pk, trial.challenger.name, trial.control.name, str(trial.practice).lower(), trial.share)],
    )
    yield gauge("oo_trial_users", "Users in its verdict.", [], [[result.users]])
    yield gauge("oo_trial_tips", "Its tips.", ["arm"], [(name, arm.served) for name, arm in arms.items()])
    failures = [(name, arm.failures) for name, arm in arms.items()]
    yield gauge("oo_trial_failures", "Its tips that a fallback picked.", ["arm"], failures)
    yield gauge(
        "oo_trial_difference",
        "The challenger's reward per tip minus the control's, and the ends of the interval.",
        ["value"],
        [("estimate", result.difference), ("low", low), ("high", high)],
    )
    outcomes = [(outcome.value, outcome is result.outcome) for outcome in Outcome]
    yield gauge("oo_trial_outcome", "1 for its verdict so far.", ["outcome"], outcomes)
