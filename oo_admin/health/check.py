"""What a health check is. An app lists its own in `settings.OO_HEALTH_CHECKS`."""

from collections.abc import Callable
from dataclasses import dataclass


class Unhealthy(Exception):
    """Raised by a probe, with what is wrong in words."""


@dataclass(frozen=True)
class Check:
    name: str
    # Returns a summary if all is well.
    probe: Callable[[], str]
    # What a failure means, and what to do.
    advice: str
    needs_database: bool = True
