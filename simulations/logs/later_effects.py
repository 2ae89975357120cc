"""What a log cannot show: a pick's effect on what follows it."""

from policies.algorithms.catalog import PolicySpec

_ASSUMPTION = "that a pick has no later effect on the user"
OF_AN_ESTIMATE = (
    f"The estimates assume {_ASSUMPTION}. They cannot see a policy that tires users, uses up their tasks "
    "or makes them leave."
)
OF_A_FIT = (
    f"The fit assumes {_ASSUMPTION}: its users keep no backlog, do not tire and never leave. "
    "If yours do, add that to the scenario."
)


def why_not_replayable(spec: PolicySpec) -> str | None:
    """Even a log that has the features has them as the logger's picks left them."""
    if not spec.remembered:
        return None
    return (
        f"{spec.name} reads {' and '.join(spec.remembered)}, which its own earlier picks would have changed, "
        "and a log has only the logger's. Run it in a scenario whose users remember, or put it on trial."
    )
