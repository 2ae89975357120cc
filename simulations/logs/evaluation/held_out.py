"""A trained policy is judged only on users who cannot have shaped its prior."""

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from simulations.logs.importer.log import Log


def without_trained_on(spec: PolicySpec, log: Log) -> tuple[Log, tuple[str, ...]]:
    """With warnings. Raises `InvalidInput`."""
    if spec.origin is None:
        return log, ()
    trained = f"{spec.name} was trained on {spec.origin.description}"
    if log.user is None:
        return log, (f"{trained}. This log has no user ids. If these are the same people, it flatters.",)
    seen = np.array([spec.origin.may_have_seen(user) for user in log.user.labels])[log.user.codes]
    if not seen.any():
        return log, ()
    if seen.all():
        raise InvalidInput({"": f"{trained}, which may have included every user of this log."})
    return log.take(~seen), (
        f"{trained}, so it is judged only on held-out users, from whom no training learns: "
        f"{(~seen).sum():,} of the {len(log):,} decisions.",
    )
