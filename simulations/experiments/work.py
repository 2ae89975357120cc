"""Rounds as a job. They follow one another, so the job has one step, which stores a round on each turn."""

from oo_admin.errors import InvalidInput, one_line
from oo_admin.jobs.kinds import JobFailed, Pause, Save
from oo_admin.jobs.lease import Lease
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.models import Experiment, PendingResults, Round
from simulations.experiments.records import RoundRecord
from simulations.experiments.sources.simulated import SimulatedSource
from simulations.runs.circularity import seen_the_exam


class RoundsWork:
    def perform(self, lease: Lease) -> Save | Pause:
        # Only the worker that fits pays for importing the forests and trees.
        from simulations.experiments.core.step import STAGES, step

        experiment = Experiment.objects.get(job=lease.job_id)
        pending = PendingResults.objects.filter(job=lease.job_id).first()
        before, index = experiment.state(), experiment.n_rounds
        done = index - experiment.job_first_round

        def report(share_of_round: float) -> None:
            lease.report((done + share_of_round) / experiment.job_most_rounds)

        report(0)
        try:
            data = _data(experiment, before, pending)
            rounds = [*experiment.data_so_far(), data]
            after = step(
                before, rounds, progress=lambda stage: report(STAGES.index(stage) / len(STAGES))
            ).state
        except InvalidInput as refusal:
            raise JobFailed(f"Round {index + 1} was not stored. {one_line(refusal)}") from None
        report(1)

        save = _storing(experiment, after, data, pending)
        goes_on = done + 1 < experiment.job_most_rounds and not after.has_graduation_candidate()
        return Pause(b"", save=save) if goes_on else save

    def finish(self, lease: Lease) -> Save:
        """Each turn has stored its round, so there is nothing to combine."""
        return lambda: None


def _data(experiment: Experiment, state: ExperimentState, pending: PendingResults | None) -> RoundData:
    if experiment.simulation:
        return SimulatedSource(experiment.simulation)(state.next_round_index, state.plan)
    if pending is None:
        raise JobFailed("This round’s results are missing from the database: upload them again.")
    return RoundData.from_bytes(pending.data)


def _storing(
    experiment: Experiment, after: ExperimentState, data: RoundData, pending: PendingResults | None
) -> Save:
    report = after.history[-1]
    if pending:
        warnings = tuple(dict.fromkeys([*pending.warnings, *report.warnings]))
        report = report.model_copy(update={"warnings": warnings})
    if simulation := experiment.simulation:
        circular = seen_the_exam(simulation.policies, simulation.scenario)
        report = report.model_copy(update={"warnings": (*report.warnings, *circular)})
    stored = Round(
        experiment=experiment,
        index=report.round_index,
        data=data.to_bytes(),
        record=RoundRecord(report=report, next_plan=after.plan).model_dump(mode="json"),
        file_name=pending.file_name if pending else "",
    )

    def save() -> None:
        stored.save()
        if pending:
            pending.delete()
        Experiment.objects.filter(pk=experiment.pk).update(
            next_cells=None,
            n_rounds=len(after.history),
            n_visitors=report.total_visitors,
            n_candidates=len(report.candidates),
            confidence=report.confidence,
        )

    return save
