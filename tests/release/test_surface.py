"""All that a release made public is still there. docs/public-surface.md lists it, and `pins.py` keeps it."""

import pytest

from tests.release import pins
from tests.release.pins import assert_pins_hold, requires
from tests.release.surface import commands, files, names, python, routes

pytestmark = pytest.mark.django_db

# Each is given an empty folder, uses the product as an outside program would, and yields what it finds.
TOPICS = [
    commands.commands,
    commands.exit_statuses,
    commands.make_targets,
    commands.environment_and_plugins,
    files.run_result,
    files.study_files,
    files.training_result,
    files.judging_files,
    files.nightly_result,
    files.rollout_files,
    files.tuning_result,
    files.experiment_files,
    files.log_evaluation,
    files.log_formats,
    files.event_downloads,
    names.policies,
    names.scenarios,
    names.terms_and_rules,
    names.roles,
    python.plugin_api,
    python.experiment_api,
    python.scripting_api,
    routes.api,
    routes.serving,
    routes.remote_serving,
    routes.served_exports,
    routes.metrics_and_alerts,
    routes.sign_on,
    routes.remote_calls,
    routes.pages,
]


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.__name__)
def test_nothing_public_has_gone(topic, tmp_path):
    assert_pins_hold(topic.__name__.replace("_", "-"), topic(tmp_path))


def test_an_addition_passes_and_a_loss_or_a_new_demand_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(pins, "RELEASES", tmp_path)
    monkeypatch.setenv("PIN_RELEASE", "v1")
    assert_pins_hold("topic", ["--seed", requires("tune", ["--policy"])])

    assert_pins_hold("topic", ["--seed", "--new", requires("tune", [])])
    with pytest.raises(AssertionError, match=r"topic\.txt: --seed"):
        assert_pins_hold("topic", [requires("tune", ["--policy"])])
    with pytest.raises(AssertionError, match="tune requires"):
        assert_pins_hold("topic", ["--seed", requires("tune", ["--policy", "--seed"])])

    monkeypatch.setenv("PIN_RELEASE", "v2")
    assert_pins_hold("topic", ["--seed", "--new", requires("tune", ["--policy"])])
    assert (tmp_path / "v2/pins/topic.txt").read_text() == "--new\n"
    with pytest.raises(AssertionError, match=r"v1/pins/topic\.txt: --seed\nv2/pins/topic\.txt: --new"):
        assert_pins_hold("topic", [requires("tune", [])])
