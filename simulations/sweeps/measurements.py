"""From a sweep's sums to each setting's difference from the baseline."""

from simulations.stats.comparison import corrected_level, too_many_affected
from simulations.stats.estimate import Estimate
from simulations.stats.retention import retention_difference
from simulations.sweeps.records import Point, Sums, SweepConfig, SweepResult


def measure(config: SweepConfig, sums: Sums) -> SweepResult:
    level = corrected_level(config.n_settings)
    values = config.run.scenario.rewards.values / config.run.n_rounds
    everyone = config.run.n_users if sums.reached is None else int(sums.reached)

    def point(setting: int) -> Point:
        users = int(sums.users[setting])
        if not users or too_many_affected(users, everyone):
            return Point(users=users)
        estimate = Estimate.from_counts(users, sums.sums[setting], sums.products[setting], values)
        retention = None
        if sums.departures is not None and config.run.scenario.users_can_leave:
            paired, kept, lost = sums.departures[:, [setting]]
            retention = retention_difference(paired, kept, lost, level)
        return Point(
            users=users, difference=estimate.mean, interval=estimate.interval(level), retention=retention
        )

    points = tuple(map(point, range(config.n_settings)))
    valid = {
        index: each.difference
        for index, each in enumerate(points)
        if each.difference is not None and not each.loses_users
    }
    return SweepResult(
        level=level,
        points=points,
        best=max(valid, key=valid.__getitem__, default=None),
        nobody_reached=not everyone,
    )
