"""A calibration that was stored before the model last changed."""

import pytest

from simulations.experiments.core.lifts import nominal_level
from simulations.experiments.core.step import step
from simulations.experiments.model.calibration import MODEL_VERSION, Calibration, Coverage
from tests.simulations.experiments.core.scripted import b_above, start, visit


def stored(nominal, **version):
    fields = {"metric": "outcome", "n_treatments": 3, "n_experiments": 1, "actual": [0.9]}
    return Calibration.model_validate({**fields, "nominal": [nominal], **version})


@pytest.mark.parametrize(
    ("calibration", "level", "n_warnings"),
    [(stored(0.99), 0.99, 1), (stored(0.7), 0.9, 1), (stored(0.7, model_version=MODEL_VERSION), 0.7, 0)],
)
def test_it_may_widen_intervals_but_not_narrow_them_and_the_round_says_so(calibration, level, n_warnings):
    state = start(calibration=calibration)
    report = step(state, [visit(0, state.plan)], fitter=b_above(0.5)).state.latest
    assert nominal_level(state.settings) == pytest.approx(level)
    assert sum("another version of the model" in each for each in report.warnings) == n_warnings


def test_one_older_piece_outdates_the_whole_map():
    state = start()
    new = step(state, [visit(0, state.plan)], fitter=b_above(0.5)).state.latest.truth.counts
    old = Coverage.model_validate(new.model_dump(exclude={"model_version"}))
    maps = [Calibration.pool(pieces, metric="outcome", n_treatments=3) for pieces in ([new], [new, old])]
    assert [each.is_outdated for each in maps] == [False, True]
