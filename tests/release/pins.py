"""What each release promised, as text files with one fact on a line: `v1/pins/commands.txt` and so on.

A fact may be added to the product, but no pinned one may go. To pin a later release, run this at its commit:

    PIN_RELEASE=v3 .venv/bin/pytest tests/release/test_surface.py tests/release/test_digests.py

A release pins only what no earlier one has. Files that are already there are never written again.
"""

import os
from pathlib import Path

RELEASES = Path(__file__).parent
REQUIRES = " requires: "


def requires(subject, names):
    """The fact that a caller must give these. It still holds when fewer are needed, but not when more are."""
    return f"{subject}{REQUIRES}{' '.join(sorted(names)) or 'nothing'}"


def assert_pins_hold(topic, facts):
    """Fail with every line that some release pinned under `topic` and that is not among today's `facts`."""
    facts = set(facts)
    if release := os.environ.get("PIN_RELEASE"):
        pinned = {pin for file in _files(topic) for pin in _pins(file)}
        _write(RELEASES / release / "pins" / f"{topic}.txt", facts - pinned)
    files = _files(topic)
    assert files, f"No release has pinned {topic}."
    lost = [
        f"{file.relative_to(RELEASES)}: {pin}"
        for file in files
        for pin in _pins(file)
        if pin not in facts and not _asks_for_less(pin, facts)
    ]
    if lost:
        raise AssertionError("\n".join(["These were released, and no longer hold:", *lost]))


def _files(topic):
    return sorted(RELEASES.glob(f"v*/pins/{topic}.txt"))


def _pins(file):
    return file.read_text(encoding="utf-8").splitlines()


def _asks_for_less(pin, facts):
    if REQUIRES not in pin:
        return False
    subject, _, names = pin.partition(REQUIRES)
    start, allowed = subject + REQUIRES, {*names.split(), "nothing"}
    return any(set(fact.removeprefix(start).split()) <= allowed for fact in facts if fact.startswith(start))


def _write(file, facts):
    if facts and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{fact}\n" for fact in sorted(facts)), encoding="utf-8")
