import pytest

from simulations.runs.judges.by_file.responses import MAX_BYTES, ResponsesRefused, read_responses

PLAIN = '{\n"a": "snooze",\n"b": {"action": "done", "dwell_ms": 45000}\n}\n'


def read(data, asked="ab", allow_missing=False):
    return read_responses(data if isinstance(data, bytes) else data.encode()).judgments(asked, allow_missing)


def problems(*arguments, **options):
    with pytest.raises(ResponsesRefused) as caught:
        read(*arguments, **options)
    return caught.value.problems


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.upper(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        f"```json\n{PLAIN}```".replace("\n", "\r\n"),
        f"Here they are:\n\n``` JSON \n{PLAIN}```\nAnything else?",
        f"```{' '.join(PLAIN.split())}```",
        '{" A ": " Snooze ", "b": {" Action": "done ", "dwellMs": " 45000", "reason": "```x```"}}',
        '{"a": {"action": "snooze", "dwell_ms": null}, "b": {"action": "done", "dwell_ms": 45000.9}}',
    ],
)
def test_the_way_a_file_is_written_makes_no_difference(data):
    assert read(data) == {"a": ("snooze", 60_000), "b": ("done", 45_000)}


def test_every_problem_is_listed():
    text = '{"a": "done", "A ": "done", "b": {"action": "snoze", "dwell_ms": -1}, "z": "done"}'
    repeated, action, dwell, unknown, missing = problems(text, "abc")
    assert repeated == '"a": the id is given 2 times.'
    assert action.startswith('"b": the action')
    assert action.endswith("Did you mean 'snooze'?")
    assert dwell.startswith('"b": dwell_ms')
    assert dwell.endswith("not -1.")
    assert unknown == '"z": no request has this id.'
    assert "1 of 3 requests: c." in missing


@pytest.mark.parametrize(
    "dwell", ['"long"', '"45,000"', "true", "null", "NaN", "1e999", "9" * 5000, "[1]", "-0.5"]
)
def test_a_dwell_that_is_not_a_usable_number_is_refused(dwell):
    (problem,) = problems(f'{{"a": {{"action": "done", "dwell_ms": {dwell}}}}}', "a")
    assert "dwell_ms must be a number from 0 to 86,400,000" in problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"a": {"action": "done", "dwell": 5}}', 'no field "dwell"'),
        ('{"a": {"action": "done", "Action": "dismiss"}}', "given twice"),
        ('{"a": {}}', "action is missing"),
        ('{"a": 2}', "not 2."),
        ('{"a": "\\u0000\\ud800"}', r'not "\u0000\ud800"'),
        ('[["a", "done"]]', "one object"),
        ('Here:\n```json\n{\n"a" "done"}\n```', "line 4"),
        ('```\n{"a": "done"}\n```\n```\n{"a": "snooze"}\n```', "more than one code fence"),
        (" \n", "empty"),
        (b"\x00\x00\x01\xff", "not text"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param(b" " * (MAX_BYTES + 1), "larger than 10 MB", id="large"),
    ],
)
def test_a_refusal_names_its_cause(data, cause):
    (problem,) = problems(data, "a")
    assert cause in problem


def test_allowing_missing_responses_allows_nothing_else():
    assert read('{"a": "dismiss", "b": null}', "abc", True) == {
        "a": ("dismiss", 60_000),
        "b": None,
        "c": None,
    }
    assert len(problems('{"a": "maybe", "z": "done"}', allow_missing=True)) == 2
