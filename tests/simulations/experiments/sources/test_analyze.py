import csv
import io
import json
import re
from functools import partial

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from oo_admin.figures import signed
from simulations.experiments.core.plan import Plan
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.model.forest import fit_forest
from simulations.experiments.model.sizes import ForestSize
from simulations.experiments.sources import analysis

pytestmark = pytest.mark.django_db

HEADER = "visitor_id,cell,treatment,outcome,propensity_old,propensity_new,device\n"


@pytest.fixture(autouse=True)
def fits(monkeypatch, tmp_path):
    """Two rounds in the current folder, where `new` helps on phones and harms elsewhere. Lists the fits."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name in "ab":
        lines = [HEADER]
        for number in range(300):
            treatment, device = rng.choice(["old", "new"]), rng.choice(["phone", "desktop"])
            chance = 0.45 if treatment == "old" else 0.85 if device == "phone" else 0.05
            lines.append(
                f"{name}{number},explore,{treatment},{int(rng.random() < chance)},0.5,0.5,{device}\n"
            )
        (tmp_path / f"{name}.csv").write_text("".join(lines))
    fitted = []

    def small(sample, size, seed):
        fitted.append(len(sample.outcomes))
        return fit_forest(sample, ForestSize(10, 10, 5, 20, 40), seed)

    monkeypatch.setattr(analysis, "step", partial(analysis.step, fitter=small))
    return fitted


def analyze(*words):
    out, err = io.StringIO(), io.StringIO()
    call_command(
        "experiment", "analyze", "--control", "old", "--out", "r.json", *words, stdout=out, stderr=err
    )
    return out.getvalue(), err.getvalue()


def write_calibration(path, metric):
    nominal = (0.1, 0.5, 0.999)
    calibration = Calibration(
        metric=metric, n_treatments=2, n_experiments=9, nominal=nominal, actual=(0.05, 0.3, 0.95)
    )
    path.write_text(calibration.model_dump_json())


def test_it_finds_whom_a_treatment_helps(tmp_path):
    out, err = analyze("a.csv", "b.csv", "--effects", "e.csv", "--next-plan", "p.json")

    result = json.loads((tmp_path / "r.json").read_text())
    assert [set(each) for each in result["segments"]] == [{"rule", "share", "stability", "lifts"}] * 2
    assert result["covariates"] == ["device"]
    for kind in ("observed", "model"):
        figure = result["lifts"]["new"][kind]
        assert -0.15 < figure["low"] < figure["value"] < figure["high"] < 0.15
        assert re.search(f"{kind} +{re.escape(signed(figure['value']))}", out)
    [candidate] = result["graduation_candidates"]
    assert (candidate["treatment"], result["confidence"]) == ("new", "high")
    assert candidate["rule"] in ("device is phone", "device is not desktop")
    assert out.splitlines()[0] == result["summary"]
    assert err.count("Warning") == err.count("not calibrated") == 1
    effects = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert list(effects[0]) == ["visitor_id", "treatment", "lift", "low", "high"]
    assert len(effects) == 600
    assert all(float(row["low"]) < float(row["lift"]) < float(row["high"]) for row in effects)
    assert Plan.model_validate_json((tmp_path / "p.json").read_text()).round_index == 2


def test_the_graduation_rule_can_be_set(tmp_path):
    def candidates(*flags):
        analyze("a.csv", *flags)
        return len(json.loads((tmp_path / "r.json").read_text())["graduation_candidates"])

    assert candidates() == 0
    assert candidates("--sustained-rounds", "1") == 1
    assert candidates("--sustained-rounds", "1", "--min-lift", "0.9") == 0
    why = json.loads((tmp_path / "r.json").read_text())["not_yet"]["new"]
    assert (why["blocked_by"][0], why["more_visitors"]) == ("min_lift", "no")
    assert why["observed"]["low"] > 0


def test_an_outlier_is_named_with_the_cap_that_tames_it(tmp_path):
    with (tmp_path / "a.csv").open("a") as file:
        file.write("typo,explore,old,9999999,0.5,0.5,phone\n")
    out, _ = analyze("a.csv")
    assert "visitor typo in round 1, with 9,999,999" in out
    assert "add --outcome-cap 1." in out
    out, _ = analyze("a.csv", "--outcome-cap", "1", "--sustained-rounds", "1")
    assert "new is ready to graduate" in out
    assert "typo" not in out


def test_a_calibration_widens_the_intervals_of_the_same_lifts(tmp_path):
    write_calibration(tmp_path / "c.json", "orders")
    analyze("a.csv", "--effects", "raw.csv")
    _, err = analyze("a.csv", "--effects", "wide.csv", "--calibration", "c.json", "--metric", "orders")

    raw, wide = (
        np.loadtxt(name, delimiter=",", skiprows=1, usecols=(2, 3)) for name in ("raw.csv", "wide.csv")
    )
    assert (wide[:, 0] == raw[:, 0]).all()
    assert (wide[:, 1] < raw[:, 1]).all()
    assert err.count("Warning") == err.count("another version of the model") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.csv", "bad.csv"], r"bad\.csv: Row 2, column 'outcome', has '1e300'"),
        (["a.csv", "a.csv"], r"a\.csv: Row 2, column 'visitor_id'.*earlier round"),
        (["a.csv", "absent.csv"], r"absent\.csv"),
        (["a.csv", "--control", "older"], "The control 'older' is not in the file"),
        (["a.csv", "--seed", "-1"], "--seed: Must be at least 0"),
        (["a.csv", "--outcome-cap", "0"], "--outcome-cap: Must be greater than 0"),
        (["a.csv", "--min-lift", "nan"], "--min-lift"),
        (["a.csv", "--effects", "a.csv"], "--effects: a.csv is already an input"),
        (["a.csv", "--effects", "no/e.csv"], "--effects: the folder no does not exist"),
        (["a.csv", "--calibration", "b.csv"], "--calibration: b.csv is not a calibration"),
        (["a.csv", "--calibration", "c.json"], "orders"),
    ],
)
def test_bad_input_is_refused_before_any_fit(tmp_path, fits, words, message):
    (tmp_path / "bad.csv").write_text(HEADER + "x,explore,old,1e300,0.5,0.5,phone\n")
    write_calibration(tmp_path / "c.json", "orders")

    with pytest.raises(CommandError, match=message) as refusal:
        analyze(*words)

    assert refusal.value.returncode == 2
    assert fits == []
    assert not (tmp_path / "r.json").exists()


def test_an_export_graduates_under_its_split_and_never_under_another(tmp_path):
    rng = np.random.default_rng(1)
    new = rng.random(800) < 0.5
    spend = (rng.random(800) < 0.2 + 0.3 * new) * rng.uniform(15, 25, 800)
    rows = (
        f"{'new' if each else 'old'},{value:.2f},{value > 0},{rng.integers(9)}"
        for each, value in zip(new, spend, strict=True)
    )
    (tmp_path / "ab.csv").write_text("\n".join(["group,spend,paid,age", *rows]))

    def result(split):
        flags = ("--treatment", "group", "--outcome", "spend", "--sustained-rounds", "1", "--split", split)
        _, err = analyze("ab.csv", *flags)
        assert "'paid' gives away the outcome" in err
        return json.loads((tmp_path / "r.json").read_text())

    right, wrong = result("equal"), result("old=0.6,new=0.4")
    assert right["covariates"] == ["age"]
    assert right["graduation_candidates"][0]["lift"]["value"] == pytest.approx(6, abs=1.5)
    assert (wrong["graduation_candidates"], wrong["confidence"]) == ([], "low")
    assert wrong["summary"].startswith("Cannot say")
    assert "a split that gives it 60.0%" in wrong["summary"]
