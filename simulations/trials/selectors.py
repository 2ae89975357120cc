"""Reading trials. Nothing here reads the decision log."""

from django.db.models import QuerySet

from policies.serving.models import Trial
from simulations.runs.caveats import failed_checks
from simulations.trials.models import Tally
from simulations.trials.records import Cohort, Sums, TrialResult
from simulations.trials.verdict import Names, reach_verdict


def listed_trials() -> QuerySet[Trial]:
    """Newest first."""
    return Trial.objects.select_related("challenger", "control", "fallback").order_by("-pk")


def tally_of(trial: Trial) -> Tally:
    """Read afresh. It is empty, and not stored, if nothing has made it yet."""
    if stored := Tally.objects.filter(pk=trial.pk).first():
        return stored
    sums = Sums(cohorts=[Cohort(trial.share, trial.started_at)])
    return Tally(trial_id=trial.pk, stored_sums=sums.model_dump(mode="json"))


def result_of(trial: Trial, tally: Tally | None = None) -> TrialResult:
    """With every reward counted so far, those that came after the trial's end included."""
    tally = tally or tally_of(trial)
    names = Names(trial.challenger.name, trial.control.name)
    result = reach_verdict(tally.sums, names, practice=trial.practice, at_end=tally.at_end)
    doubts = failed_checks([trial.challenger.spec, trial.control.spec])
    return result.model_copy(update={"caveats": (*result.caveats, *doubts)})
