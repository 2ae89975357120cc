"""`--ml-url`: the two policies that have fixed paths, sent to a service."""

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.service import read_service
from simulations.records.config import RunConfig

_SUFFIXES = {"linucb-v1": "", "egreedy-v1": "/egreedy"}


def send_to_service(config: RunConfig, url: str) -> RunConfig:
    """Other policies stay as they are. Raises `InvalidInput`, and otherwise stores the URL's credentials."""
    try:
        service = read_service(url)
    except InvalidInput as error:
        raise InvalidInput({"ml_url": error.reasons}) from None
    suffixes = [_SUFFIXES.get(name.partition("@")[0]) for name in config.policy_names]
    if all(suffix is None for suffix in suffixes):
        problem = f"Only {' and '.join(_SUFFIXES)} have paths at a service, and neither is in --policies."
        raise InvalidInput({"ml_url": f"{problem} For another path, register a policy with its URL."})

    try:
        settings = service.store()
    except InvalidInput as error:
        raise InvalidInput({"ml_url": error.reasons}) from None
    policies = tuple(
        policy
        if suffix is None
        else PolicySpec(
            name=policy.name,
            algorithm=REMOTE,
            description="Answered by a service, not by the console’s own policy of this name.",
            remote=settings.model_copy(update={"suffix": suffix}),
        )
        for policy, suffix in zip(config.policies, suffixes, strict=True)
    )
    return config.model_copy(update={"policies": policies})
