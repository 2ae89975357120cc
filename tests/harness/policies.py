from policies.algorithms.catalog import PolicySpec
from policies.algorithms.rule_text import parse_rule
from policies.selectors import version_named
from policies.services import register


def rules_of(*sentences):
    return tuple(map(parse_rule, sentences))


def spec_of(name="mine", **changes):
    settings = {"algorithm": "egreedy", "feature_set": "base", "parameters": {"epsilon": 0.2}}
    return PolicySpec(name=name, **settings | changes)


def registered(name="mine", **changes):
    return version_named(name) or register(spec_of(name, **changes), None)
