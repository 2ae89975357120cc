"""Whether settings make a policy. The registry and a study's inline policies ask the same."""

from pydantic import ValidationError

from oo_admin.errors import InvalidInput
from policies.algorithms.algorithm import Learner
from policies.algorithms.catalog import TRAINED, PolicySpec, algorithm_named
from policies.algorithms.features import FEATURE_SETS
from policies.algorithms.installed import Algorithm, PluginError, entry_points
from policies.algorithms.memory import without_memory
from policies.algorithms.playbook import MAX_RULES, conflict
from policies.algorithms.prose import prose_problem
from policies.algorithms.terms import MAX_TERMS, Term, TermError, parse_term
from policies.algorithms.trained import Trained


def checked_settings(spec: PolicySpec) -> PolicySpec:
    """With every parameter written out, so that a later change of a default cannot change the policy.

    Of the declared features, a learner keeps those that it reads. Raises `InvalidInput`.
    """
    if spec.prior and (spec.algorithm != TRAINED or spec.remote):
        raise InvalidInput({"prior": f"Only the algorithm '{TRAINED}' starts from a prior."})
    if spec.is_model:
        _check_model(spec)
        return spec
    if spec.prose:
        raise InvalidInput({"playbook": "Only a language model can follow prose."})
    _check_playbook(spec)
    if not spec.is_local:
        if spec.terms:
            raise InvalidInput({"terms": "A remote policy is sent every feature, so it takes no terms."})
        return spec
    try:
        algorithm = Trained if spec.prior else algorithm_named(spec.algorithm)
    except PluginError as error:
        untrained = spec.algorithm == TRAINED and TRAINED not in entry_points()
        problem = "A trained policy needs a prior, which training makes." if untrained else str(error)
        raise InvalidInput({"algorithm": problem}) from None
    check_inputs(spec, algorithm)
    if spec.prior and tuple(term.strip() for term in spec.feature_names) != spec.prior.terms:
        problem = "Its prior was trained on other terms. Keep those, or train again on these."
        raise InvalidInput({"feature_set" if spec.feature_set else "terms": problem})
    return spec.model_copy(
        update={
            "parameters": checked_parameters(algorithm, spec.parameters),
            "terms": tuple(term.strip() for term in spec.terms),
            "features": {
                name: each for name, each in without_memory(spec.features).items() if name in spec.reads
            },
        }
    )


def checked_parameters(algorithm: Algorithm, given: dict[str, float]) -> dict[str, float]:
    """With the defaults of the others. Raises `InvalidInput`."""
    try:
        parameters = algorithm.model_validate(given).model_dump()
    except ValidationError as error:
        problems = InvalidInput.from_pydantic(error, algorithm).problems
        raise InvalidInput({f"parameters.{name}": text for name, text in problems.items()}) from None
    return {name: float(value) for name, value in parameters.items()}


def check_inputs(spec: PolicySpec, algorithm: Algorithm) -> None:
    """Whether its feature set or terms suit the algorithm. Raises `InvalidInput`."""
    if not issubclass(algorithm, Learner):
        if spec.feature_set:
            problem = f"{algorithm.label} learns nothing, so it takes no feature set."
            raise InvalidInput({"feature_set": problem})
        if spec.terms:
            raise InvalidInput({"terms": f"{algorithm.label} learns nothing, so it takes no terms."})
        if undeclared := [f"'{name}'" for name in algorithm.reads if name not in spec.feature_list]:
            raise InvalidInput(
                {"features": f"Declare {', '.join(undeclared)}, for {algorithm.label} to read."}
            )
    elif spec.terms and spec.feature_set:
        raise InvalidInput({"terms": "Give either a feature set or terms, not both."})
    elif spec.terms:
        _check_terms(spec)
    elif spec.feature_set not in FEATURE_SETS:
        raise InvalidInput({"feature_set": f"Choose from {', '.join(FEATURE_SETS)}, or list terms."})


def _check_terms(spec: PolicySpec) -> None:
    if len(spec.terms) > MAX_TERMS:
        problem = f"A policy has at most {MAX_TERMS} terms, and this has {len(spec.terms):,}."
        raise InvalidInput({"terms": problem})
    seen: dict[Term, str] = {}
    for text in spec.terms:
        try:
            term = parse_term(text, spec.feature_list)
        except TermError as error:
            raise InvalidInput({"terms": str(error)}) from None
        if term in seen:
            raise InvalidInput({"terms": f"The term '{seen[term]}' is repeated."})
        seen[term] = text


def _check_playbook(spec: PolicySpec) -> None:
    rules = spec.playbook
    if len(rules) > MAX_RULES:
        raise InvalidInput({"playbook": f"A playbook has at most {MAX_RULES} rules."})
    for index, rule in enumerate(rules):
        if problem := rule.misfit(spec.feature_list) or conflict(rule, rules[:index]):
            raise InvalidInput({"playbook": f"Rule {index + 1}: {problem}"})


def _check_model(spec: PolicySpec) -> None:
    if spec.playbook or spec.parameters or spec.feature_set or spec.terms or spec.remote:
        raise InvalidInput({"algorithm": "A language model has no settings other than its prose."})
    for index, line in enumerate(spec.prose):
        if problem := prose_problem(line, spec.prose[:index]):
            raise InvalidInput({"playbook": f"Rule {index + 1}: {problem}"})
