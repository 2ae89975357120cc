"""A tuning cycle with no job or database."""

from simulations.tuning.cycle.rollouts import n_pieces, roll_out
from simulations.tuning.cycle.steps import Cycle, CycleState


def run_cycle(config, subject, proposer):
    pieces = [roll_out(config, subject, piece) for piece in range(n_pieces(config))]
    cycle, state = Cycle(config, subject, proposer, lambda: pieces), CycleState()
    while state.outcome is None:
        state = cycle.advance(state)
    return state.outcome
