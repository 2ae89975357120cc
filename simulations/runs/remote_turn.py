"""A shard's turn when some of its policies are services, which remember what a checkpoint cannot undo."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

import numpy as np
from pydantic import BaseModel

from oo_admin.jobs.kinds import JobFailed, Pause
from oo_admin.jobs.lease import Lease
from policies.algorithms.interface import Policy
from policies.algorithms.playbook import following
from policies.remote.call_log import CallLog
from policies.remote.outage import ServiceDown
from policies.remote.policy import RemotePolicy
from policies.remote.service import CredentialGone, Service
from simulations.engine.judge import Judge
from simulations.engine.loop import Simulation
from simulations.engine.world import World
from simulations.records.config import RunConfig


class Attempt(BaseModel):
    """One unbroken line of turns. It comes before the simulation in a checkpoint, on a line of its own."""

    id: str
    calls: dict[str, CallLog]

    @classmethod
    def new(cls, lease: Lease) -> Self:
        return cls(id=lease.token.hex[:12], calls={})

    @classmethod
    def read(cls, checkpoint: bytes | None, lease: Lease) -> tuple[Self, bytes]:
        """The checkpoint's attempt and saved simulation. Without one, a new attempt and no bytes."""
        header, _, saved = (checkpoint or b"").partition(b"\n")
        return cls.model_validate_json(header) if header else cls.new(lease), saved

    def before(self, saved: bytes) -> bytes:
        return self.model_dump_json().encode() + b"\n" + saved


@contextmanager
def remote_policies(
    lease: Lease, config: RunConfig, users: range, attempt_id: str, calls: dict[str, CallLog]
) -> Iterator[dict[str, Policy]]:
    """By name. A service that cannot be used fails the job."""
    try:
        with ExitStack() as stack:
            policies = {}
            for index, spec in enumerate(config.policies):
                if spec.remote:
                    ids = [f"sim-{lease.job_id.hex[:8]}-{attempt_id}-p{index}-u{user}" for user in users]
                    log = calls.setdefault(spec.name, CallLog())
                    policy = RemotePolicy(Service.of(spec.remote), ids, log, lease.check)
                    policies[spec.name] = following(spec.playbook, stack.enter_context(policy))
            yield policies
    except (ServiceDown, CredentialGone) as error:
        raise JobFailed(str(error)) from None


def take_remote_turn(
    lease: Lease,
    config: RunConfig,
    users: range,
    calls: dict[str, CallLog],
    play: Callable[[Simulation], None],
    judge: Callable[[World], Judge],
) -> Simulation | Pause:
    # With the first call the services move past the checkpoint. Unless this turn leaves a new one, the
    # next must start from the beginning, with users whom they have never met.
    attempt, saved = Attempt.read(lease.take_checkpoint(), lease)
    calls.update(attempt.calls)
    with remote_policies(lease, config, users, attempt.id, calls) as policies:
        simulation = Simulation.of(config, np.array(users), policies, judge)
        if saved:
            simulation.restore(saved)
        play(simulation)
    if simulation.finished:
        return simulation
    return Pause(Attempt(id=attempt.id, calls=calls).before(simulation.save()), lasting=False)
