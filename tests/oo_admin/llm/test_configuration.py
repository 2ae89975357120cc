import pytest

from oo_admin import environment
from oo_admin.errors import InvalidInput
from oo_admin.llm.configuration import available_models, configured_command, configured_model


def test_with_nothing_set_up_the_refusal_says_what_to_set():
    assert available_models() == {}
    with pytest.raises(InvalidInput, match="ANTHROPIC_API_KEY"):
        configured_model()
    with pytest.raises(InvalidInput, match="OO_LLM_COMMAND"):
        configured_command()


def test_a_key_alone_gives_haiku_and_a_url_takes_its_place(settings):
    settings.ANTHROPIC_API_KEY = "sk-secret-key"
    assert "haiku" in available_models()["llm"].label
    assert "secret" not in configured_model().model_dump_json()

    settings.OO_LLM_URL = "http://127.0.0.1:1/v1"
    with pytest.raises(InvalidInput, match="OO_LLM_MODEL"):
        configured_model()
    settings.OO_LLM_MODEL = "small"
    assert (configured_model().backend, configured_model().label) == ("openai", "small")


def test_a_commands_label_shows_none_of_it(settings):
    settings.OO_LLM_COMMAND = "TOKEN=secret judge"
    spec = available_models()["command"]

    assert spec.command == "TOKEN=secret judge"
    assert "secret" not in f"{spec.label} {spec} {spec!r}"


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.model_url, "http://me:secret@localhost/v1"),
        (environment.model_url, "http://localhost/v1?key=secret"),
        (environment.model_url, "localhost/secret"),
        (environment.key, "secret\nmore"),
    ],
)
def test_a_bad_setting_is_refused_without_being_repeated(monkeypatch, read, value):
    monkeypatch.setenv("OO_LLM_X", value)

    with pytest.raises(environment.BadSetting, match="OO_LLM_X") as refusal:
        read("OO_LLM_X")
    assert "secret" not in str(refusal.value)
