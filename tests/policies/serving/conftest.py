import pytest

from tests.harness.serving import ServeCaller


@pytest.fixture
def serve(db):
    return ServeCaller("analyst")
