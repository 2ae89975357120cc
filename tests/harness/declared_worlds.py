"""Small scenarios with declared features, as JSON, each with one planted effect."""

from simulations.scenarios.shipped import shipped_scenarios

FEATURES = {
    "commuting": {"of": "context", "share": 0.5},
    "effort": {"of": "task", "low": 2, "high": 90},
    "channel": {"of": "task", "levels": {"call": 1, "text": 2, "desk": 1}},
}
BY_CHANNEL = {
    "name": "by-channel",
    "algorithm": "linucb",
    "parameters": {"alpha": 0.5},
    "terms": ["channel=call", "channel=text", "channel=desk"],
}


def task_world(features=FEATURES, **done):
    tasks = shipped_scenarios()["default"].model_dump(mode="json")["tasks"]
    personas = [{"name": "Everyone", "preferences": {"done": done}}]
    return {"name": "planted", "features": features, "tasks": tasks, "personas": personas}


def catalogue_world(n_actions=3, **done):
    return {
        "name": "catalogue",
        "features": {"commuting": FEATURES["commuting"]},
        "actions": [{"name": f"Note {number}"} for number in range(n_actions)],
        "personas": [{"name": "Everyone", "preferences": {"done": done}}],
    }


def widest_study(n_policies, **fields):
    """A run's fields at the limits: 40 features of the task, and 64 terms in each policy."""
    features = {f"f{number}": {"of": "task", "low": 0, "high": 1000} for number in range(40)}
    terms = [*features, *(f"f{number}*f{number + 1}" for number in range(24))]
    policies = [{"name": f"p{n}", "algorithm": "linucb", "terms": terms} for n in range(n_policies)]
    return {"scenario": task_world(features, **dict.fromkeys(terms, 0.1)), "policies": policies, **fields}
