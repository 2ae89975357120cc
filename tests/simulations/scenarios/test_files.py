import io
import json
import re
from pathlib import Path

import pytest
from django.core.management import call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st

from oo_admin.commands import BadInput
from oo_admin.errors import InvalidInput
from simulations.runs.models import Run
from simulations.scenarios.files import read_scenario, write_scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.scenarios import scenario_with

MANUAL = Path(__file__).parents[3] / "docs" / "scenarios.md"
EXAMPLE = re.search(r"```toml\n(name = .*?)```", MANUAL.read_text(), re.S)[1]


def read(text):
    return read_scenario(io.BytesIO(text.encode()))


def as_json(**fields):
    return json.dumps(scenario_with().model_dump() | fields)


def persona(**fields):
    return as_json(personas=[{"name": "One", **fields}])


@pytest.mark.parametrize("extension", ["json", "toml"])
def test_a_shipped_scenario_survives_a_round_trip(extension):
    for scenario in shipped_scenarios().values():
        assert read(write_scenario(scenario, extension)) == scenario


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\x00")), st.floats(-20, 20))
@example("a\r\nb\rc \"\"\" ''' \\n \x7f\u2028 😀 # [x]", 0.1 + 0.2)
def test_awkward_text_and_numbers_survive_a_round_trip(prose, value):
    scenario = scenario_with(
        description=prose, personas=[{"name": '<b>"', "later": {"done": {"bias": value}}}]
    )
    for extension in ("json", "toml"):
        assert read(write_scenario(scenario, extension)) == scenario


OVERLAP = {"done": [{"up_to_ms": 9, "reward": 1}, {"up_to_ms": 5, "reward": 1}, {"reward": 0}]}
REFUSALS = {
    "personas.0.weight: Must be a finite number": persona(weight=float("nan")),
    "personas.0.weight: Must be at least 0": persona(weight=-1),
    "personas.0.weight: Must be a valid number": persona(weight=True),
    "personas.0.name: Must be on one line": persona(name="a\nb"),
    "personas.0.name: Must be a valid string": persona(name="\ud800"),
    "personas.0.wieght: There is no such field. Did you mean 'weight'?": persona(wieght=1),
    "personas.0.later.snoze: There is no such field. Did you mean 'snooze'?": persona(later={"snoze": {}}),
    "personas.0.later.done: 'evenin' is not a term. Did you mean 'evening'?": persona(
        later={"done": {"evenin": 1}}
    ),
    "personas.0.weight: Is given more than once": persona(weight=7).replace(
        '"weight": 7', '"weight": 7, "weight": 8'
    ),
    "personas: Must list at least 1, not 0": as_json(personas=[]),
    "rewards: The bands of done overlap": as_json(rewards=OVERLAP),
    "rewards.snooze: Must be a valid number": as_json(rewards={"snooze": False}),
    "Not valid JSON: Expecting value (at line 2": '{\n"name": }',
    "Not valid TOML: Invalid value (at line 2": "\nname = what\n",
    "Not valid TOML: Unterminated string (at line 1": 'name = "what',
    "The file is neither JSON nor TOML": f"```json\n{as_json()}\n```",
    "The file is empty": "\n",
    "The file must hold one scenario": f"[{as_json()}]",
    "The file is nested too deeply": '{"name": ' + "[" * 15_000,
    "The key on line 2 has more than 16 dotted parts": 'name = "x"\n' + " . ".join(["a", '"b"'] * 9) + " = 1",
    "The content is over the limit of 20,000 values": '{"personas": [' + "{}," * 10_000 + "{}]}",
    "The file holds a number with too many digits": "name = " + "9" * 5000,
    "The file is larger than the limit of 1 MB": " " * 1_000_001,
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_file_gets_one_message_that_names_the_cause(message):
    with pytest.raises(InvalidInput) as refusal:
        read(REFUSALS[message])
    assert str(refusal.value).startswith(message)
    assert len(refusal.value.problems) == 1


@pytest.mark.parametrize(
    "text", [persona(**{"\ud800": 1}), persona(later={"done": {"\ud800": 1}})], ids=["field", "term"]
)
def test_half_a_character_in_a_key_gives_a_message_that_can_be_shown(text):
    with pytest.raises(InvalidInput) as refusal:
        read(text)
    assert str(refusal.value).encode().startswith(b"personas.0")


def test_simulate_runs_the_manuals_example_without_storing_it(transactional_db, tmp_path):
    path = tmp_path / "owls.toml"
    path.write_text(EXAMPLE, encoding="utf-8-sig", newline="\r\n")
    call_command("simulate", "--scenario", str(path))
    assert Run.objects.get().config.scenario.personas[0].preferences.done["evening*overdue"] == 0.8
    assert not StoredScenario.objects.exists()


@pytest.mark.parametrize("name", ["missing.toml", "."])
def test_simulate_names_a_file_that_it_cannot_read(db, tmp_path, name):
    with pytest.raises(BadInput, match=re.escape(f"--scenario: {tmp_path / name}: Cannot read")):
        call_command("simulate", "--scenario", str(tmp_path / name))
    assert not Run.objects.exists()
