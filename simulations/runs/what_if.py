"""A finished run's verdict under other assumptions, with today's caveats."""

from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally
from simulations.runs.caveats import qualified
from simulations.stats.what_if import Assumptions, verdict_under

_LATER_EFFECTS = (
    "These users remember. A policy that learned from other rewards would make other picks, and so change "
    "what came later, which a what-if cannot show."
)


def changed_verdict(config: RunConfig, tally: Tally, assumptions: Assumptions) -> Verdict | None:
    """None if the assumptions are the run's own. Raises `TooFewUsers`."""
    own = Assumptions.of(config)
    if assumptions.has_mix_of(own) and assumptions.rewards == own.rewards:
        return None
    verdict = qualified(verdict_under(config, tally, assumptions), config)
    caveats = (*verdict.caveats, _LATER_EFFECTS) if config.scenario.remembers else verdict.caveats
    return verdict.model_copy(update={"caveats": caveats})
