"""Whole experiments on a generator that knows the truth, for calibrations and studies."""

from oo_admin.errors import InvalidInput
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.generator import Generator, collect
from simulations.experiments.core.settings import Settings, round_seed
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.model.calibration import Coverage


def run_every_round(generator: Generator, settings: Settings) -> ExperimentState:
    """It goes on to the schedule's end, whether or not something graduates on the way."""
    if settings.schedule.n_rounds is None:
        raise InvalidInput({"schedule": "Must say how many rounds there are."})
    state = ExperimentState.start(settings)
    rounds: list[RoundData] = []
    while not state.finished:
        rounds.append(collect(generator, state.plan))
        state = step(state, rounds).state
    return state


def calibration_piece(generator: Generator, settings: Settings, index: int) -> Coverage:
    """The coverage at the end of the `index`th simulated experiment. `Calibration.pool` joins the pieces."""
    own = settings.model_copy(update={"seed": round_seed(settings.seed, index)})
    truth = run_every_round(generator, own).history[-1].truth
    if truth is None:
        raise InvalidInput({"generator": "Must give the truth, or there is nothing to calibrate against."})
    return truth.counts
