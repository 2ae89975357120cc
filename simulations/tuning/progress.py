"""How far a cycle is. Its job's own figure would stand at 100% from the end of the rollouts on."""

from dataclasses import replace

from simulations.jobs.models import Checkpoint, Job
from simulations.jobs.progress import Progress, progress_of
from simulations.tuning.cycle.steps import State

_ROLLOUTS_SHARE = 0.4


def progress_of_cycle(job: Job) -> tuple[Progress, str]:
    """With what is being done, in words."""
    progress = replace(progress_of(job), time_left=None)
    if job.steps_done < job.n_steps:
        doing = f"Rolling out the training episodes: {job.steps_done:,} of {job.n_steps:,} pieces are done"
        return replace(progress, share=_ROLLOUTS_SHARE * progress.share), doing
    saved = Checkpoint.objects.filter(step__job=job, step__index=job.n_steps).first()
    state = State.model_validate_json(bytes(saved.data)) if saved else State()
    return replace(progress, share=_ROLLOUTS_SHARE + (1 - _ROLLOUTS_SHARE) * state.share), state.doing
