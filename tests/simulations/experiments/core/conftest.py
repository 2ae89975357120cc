import pytest

from simulations.experiments.core import tree


@pytest.fixture
def few_refits(monkeypatch):
    """The refits are most of a scripted round's time."""
    monkeypatch.setattr(tree, "REFITS", 2)
