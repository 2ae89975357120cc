import pytest

from tests.harness.model_servers import OpenAIServer

DONE = {"action": "done", "dwell_ms": 45_000, "reason": "It is quick."}


@pytest.fixture
def model(settings):
    """The configured model. A test may replace its `script`."""
    with OpenAIServer(DONE) as server:
        yield server.configure(settings)


@pytest.fixture
def no_model(settings):
    settings.ANTHROPIC_API_KEY = settings.OO_LLM_URL = settings.OO_LLM_COMMAND = ""
