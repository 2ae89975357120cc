"""From a sweep's sums to each setting's difference from the baseline."""

from simulations.stats.comparison import corrected_level, too_many_affected
from simulations.stats.estimate import Estimate
from simulations.sweeps.records import Point, Sums, SweepConfig, SweepResult


def measure(config: SweepConfig, sums: Sums) -> SweepResult:
    level = corrected_level(config.n_settings)
    values = config.run.scenario.rewards.values / config.run.n_rounds

    def point(setting: int) -> Point:
        users = int(sums.users[setting])
        if too_many_affected(users, config.run.n_users):
            return Point(users=users)
        estimate = Estimate.from_counts(users, sums.sums[setting], sums.products[setting], values)
        return Point(users=users, difference=estimate.mean, interval=estimate.interval(level))

    points = tuple(map(point, range(config.n_settings)))
    valid = {index: each.difference for index, each in enumerate(points) if each.difference is not None}
    return SweepResult(level=level, points=points, best=max(valid, key=valid.__getitem__, default=None))
