"""Making what a server or a command wrote safe to store and show."""

from django.conf import settings

from oo_admin.text import storable

# Local servers take a word such as "none" for a key, and hiding that would damage answers.
_SHORTEST_SECRET = 8
_EXCERPT_LENGTH = 300


def cleaned(text: str) -> str:
    """Without keys, and without the characters that a database refuses."""
    for key in (settings.ANTHROPIC_API_KEY, settings.OO_LLM_API_KEY):
        if len(key) >= _SHORTEST_SECRET:
            text = text.replace(key, "[key]")
    return storable(text)


def excerpt(text: str, from_end: bool = False) -> str:
    """One short line. It is cleaned first, because half a key would not be recognised."""
    line = " ".join(cleaned(text).split())
    if len(line) <= _EXCERPT_LENGTH:
        return line
    return f"…{line[-_EXCERPT_LENGTH:]}" if from_end else f"{line[:_EXCERPT_LENGTH]}…"
