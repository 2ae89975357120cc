"""The kernels behind the rule judge. Its forecasts are in single precision."""

import numpy as np

from oo_admin.kernels.kernel import kernel
from oo_admin.kernels.sums import add_dot
from policies.algorithms.arrays import Bools, Floats, Ints

# A tip that is not done holds the user for this share of the time that doing it would have taken.
GLANCE = 0.05

_HALF, _ONE = np.float32(0.5), np.float32(1)


@kernel(
    grid="f4[3, 4, 5, user]",
    times="b1[3, user]",
    terms="f8[3, candidate, user]",
    fresh="b1[candidate, user]",
    sums="makes f4[3, candidate, user]",
    now="scratch f4[3, 5, user]",
    task="scratch f4[5, user]",
)
def grid_sums(
    users: range,
    grid: Floats,
    times: Bools,
    terms: Floats,
    fresh: Bools,
    sums: Floats,
    now: Floats,
    task: Floats,
) -> None:
    """Each predictor's sum over `TERM_GRID`. `terms` are a situation's `task_terms`."""
    for predictor in range(3):
        for column in range(5):
            for u in users:
                weight = grid[predictor, 0, column, u]
                for time in range(3):
                    weight += grid[predictor, 1 + time, column, u] * np.float32(times[time, u])
                now[predictor, column, u] = weight
    for candidate in range(len(fresh)):
        for u in users:
            task[0, u] = 1
            task[1, u] = terms[2, candidate, u]
            task[2, u] = terms[0, candidate, u]
            task[3, u] = terms[1, candidate, u]
            task[4, u] = fresh[candidate, u]
        for predictor in range(3):
            add_dot(users, sums[predictor, candidate], now[predictor], task)


@kernel(
    predictors="f4[3, candidate, user]",
    log_edges="f4[edge]",
    sharpness="f4[user]",
    halves="makes f4[curve, candidate, user]",
)
def halved_log_odds(
    users: range, predictors: Floats, log_edges: Floats, sharpness: Floats, halves: Floats
) -> None:
    """Of being done, of being snoozed if not, and then of a dwell within each edge."""
    for candidate in range(halves.shape[1]):
        for curve in range(2):
            for u in users:
                halves[curve, candidate, u] = _HALF * predictors[curve, candidate, u]
        for edge, log_edge in enumerate(log_edges):
            for u in users:
                halves[2 + edge, candidate, u] = _HALF * (
                    (log_edge - predictors[2, candidate, u]) * sharpness[u]
                )


@kernel(
    curves="changes f4[curve, candidate, user]",
    steps="f4[edge]",
    longest="f4",
    dismiss="f4",
    snooze_gain="f4",
    reward="makes f4[candidate, user]",
)
def expected_reward(
    users: range,
    curves: Floats,
    steps: Floats,
    longest: float,
    dismiss: float,
    snooze_gain: float,
    reward: Floats,
) -> None:
    """`curves` are the tanh of `halved_log_odds`. The first two become the chances of done and of snooze.

    A tip that is done earns the `longest` dwell's reward, and a step for each edge that it stays within.
    """
    for candidate in range(len(reward)):
        for u in users:
            reward[candidate, u] = longest
        for edge, step in enumerate(steps):
            for u in users:
                reward[candidate, u] += step * (curves[2 + edge, candidate, u] * _HALF + _HALF)
        for u in users:
            done = curves[0, candidate, u] * _HALF + _HALF
            snooze = (curves[1, candidate, u] * _HALF + _HALF) * (_ONE - done)
            curves[0, candidate, u], curves[1, candidate, u] = done, snooze
            reward[candidate, u] = dismiss + done * (reward[candidate, u] - dismiss) + snooze * snooze_gain


@kernel(
    done="f4[candidate+, user]",
    snooze="f4[candidate, user]",
    log_median="f4[candidate, user]",
    position="u1[policy, user]",
    luck="f8[user]",
    stretch="f8[user]",
    action="makes u1[policy, user]",
    log_dwell="makes f8[policy, user]",
)
def react(
    users: range,
    done: Floats,
    snooze: Floats,
    log_median: Floats,
    position: Ints,
    luck: Floats,
    stretch: Floats,
    action: Ints,
    log_dwell: Floats,
) -> None:
    """What each user does with each policy's pick, as an `Action`, and how long doing it would take."""
    for policy in range(len(position)):
        for u in users:
            pick = min(position[policy, u], len(done) - 1)
            action[policy, u] = (luck[u] < done[pick, u]) + (luck[u] < done[pick, u] + snooze[pick, u])
            log_dwell[policy, u] = log_median[pick, u] + stretch[u]


@kernel(doing="f8[policy, user]", done="b1[policy, user]", longest="f8", dwell="makes i4[policy, user]")
def dwell_ms(users: range, doing: Floats, done: Bools, longest: float, dwell: Ints) -> None:
    for policy in range(len(doing)):
        for u in users:
            dwell[policy, u] = np.int32(min(doing[policy, u] * (1 if done[policy, u] else GLANCE), longest))
