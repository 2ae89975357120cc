"""Fitting an experiment's rounds again under a new cap, one on each turn, the earliest first."""

from oo_admin.errors import InvalidInput, one_line
from oo_admin.jobs.kinds import JobFailed, Pause, Save
from oo_admin.jobs.lease import Lease
from simulations.experiments.models import Experiment
from simulations.experiments.records import RoundRecord


class RefitWork:
    def perform(self, lease: Lease) -> Save | Pause:
        # Only the worker that fits pays for importing the forests and trees.
        from simulations.experiments.core.refit import refit

        experiment = Experiment.objects.get(job=lease.job_id)
        index = int(lease.checkpoint() or 0)
        lease.report(index / experiment.n_rounds)
        try:
            report, final_plan = refit(experiment.state(), experiment.data_so_far(), index)
        except InvalidInput as refusal:
            raise JobFailed(f"Round {index + 1} was not fitted again. {one_line(refusal)}") from None
        lease.report((index + 1) / experiment.n_rounds)

        stored = experiment.rounds.filter(index=index)
        plan = (
            final_plan or RoundRecord.model_validate(stored.values_list("record", flat=True).get()).next_plan
        )
        record = RoundRecord(report=report, next_plan=plan).model_dump(mode="json")
        is_last = index + 1 == experiment.n_rounds

        def save() -> None:
            stored.update(record=record)
            if is_last:
                Experiment.objects.filter(pk=experiment.pk).update(
                    n_candidates=len(report.candidates), confidence=report.confidence
                )

        return save if is_last else Pause(str(index + 1).encode(), save=save)

    def finish(self, lease: Lease) -> Save:
        """Each turn has stored its report, so there is nothing to combine."""
        return lambda: None
