"""A finished run's verdict under other assumptions, with today's caveats."""

from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally
from simulations.runs.caveats import qualified
from simulations.stats.what_if import Assumptions, verdict_under


def changed_verdict(config: RunConfig, tally: Tally, assumptions: Assumptions) -> Verdict | None:
    """None if the assumptions are the run's own. Raises `TooFewUsers`."""
    own = Assumptions.of(config)
    if assumptions.has_mix_of(own) and assumptions.rewards == own.rewards:
        return None
    return qualified(verdict_under(config, tally, assumptions), config)
