"""Keeps a job from mixing the work of two versions of the engine."""

from oo_admin.jobs.kinds import JobFailed
from simulations.engine import ENGINE_VERSION


def require_this_engine(version: int, noun: str, parts: str) -> None:
    """`noun` is what the message calls the job, and `parts` what its steps make."""
    if version != ENGINE_VERSION:
        raise JobFailed(
            f"This {noun} was started on version {version} of the engine, and a worker has "
            f"version {ENGINE_VERSION}. Their {parts} cannot be mixed: start the {noun} again."
        )
