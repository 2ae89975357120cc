"""The terms that a prior is trained on, and the policy that starts from it."""

from collections.abc import Mapping, Sequence

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import TRAINED, PolicySpec
from policies.algorithms.feature_list import BIAS, DEFAULT_FEATURES, Feature, mismatch
from policies.algorithms.features import FEATURE_SETS, HOUR_TERMS, WEEKDAY_TERMS, TermSet
from policies.algorithms.memory import without_memory
from policies.algorithms.prior import Prior
from policies.algorithms.situation import Situation
from policies.algorithms.terms import MAX_TERMS, parse_term
from policies.algorithms.validation import checked_settings

_WAVES = {"hour": HOUR_TERMS, "weekday": WEEKDAY_TERMS}


def default_terms(features: Mapping[str, Feature]) -> tuple[str, ...]:
    """The bias, every feature, and each of the moment or the user times each of the task, as far as they fit.

    The task's come first, and declared features before the time. The default five give the set `detailed`.
    """
    if features.keys() == DEFAULT_FEATURES.keys():
        return FEATURE_SETS["detailed"].names
    if not any(each.of_task for each in features.values()):
        raise InvalidInput({"": "The data has no feature of the tasks, so every tip would score the same."})
    factors = {
        name: _WAVES.get(name) or [f"{name}={level}" for level in features[name].level_names] or [name]
        for name in sorted(features, key=lambda name: (name in _WAVES, name))
    }
    room, own = MAX_TERMS - 1 - ("age" in features), list[str]()
    # A category with too many levels gives way to the narrower features.
    for each in sorted((each for name, each in factors.items() if features[name].of_task), key=len):
        own += each if len(own) + len(each) <= room else []
    if not own:
        problem = f"No feature of the tasks fits into the {MAX_TERMS} terms that a policy may have."
        raise InvalidInput({"terms": f"{problem} List the terms to train on."})
    terms = [BIAS, *own, *["fresh"] * ("age" in features)]
    for name, each in factors.items():
        group = [*each, *(f"{shared}*{task}" for shared in each for task in own)]
        if not features[name].of_task and len(terms) + len(group) <= MAX_TERMS:
            terms += group
    return tuple(terms)


class Inputs:
    """`features` are all that the data has, the default ones included. Raises `InvalidInput`."""

    def __init__(self, features: Mapping[str, Feature], terms: Sequence[str] = ()) -> None:
        declared = {
            name: each for name, each in without_memory(features).items() if name not in DEFAULT_FEATURES
        }
        terms = tuple(terms) or default_terms(features)
        # Any learner's terms are checked alike.
        self._like = checked_settings(PolicySpec(name="", algorithm="linucb", terms=terms, features=declared))
        self.terms = self._like.terms
        if lacking := mismatch(self._like.reads, features, "the data"):
            raise InvalidInput({"terms": f"These terms need {lacking}."})
        self.features, self.reads = self._like.feature_list, self._like.reads
        parsed = {term: parse_term(term, self.features) for term in self.terms}
        alone = (term for term, each in parsed.items() if len(each.factors) < 2)
        self.main_terms = tuple(term for term in alone if term == BIAS or parsed[term].of_task)
        if not any(each.of_task for each in parsed.values()):
            raise InvalidInput({"terms": "No term is about the task, so every tip would score the same."})
        self.remembered = self._like.remembered
        self._encoder = TermSet(self.terms, self.features)

    def values(self, shown: Situation) -> Floats:
        """The terms of the one candidate in each row: [term, row]."""
        return self._encoder.encode(shown).values()[:, 0]

    def policy(self, name: str, prior: Prior, description: str = "", **parameters: float) -> PolicySpec:
        """Ready to be registered. Raises `InvalidInput`."""
        feature_set = next((key for key, each in FEATURE_SETS.items() if each.names == self.terms), None)
        spec = PolicySpec(
            name=name,
            algorithm=TRAINED,
            feature_set=feature_set,
            terms=() if feature_set else self.terms,
            features=self._like.features,
            parameters=parameters,
            prior=prior,
            description=description,
        )
        return checked_settings(spec)
