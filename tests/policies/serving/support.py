"""Steps that the tests of histories, trials and remote policies share."""

from policies.algorithms.catalog import PolicySpec
from policies.remote.service import read_service
from policies.selectors import active_version, version_named
from policies.services import register, set_active
from policies.serving.models import Trial

SIMULATED = {"X-OO-Simulated": "1"}


def activate(name, fallback=None):
    set_active(version_named(name), active_version(), fallback and version_named(fallback))


def trial_of(challenger, fallback="priority-first", **changes):
    versions = {"challenger": version_named(challenger), "fallback": version_named(fallback)}
    settings = {"share": 0.5, "salt": "salt", "reward_wait_seconds": 60} | changes
    return Trial.objects.create(control=active_version(), **versions, **settings)


def remote(url, playbook=(), **settings):
    stored = read_service(url, **settings).store()
    return register(PolicySpec(name="theirs", algorithm="remote", remote=stored, playbook=playbook), None)
