"""A cycle as a job: one step for each piece of the rollouts, then a last step that does the rest in turns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from oo_admin.jobs.kinds import TURN_SECONDS, JobFailed, Pause, Save
from oo_admin.jobs.lease import Lease
from simulations.runs.engine_check import require_this_engine
from simulations.tuning.by_model.parts import model_parts
from simulations.tuning.cycle.interfaces import Proposer, Subject
from simulations.tuning.cycle.rollouts import Rollouts, roll_out
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.search import StatisticalProposer
from simulations.tuning.cycle.steps import Cycle, CycleState
from simulations.tuning.models import Piece, Tuning
from simulations.tuning.selectors import why_not_tunable
from simulations.tuning.services import store_outcome


class TuningWork:
    def perform(self, lease: Lease) -> Save:
        tuning = Tuning.objects.get(pk=lease.job_id)
        with _cast(tuning, lease) as (subject, _):
            rollouts = roll_out(tuning.config, subject, lease.index)
        return Piece(tuning=tuning, index=lease.index, rollouts=rollouts.to_bytes()).save

    def finish(self, lease: Lease) -> Save | Pause:
        tuning = Tuning.objects.get(pk=lease.job_id)
        checkpoint = lease.checkpoint()
        state = CycleState.model_validate_json(checkpoint) if checkpoint else CycleState()
        turn_ends = time.monotonic() + TURN_SECONDS
        with _cast(tuning, lease) as (subject, proposer):
            cycle = Cycle(tuning.config, subject, proposer, partial(_stored_rollouts, tuning))
            while True:
                state = cycle.advance(state)
                lease.check()
                if state.outcome:
                    return partial(store_outcome, tuning, state.outcome)
                if time.monotonic() > turn_ends:
                    return Pause(state.model_dump_json().encode())


@contextmanager
def _cast(tuning: Tuning, lease: Lease) -> Iterator[tuple[Subject, Proposer]]:
    """What is tuned, and what proposes the edits."""
    config = tuning.config
    require_this_engine(config.engine_version, "cycle", "rollouts")
    if problem := why_not_tunable(config.policy):
        raise JobFailed(problem)
    if model := tuning.model:
        with model_parts(config, model, lease.job_id, lease.check) as parts:
            yield parts
    else:
        yield (
            RuleSubject(config.policy, features=config.scenario.feature_list),
            StatisticalProposer(config.policy),
        )


def _stored_rollouts(tuning: Tuning) -> list[Rollouts]:
    stored = tuning.pieces.order_by("index").values_list("rollouts", flat=True)
    pieces = [Rollouts.from_bytes(data) for data in stored.iterator(chunk_size=10)]
    if len(pieces) != tuning.job.n_steps:
        raise JobFailed("Some of this cycle's rollouts are missing from the database: start it again.")
    return pieces
