"""A user's history: their rewards through `/serve/active`, which every policy that serves them learns."""

from policies.algorithms.catalog import PolicySpec


def why_no_catch_up(spec: PolicySpec) -> str | None:
    """Why users would start afresh under this policy, if they would."""
    if spec.is_local:
        return None
    return (
        f"{spec.name} is a remote policy, so it cannot learn from the rewards that users gave to other "
        "policies. Its service starts with what it already knows about each user, which may be nothing."
    )
