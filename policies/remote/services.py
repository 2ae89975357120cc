"""Registering a policy that runs in a service."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.algorithms.playbook import Rule
from policies.models import PolicyVersion
from policies.remote.service import Service
from policies.services import new_version, register

MAX_DESCRIPTION = 200


@transaction.atomic
def register_remote(
    service: Service,
    parent: PolicyVersion | None,
    user: User,
    *,
    name: str,
    description: str,
    playbook: Sequence[Rule],
) -> PolicyVersion:
    """With its credential, or not at all. Raises `InvalidInput`."""
    words = {"name": name, "description": description, "playbook": playbook}
    spec = PolicySpec(algorithm=REMOTE, remote=service.store(), **words)
    return new_version(parent, spec, user) if parent else register(spec, user)
