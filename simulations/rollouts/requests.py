"""From what someone asked for, by form or JSON, to an evaluation's settings."""

from typing import Any

from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario
from simulations.rollouts.records import EpisodeSettings
from simulations.rollouts.services import model_policies, most_seeds
from simulations.runs.requests import freeze
from simulations.stats.reward_audit import FEWEST_TO_TELL


def usual_n_seeds() -> int:
    return min(FEWEST_TO_TELL, most_seeds())


def episode_settings(scenario: str | Scenario, policy: str, **numbers: Any) -> EpisodeSettings:
    """An empty `policy` means the plain prompt. Raises `InvalidInput`."""
    offered = model_policies()
    if policy and policy not in offered:
        choices = f"Choose from {', '.join(offered)}, or" if offered else "Register one, or"
        problem = f"'{policy}' is not a language model that is in use. {choices} leave it out."
        raise InvalidInput({"policy": problem})
    return EpisodeSettings.checked(scenario=plannable(scenario), policy=offered.get(policy), **numbers)


def plannable(scenario: str | Scenario) -> Scenario:
    """The scenario, if a plan can be written for it. Raises `InvalidInput`."""
    world = freeze({"scenario": scenario}).scenario
    if world.remembers:
        problem = (
            f"The users of '{world.name}' remember, so each round depends on the picks before it. "
            "A plan is written ahead for all rounds. Choose a scenario without memory."
        )
        raise InvalidInput({"scenario": problem})
    return world
