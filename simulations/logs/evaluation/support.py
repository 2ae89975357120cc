"""Whether the logger could have done all that the target does. No weight makes up for what it could not."""

from collections.abc import Iterator

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.figures import percent
from simulations.logs.evaluation.requirements import CERTAIN
from simulations.logs.evaluation.targets import Behaviour
from simulations.logs.importer.log import Log

# Up to this share of the target's decisions may be out of the logger's reach, with a warning.
TOLERATED = 0.01
# An action that the target would take this often, and the log never shows, is taken to be out of reach.
_TELLING_ABSENCE = 20


def check_support(behaviour: Behaviour, log: Log) -> list[str]:
    """Returns warnings, or refuses."""
    warnings = []
    for share, evidence in _gaps(behaviour, log):
        part = percent(share) if share >= 0.001 else "under 0.1%"
        text = f"The target takes actions that the logger never could, in {part} of its decisions"
        if share > TOLERATED:
            raise InvalidInput({"": f"{text}: {evidence}. The log says nothing about their reward."})
        warnings.append(f"{text}: {evidence}. The estimates miss their reward.")
    if not behaviour.chance.any():
        raise InvalidInput({"": "The target never takes a logged action, so the log says nothing about it."})
    return warnings


def _gaps(behaviour: Behaviour, log: Log) -> Iterator[tuple[float, str]]:
    """Each is a share of the target's decisions, and how it is known to be out of reach."""
    assert log.propensity is not None
    rows = len(log)
    forced = (log.propensity >= CERTAIN) & (behaviour.chance < CERTAIN)
    if forced.any():
        evidence = f"the propensity is 1 where the target might act otherwise ({forced.sum():,} of the rows)"
        yield float((1 - behaviour.chance[forced]).sum() / rows), evidence

    if (n_actions := behaviour.n_actions) and log.action:
        _, shown = np.unique(log.action.codes, return_counts=True)
        unseen = max(0, n_actions - len(shown))
        # In a large catalogue chance hides some actions, but then others are shown only once or twice.
        telling_together = shown.min() >= _TELLING_ABSENCE
        if unseen and rows * (unseen if telling_together else 1) / n_actions >= _TELLING_ABSENCE:
            yield unseen / n_actions, f"{rows:,} rows never show {unseen:,} of its {n_actions:,} actions"

    kinds = behaviour.kinds
    if kinds and kinds.offers and (named := [trait for trait in kinds.traits if trait.names]):
        n_kinds = len(kinds.traits[0].level)
        taken = np.bincount(kinds.logged, minlength=n_kinds)
        wanted = np.bincount(kinds.offers.kind, kinds.offers.chance, n_kinds)
        for trait in named:
            missed = np.bincount(trait.level, wanted) * (np.bincount(trait.level, taken) == 0)
            if missed.max() >= _TELLING_ABSENCE:
                yield float(missed.sum() / rows), f"the log never shows {trait.names[missed.argmax()]}"
