"""The run that asks what a promotion does to users whom the active policy already knows."""

from django.contrib.auth.models import User

from oo_admin.jobs.idempotency import started_with
from policies.models import PolicyVersion
from policies.selectors import active_version
from policies.serving.selectors import typical_tips
from simulations.promotion.candidates import Candidate
from simulations.promotion.proposals import Basis, candidate_for
from simulations.records.config import RunConfig
from simulations.runs.models import Run
from simulations.runs.requests import freeze, repeat
from simulations.runs.services import start_run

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


def start_switch_run(run: Run | None, policy: str, user: User, key: str) -> Run:
    """`policy` is a registered one, or one of the run's. Raises `InvalidInput`."""
    if earlier := started_with(Run, user, key):
        return earlier
    active = active_version()
    candidate = candidate_for(run, policy, active)
    name = f"Switching from {active} to {candidate.name}"
    return start_run(switch_config(run, candidate, active), user, name=name, key=key)
