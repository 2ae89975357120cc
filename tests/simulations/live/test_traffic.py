import numpy as np
import pytest
from django.core.management import call_command

from oo_admin.commands import BadInput, WorkFailed
from oo_admin.models import Token
from policies.models import PolicyVersion
from policies.serving.models import Decision, Trial
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.live.traffic.users import simulated_users
from simulations.scenarios.shipped import shipped_scenarios
from simulations.trials.services import start_trial
from tests.harness.api import Caller
from tests.harness.programs import free_port

SMALL = ("--n-users=4", "--n-rounds=3")


def test_users_react_as_they_do_in_a_run(db):
    scenario = shipped_scenarios()["default"]
    world = World(scenario, 7, np.arange(25), 4, 8)
    run = Simulation(world, RuleJudge(world), {"p": PolicyVersion.objects.get(name="random").spec.build()})
    run.advance()
    picks = run.events.position[0].T  # [user, round]
    rewards = [
        [list(visit.reactions.values())[pick]["reward"] for visit, pick in zip(visits, own, strict=True)]
        for visits, own in zip(simulated_users(scenario, 7, 25, 4, 8, 0), picks, strict=True)
    ]
    assert rewards == scenario.rewards.values[run.events.band[0].T].tolist()
    ignored = [
        visit.reactions is None for user in simulated_users(scenario, 7, 100, 10, 2, 0.3) for visit in user
    ]
    assert np.mean(ignored) == pytest.approx(0.3, abs=0.05)


def test_one_command_feeds_a_practice_trial_and_leaves_no_token(live_server, admin_user, capsys):
    for _ in range(2):
        call_command("traffic", "--url", live_server.url, "--trial=random", *SMALL)
    trial = Trial.objects.get(practice=True)
    assert f"{live_server.url}/trials/{trial.pk}/" in capsys.readouterr().err
    played = Decision.objects.filter(simulated=True, via_active=True, trial=trial, reward__isnull=False)
    assert played.count() == Decision.objects.count() == 24
    assert played.values("user_id").distinct().count() == 8
    assert not Token.objects.exists()


def test_a_real_trial_ignores_the_traffic_and_refusals_name_their_flag(live_server, admin_user, capsys):
    challenger = PolicyVersion.objects.get(name="linucb-v1")
    start_trial(challenger, admin_user, share=0.5, reward_wait_seconds=5, reason="For real.")
    call_command("traffic", "--url", live_server.url, "--unanswered=1", *SMALL)
    assert "will ignore this traffic" in capsys.readouterr().err
    for flag, message in {
        "--trial=random": "--trial: .* on real users",
        "--scenario=nowhere": "--scenario: There is no scenario",
        "--token=oo_unknown": "--token: This token is unknown",
        f"--token={Caller('viewer').secret}": "--token: This needs the analyst",
        "--n-users=0": "--n-users: Must be from 1",
        "--url=localhost:8000": "--url: ",
    }.items():
        with pytest.raises(BadInput, match=message):
            call_command("traffic", "--url", live_server.url, *SMALL, flag)
    with pytest.raises(WorkFailed, match="Is the console running"):
        call_command("traffic", "--url", f"http://127.0.0.1:{free_port()}")
    assert Decision.objects.filter(trial=None, reward=None).count() == Decision.objects.count() == 12


def test_users_who_remember_are_refused_before_a_trial_starts(live_server, admin_user):
    with pytest.raises(BadInput, match="--scenario: The users of 'backlog' remember"):
        call_command("traffic", "--url", live_server.url, "--trial=random", "--scenario=backlog")
    assert not Trial.objects.exists()


def test_a_catalogues_actions_keep_their_ids_so_that_repeats_can_be_counted():
    scenario = shipped_scenarios()["notifications"]
    (visits,) = simulated_users(scenario, 0, 1, 2, 8, 0)
    assert [list(visit.reactions) for visit in visits] == [[each.name for each in scenario.actions]] * 2
