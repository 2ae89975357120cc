"""A shard's turn when some of its policies are services, which remember what a checkpoint cannot undo."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
from pydantic import BaseModel

from oo_admin.jobs.kinds import JobFailed, Pause
from oo_admin.jobs.lease import Lease
from policies.algorithms.playbook import following
from policies.remote.call_log import CallLog
from policies.remote.outage import ServiceDown
from policies.remote.policy import RemotePolicy
from policies.remote.service import CredentialGone, Service
from simulations.engine.judge import Judge
from simulations.engine.loop import Simulation
from simulations.engine.world import World
from simulations.records.config import RunConfig


class _Attempt(BaseModel):
    """One unbroken line of turns. It comes before the simulation in a checkpoint, on a line of its own."""

    id: str
    calls: dict[str, CallLog]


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
    header, _, saved = (lease.take_checkpoint() or b"").partition(b"\n")
    attempt = _Attempt.model_validate_json(header) if header else _Attempt(id=lease.token.hex[:12], calls={})
    calls.update(attempt.calls)
    try:
        with ExitStack() as stack:
            policies = {}
            for index, spec in enumerate(config.policies):
                if spec.remote:
                    ids = [f"sim-{lease.job_id.hex[:8]}-{attempt.id}-p{index}-u{user}" for user in users]
                    log = calls.setdefault(spec.name, CallLog())
                    policy = RemotePolicy(Service.of(spec.remote), ids, log, lease.check)
                    policies[spec.name] = following(spec.playbook, stack.enter_context(policy))
            simulation = Simulation.of(config, np.array(users), policies, judge)
            if saved:
                simulation.restore(saved)
            play(simulation)
    except (ServiceDown, CredentialGone) as error:
        raise JobFailed(str(error)) from None
    if simulation.finished:
        return simulation
    header = _Attempt(id=attempt.id, calls=calls).model_dump_json().encode()
    return Pause(header + b"\n" + simulation.save(), lasting=False)
