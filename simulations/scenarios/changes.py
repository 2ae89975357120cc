"""What differs between two scenarios, in words."""

from collections.abc import Iterator, Mapping

from simulations.records.scenario import Scenario

_MOST_NAMED = 5


def changes_in_words(before: Scenario, after: Scenario) -> str:
    """Empty if they are equal."""
    fields = [field for field, value in after if value != getattr(before, field)]
    if not fields:
        return ""
    sentences = [f"Changed {', '.join(fields)}.", *_by_name("feature", before.features, after.features)]
    for noun, old, new in (
        ("action", before.actions, after.actions),
        ("persona", before.personas, after.personas),
    ):
        sentences += _by_name(noun, {each.name: each for each in old}, {each.name: each for each in new})
    return " ".join([*sentences, *_of_memory(before, after)])


def _of_memory(before: Scenario, after: Scenario) -> Iterator[str]:
    if before.backlog and after.backlog:
        for name, value in after.backlog:
            if value != (earlier := getattr(before.backlog, name)):
                yield f"The backlog's {name} went from {earlier:g} to {value:g}."
    elif before.backlog or after.backlog:
        yield f"Turned the backlog {'on' if after.backlog else 'off'}."
    if before.users_can_leave != after.users_can_leave:
        yield "Users can now leave." if after.users_can_leave else "Users can no longer leave."


def _by_name(noun: str, before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    groups = {
        "Added": [name for name in after if name not in before],
        "Removed": [name for name in before if name not in after],
        "Edited": [name for name in after if name in before and before[name] != after[name]],
    }
    for verb, names in groups.items():
        if names:
            yield f"{verb} the {noun}{'s' * (len(names) > 1)} {listed([f'“{name}”' for name in names])}."


def listed(texts: list[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    more = len(texts) - _MOST_NAMED
    return separator.join(texts[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
