import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from django.core.management import call_command

from simulations import InvalidInput, analyze_experiment, compare, evaluate_log
from tests.harness.logs import engine_log, log_rows

COLUMNS = {"action": "item", "reward": "click", "propensity": "p"}


def by_command(tmp_path, *arguments):
    call_command(*arguments, "--out", tmp_path / "out.json", stdout=io.StringIO(), stderr=io.StringIO())
    return json.loads((tmp_path / "out.json").read_text())


@pytest.fixture
def clicks():
    chance = np.random.default_rng(0)
    item = chance.choice(["a", "b"], 2000, p=[0.8, 0.2])
    click = chance.random(2000) < np.where(item == "a", 0.1, 0.4)
    return pd.DataFrame({"item": item, "click": click.astype(int), "p": np.where(item == "a", 0.8, 0.2)})


@pytest.fixture
def visitors():
    chance = np.random.default_rng(0)
    arm = chance.choice(["old", "new"], 200)
    frame = {
        "arm": arm,
        "age": chance.integers(18, 70, 200),
        "sales": (arm == "new") + chance.normal(size=200),
    }
    return pd.DataFrame(frame, index=pd.Index([f"v{each}" for each in range(200)], name="visitor_id"))


@pytest.mark.django_db
def test_a_log_in_any_form_gives_what_the_command_gives(tmp_path, clicks):
    clicks.to_csv(file := tmp_path / "log.csv", index=False)
    expected = by_command(tmp_path, "logs", "evaluate", file, *(f"--{k}={v}" for k, v in COLUMNS.items()))
    assert expected["outcome"] == "better"
    typed = clicks.astype({"item": "category", "click": bool}).set_axis(np.arange(2000)[::-1] ** 2)
    for data in (clicks, typed, pa.table(clicks), clicks.to_dict("list"), file, str(file)):
        assert evaluate_log(data, **COLUMNS).to_dict() == expected


@pytest.mark.django_db
def test_a_policy_is_replayed_on_a_frame_with_lists_of_candidates(tmp_path):
    rows = log_rows(engine_log("random", n_users=40, n_rounds=10))
    (file := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    roles = {"action": "tip_id", "user": "user_id", "weekday": "day_of_week"}
    roles |= {role: role for role in ("reward", "propensity", "candidates", "hour")}
    flags = (f"--{role}={header}" for role, header in roles.items())
    expected = by_command(tmp_path, "logs", "evaluate", file, "--target-policy=priority-first", *flags)
    answer = evaluate_log(pd.DataFrame(rows), **roles, target_policy="priority-first")
    assert answer.to_dict() == expected
    assert answer.sentence in repr(answer)


@pytest.mark.django_db
def test_a_frame_with_odd_columns_gives_what_it_would_as_a_file(tmp_path, clicks):
    frame = clicks.rename_axis("person").assign(
        band=pd.cut(clicks.index % 10, [-1, 4, 9]), note=[1, "b", None, 2.5] * 500, empty=[{}] * 2000
    )
    frame.to_csv(file := tmp_path / "log.csv")
    named = {**COLUMNS, "user": "person"}
    assert evaluate_log(frame, **named, context=frame.columns[3:5]).to_dict() == (
        evaluate_log(file, **named, context=["band", "note"]).to_dict()
    )


def test_a_duration_needs_no_unit(clicks):
    timed = clicks.assign(reaction="done", dwell=pd.to_timedelta(60 + 600 * clicks.click, unit="s"))
    named = {"action": "item", "propensity": "p", "reaction": "reaction", "dwell": "dwell"}
    in_seconds = evaluate_log(timed.assign(dwell=timed.dwell.dt.total_seconds()), **named, dwell_unit="s")
    assert evaluate_log(timed, **named).to_dict()["estimates"] == in_seconds.to_dict()["estimates"]


def test_a_study_s_events_can_be_evaluated():
    result = compare(["random"], scenario="notifications", n_users=100)
    columns = {"action": "tip_content", "reward": "reward", "propensity": "propensity", "user": "user_id"}
    estimate = evaluate_log(result.events(), **columns).to_dict()["estimates"]["ips"]["value"]
    assert estimate == pytest.approx(result.summary["random"]["mean_reward"])


@pytest.mark.parametrize(
    ("change", "arguments", "field", "words"),
    [
        (lambda frame: frame.assign(p=frame.p.where(frame.index != 4)), {}, None, "5"),
        (lambda frame: frame, {"target_column": pd.Series([0.5, 0.5])}, "target_column", "name of a column"),
        (lambda frame: frame[:0], {}, None, "no rows"),
        (lambda frame: frame.to_numpy(), {}, "data", "not ndarray"),
        (lambda frame: frame, {"reward": "clicks"}, None, "clicks"),
        (lambda frame: frame, {"action": None}, "action", "what was chosen"),
        (lambda frame: frame, {"context": "item"}, "context", "a list"),
        (lambda frame: frame, {"rewards": "click"}, "rewards", "Did you mean 'reward'"),
        (lambda frame: frame, {"target_policy": "oracle"}, "target_policy", "oracle"),
        (lambda frame: frame, {"target_policy": len}, "target_policy", "target_column"),
    ],
)
def test_a_bad_log_or_argument_names_the_cause(clicks, change, arguments, field, words):
    with pytest.raises(InvalidInput) as raised:
        evaluate_log(change(clicks), **COLUMNS | arguments)
    assert words in (raised.value.problems[field] if field else str(raised.value))


@pytest.mark.django_db
def test_an_experiment_s_frame_gives_what_the_command_gives(tmp_path, visitors):
    visitors.to_csv(file := tmp_path / "test.csv")
    flags = "--control old --treatment arm --outcome sales --split equal --sustained-rounds 1"
    expected = by_command(tmp_path, "experiment", "analyze", file, *flags.split())
    analysis = analyze_experiment(
        visitors, control="old", treatment="arm", outcome="sales", split="equal", sustained_rounds=1
    )
    assert analysis.to_dict() == expected
    assert expected["covariates"] == ["age"]
    assert set(analysis.effects()["visitor_id"].to_pylist()) == set(visitors.index)
    assert "observed" in analysis._repr_html_()


@pytest.mark.parametrize(
    ("rounds", "arguments", "field", "words"),
    [
        (1, {"split": None}, "data.0", "(split=equal)"),
        (1, {"min_p_positive": 2}, "min_p_positive", "1"),
        (1, {"calibration": "gone.json"}, "calibration", "gone.json"),
        (1, {"calibration": {"a": 1}}, "calibration", "path"),
        (1, {"control": "older"}, "data.0", "older"),
        (0, {}, "data", "at least one"),
    ],
)
def test_a_bad_experiment_names_its_round_and_the_keyword_to_use(visitors, rounds, arguments, field, words):
    given = {"control": "old", "treatment": "arm", "outcome": "sales", "split": "equal"} | arguments
    with pytest.raises(InvalidInput) as raised:
        analyze_experiment([visitors] * rounds, **given)
    assert words in raised.value.problems[field]
