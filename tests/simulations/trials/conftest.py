import pytest


@pytest.fixture(autouse=True)
def _count_to_the_end(monkeypatch):
    """On a busy machine the chore would leave some tips for its next turn."""
    monkeypatch.setattr("simulations.trials.monitor._SECONDS_TO_COUNT", 600)
