"""A stand-in for a model in tuning, as a script for a server in `model_servers`.

As the policy it picks the first candidate, unless its playbook has one of the lines below.
"""

import json

HELPFUL = "Show an overdue task whenever there is one."
HARMFUL = "Keep clear of late tasks."
CHATTY = "Explain each pick in words instead of numbers."
SHORT = "Plan only the first round."
FROM_ONE = "Count positions from the number of candidates."


def adding(*rules):
    return {"edits": [{"kind": "add", "rule": rule, "rationale": "It earned more."} for rule in rules]}


def is_proposing(asked):
    return asked.system.startswith("You improve the playbook")


def proposing(answer):
    """A script that gives `answer` as the proposer, and plans as the policy."""
    return lambda asked: answer if is_proposing(asked) else plan(asked.system, asked.prompt)


def plan(system, prompt):
    parts = [part.splitlines()[1:] for part in prompt.split("\n\n") if part.startswith("Round ")]
    overdue = [[json.loads(line)["is_overdue"] for line in part] for part in parts]
    if CHATTY in system:
        return "I would start with the first task."
    if SHORT in system:
        return [0]
    if FROM_ONE in system:
        return [len(each) for each in overdue]
    if HELPFUL in system:
        return [each.index(max(each)) for each in overdue]
    return [each.index(min(each)) if HARMFUL in system else 0 for each in overdue]
