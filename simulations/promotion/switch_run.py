"""The run that asks what a promotion does to users whom the active policy already knows."""

from policies.models import PolicyVersion
from policies.serving.selectors import typical_tips
from simulations.promotion.candidates import Candidate
from simulations.promotion.proposals import Basis
from simulations.records.config import RunConfig
from simulations.runs.models import Run
from simulations.runs.requests import freeze, repeat

# Where too few users have been served to tell.
DEFAULT_TIPS = 100
MOST_TIPS = 1_000
_USERS = 2_000
# Each of their tips is two calls to a service.
_USERS_OF_A_SERVICE = 200


def switch_tips() -> tuple[int, bool]:
    """The tips before the switch, and as many after it; and whether served users gave that number."""
    typical = typical_tips()
    return (min(typical, MOST_TIPS), True) if typical else (DEFAULT_TIPS, False)


def switch_config(basis: Basis, candidate: Candidate, active: PolicyVersion) -> RunConfig:
    """In the world of the run that the promotion rests on. Raises `InvalidInput`."""
    tips, _ = switch_tips()
    fields: dict[str, object] = {"policies": [active.name], "history_rounds": tips, "n_rounds": tips}
    challenger = candidate.spec
    if isinstance(basis, Run):
        fields |= {
            name: getattr(basis.config, name) for name in ("scenario", "tasks_per_round", "min_effect")
        }
    if candidate.namesake:
        label = candidate.name.removeprefix(f"{candidate.namesake}-")
        challenger = challenger.model_copy(update={"name": f"{candidate.namesake}@{label}"})
    config = freeze(fields).model_copy(update={"policies": (active.spec, challenger)})
    users = _USERS if all(spec.is_local for spec in config.policies) else _USERS_OF_A_SERVICE
    return repeat(config, config.seed, users)
