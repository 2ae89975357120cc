"""How far a cycle is. Its job's own figure would stand at 100% from the end of the rollouts on."""

from dataclasses import replace

from oo_admin.jobs.models import Checkpoint, Job, Status
from oo_admin.jobs.progress import Progress, progress_of
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.steps import CycleState, Stage
from simulations.tuning.models import Tuning

_ROLLOUTS_SHARE = 0.2
# How long each later stage takes, relative to the others.
_LENGTH = {
    Stage.PROPOSING: 6,
    Stage.GUARDING: 1,
    Stage.REHEARSING: 3,
    Stage.VALIDATING: 1,
    Stage.REPORTING: 1,
}
_LENGTH_FOR_A_MODEL = _LENGTH | {
    Stage.PROPOSING: 1,
    Stage.REHEARSING: 0,
    Stage.VALIDATING: 15,
    Stage.REPORTING: 15,
}


def progress_of_cycle(job: Job) -> Progress:
    """It has no time left, because a cycle can end at any stage."""
    progress = replace(progress_of(job), time_left=None)
    if job.status == Status.DONE:
        return progress
    if job.steps_done < job.n_steps:
        doing = f"Rolling out the training episodes: {job.steps_done:,} of {job.n_steps:,} pieces are done"
        return replace(progress, share=_ROLLOUTS_SHARE * progress.share, doing=doing)

    saved = Checkpoint.objects.filter(step__job=job, step__index=job.n_steps).first()
    state = CycleState.model_validate_json(bytes(saved.data)) if saved else CycleState()
    config, doing = Tuning.objects.get(pk=job.pk).config, state.stage.value
    if state.pieces_done and state.stage is not Stage.REHEARSING:
        doing += f": {state.pieces_done:,} of {len(state.pieces(config)):,} pieces are done"
    return replace(
        progress, share=_ROLLOUTS_SHARE + (1 - _ROLLOUTS_SHARE) * _share(config, state), doing=doing
    )


def _share(config: CycleConfig, state: CycleState) -> float:
    """Of the work after the rollouts."""
    within = state.pieces_done / max(len(state.pieces(config)), 1)
    if state.stage is Stage.REHEARSING:
        # All the edits, then each choice of one fewer, down to one.
        most_trials = sum(range(len(state.edits) + 1))
        within = (len(state.trials) + within) / most_trials
    lengths = _LENGTH_FOR_A_MODEL if config.policy.is_model else _LENGTH
    earlier = list(lengths.values())[: list(lengths).index(state.stage)]
    return (sum(earlier) + within * lengths[state.stage]) / sum(lengths.values())
