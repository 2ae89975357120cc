"""Whether today's answer still holds all that a release gave."""

import math

# Stands for a value that has to be there, and may be anything: a new id, a time, a sentence.
ANY = "<any>"


def losses(released, today, path=""):
    """A line for each released value that is missing or has changed. Added fields are no loss."""
    if released == ANY:
        return
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key in today:
                yield from losses(value, today[key], f"{path} > {key}")
            else:
                yield f"{path} > {key} is missing"
    elif isinstance(released, list) and isinstance(today, list):
        if len(released) != len(today):
            yield f"{path} had {len(released)} items, and has {len(today)}"
        else:
            for index, pair in enumerate(zip(released, today, strict=True)):
                yield from losses(*pair, f"{path} > {index}")
    elif not _same(released, today):
        yield f"{path} was {released!r:.200}, and is {today!r:.200}"


def _same(released, today):
    if isinstance(released, float) and isinstance(today, int | float):
        both_unknown = math.isnan(released) and math.isnan(today)
        # Processors differ in the last bits.
        return both_unknown or math.isclose(released, today, rel_tol=1e-6, abs_tol=1e-9)
    return released == today
