"""The models that the operator has set up."""

from contextlib import suppress

from django.conf import settings

from oo_admin.errors import InvalidInput
from oo_admin.model_spec import ModelSpec

DEFAULT_ANTHROPIC_MODEL = "claude-haiku-5-5"


def configured_model() -> ModelSpec:
    if settings.OO_LLM_URL:
        if not settings.OO_LLM_MODEL:
            raise InvalidInput({"": "Set OO_LLM_MODEL to the name of a model that OO_LLM_URL serves."})
        return ModelSpec(backend="openai", model=settings.OO_LLM_MODEL, url=settings.OO_LLM_URL)
    if not settings.ANTHROPIC_API_KEY:
        raise InvalidInput(
            {
                "": "No language model is set up. Set ANTHROPIC_API_KEY, "
                "or OO_LLM_URL and OO_LLM_MODEL for an OpenAI-compatible server."
            }
        )
    return ModelSpec(
        backend="anthropic",
        model=settings.OO_LLM_MODEL or DEFAULT_ANTHROPIC_MODEL,
        url=settings.ANTHROPIC_BASE_URL,
    )


def configured_command() -> ModelSpec:
    if not settings.OO_LLM_COMMAND:
        raise InvalidInput(
            {"": "No command is set up. Set OO_LLM_COMMAND to one that reads a prompt on standard input."}
        )
    return ModelSpec(backend="command", command=settings.OO_LLM_COMMAND)


def available_models() -> dict[str, ModelSpec]:
    """What a form may offer."""
    available = {}
    for name, configured in (("llm", configured_model), ("command", configured_command)):
        with suppress(InvalidInput):
            available[name] = configured()
    return available
