"""The generator of simulated rounds."""

import numpy as np

from oo_admin.errors import InvalidInput
from simulations.engine import ENGINE_VERSION
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.sources import declared
from simulations.experiments.sources.expected import expected_outcomes
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.traits import Traits
from simulations.experiments.sources.visits import outcomes, world_of

_USERS_PER_ROUND = 1 << 32


class SimulatedSource:
    """Each round meets new users. Its truth is each policy's expected outcome, given the covariates."""

    def __init__(self, config: SimulatedConfig) -> None:
        self._config = config
        self._traits = Traits(config.scenario)

    @property
    def treatments(self) -> tuple[str, ...]:
        return self._config.treatments

    def __call__(self, round_index: int, plan: Plan) -> RoundData:
        """Raises `InvalidInput`."""
        config, traits = self._config, self._traits
        n_visitors = self._size(plan)
        users = round_index * _USERS_PER_ROUND + np.arange(n_visitors)
        world = world_of(config, plan.seed, users)
        drawn, codes = traits.draw(world), declared.codes_at(world, config.earlier_tips)
        covariates = traits.as_covariates(drawn) | declared.as_covariates(config.scenario, codes)
        visitor_ids = [f"r{round_index}-v{number}" for number in range(n_visitors)]
        assignment = assign(plan, visitor_ids, covariates)

        given = [assignment.treatment == name for name in config.treatments]
        outcome = np.select(given, list(outcomes(config, plan.seed, users)))
        personas = traits.posterior(drawn, declared.persona_likelihoods(config.scenario, codes))
        truth = expected_outcomes(config, personas, codes)
        return assignment.observed(outcome, dict(zip(config.treatments, truth, strict=True)))

    def _size(self, plan: Plan) -> int:
        """The round's, once it is clear that this source can play the plan."""
        config = self._config
        if config.engine_version != ENGINE_VERSION:
            versions = f"version {config.engine_version} of the engine, and this is version {ENGINE_VERSION}"
            raise InvalidInput({"": f"The experiment began with {versions}. Start a new one."})
        if plan.treatments != config.treatments:
            raise InvalidInput({"treatments": f"Must be the policies: {', '.join(config.treatments)}."})
        if plan.n_visitors is None:
            raise InvalidInput({"schedule": "Must say how many visitors to simulate in this round."})
        return plan.n_visitors
