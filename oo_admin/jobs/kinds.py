"""What a kind of job provides. `settings.OO_JOB_KINDS` lists the kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from oo_admin.jobs.lease import Lease

# Writes what a step computed. It is called at most once, inside the transaction that marks the step done.
Save = Callable[[], None]

# A step that can pause should do so after about this many seconds, to give other jobs their turn.
TURN_SECONDS = 2.5


@dataclass(frozen=True)
class Pause:
    """The step is not finished. Its next lease gets these bytes from `checkpoint()`."""

    checkpoint: bytes
    # False where the next lease will `take_checkpoint`. A failure then undoes this turn too, so the turn
    # does not earn the step new attempts.
    lasting: bool = True
    # Writes what this turn finished, in the transaction that pauses the step.
    save: Save | None = None


@dataclass(frozen=True)
class Wait:
    """The step needs something from outside. The whole job waits, holding no worker, until `resume_job`.

    A retry also performs the step again, so it must look whether what it needs has come.
    """

    checkpoint: bytes
    # Writes what is asked for, in the transaction that makes the job wait.
    save: Save | None = None


class JobFailed(Exception):
    """A failure that another attempt would not cure. The message is for the person who started the job."""

    # Writes what the step found out, in the transaction that fails the job.
    save: Save | None = None


class JobKind(Protocol):
    """Both methods compute outside any transaction, may be repeated, and leave writing to their `Save`."""

    def perform(self, lease: Lease) -> Save | Pause | Wait:
        """Do step `lease.index`, calling `lease.report` often."""

    def finish(self, lease: Lease) -> Save:
        """Combine the steps, once all are done."""


def kind_named(name: str) -> JobKind:
    kind: JobKind = import_string(settings.OO_JOB_KINDS[name])()
    return kind
