"""A training's findings as sentences, for the page and the terminal alike."""

from oo_admin.figures import percent
from simulations.training.fitting.report import Prediction, Report


def headline(report: Report) -> str:
    n_kinds = len(report.prior.kinds)
    found = "one kind" if n_kinds == 1 else f"{n_kinds} kinds"
    return f"Training found {found} of user in {report.n_rewards:,} rewards from {report.n_users:,} users."


def prediction(held_out: Prediction) -> str:
    change = f"{percent(abs(held_out.gain))} {'less' if held_out.gain >= 0 else 'more'}"
    return (
        f"On {held_out.n_users:,} held-out users, it predicts rewards with {change} squared error than a "
        f"learner with no prior (95% interval of the saving: {percent(held_out.gain_low)} to "
        f"{percent(held_out.gain_high)})."
    )


def exploration(epsilon: float) -> str:
    if not epsilon:
        return "It never picks at random, so its log cannot evaluate any other policy."
    return (
        f"It picks {percent(epsilon)} of its tips at random, and logs exact propensities, so its log can "
        f"evaluate other policies. That gives up about {percent(epsilon)} of what it gains over random picks."
    )
