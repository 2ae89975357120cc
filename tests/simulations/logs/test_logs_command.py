import io
import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.harness.logs import engine_log, log_rows

pytestmark = pytest.mark.django_db

OPEN_BANDIT = Path(__file__).parents[4] / "shared/data/open-bandit"
COLUMNS = "--action item --reward click --propensity p"
SMALL = "item,click,p,new\na,1,0.8,1\na,0,0.8,1\na,1,0.8,1\nb,1,0.2,0\n"


@pytest.fixture
def evaluate(tmp_path):
    def run(source, flags):
        if isinstance(source, str):
            (tmp_path / "log").write_text(source)
            source = tmp_path / "log"
        out, printed = tmp_path / "out.json", io.StringIO()
        call_command("logs", "evaluate", source, "--out", out, *flags.split(), stdout=printed, stderr=printed)
        result = json.loads(out.read_text())
        assert all(line in printed.getvalue() for line in (result["sentence"], *result["warnings"]))
        return result

    return run


@pytest.mark.skipif(not OPEN_BANDIT.is_dir(), reason="The Open Bandit sample is not beside the checkout")
@pytest.mark.parametrize("actions", ["--actions 34", ""])
def test_the_open_bandit_reference_values(evaluate, actions):
    flags = f"--action item_id --reward click --propensity propensity_score --target uniform {actions}"
    result = evaluate(OPEN_BANDIT / "men-bts.csv.gz", flags)
    assert (result["rows"], result["logged_mean"]) == (10_000, pytest.approx(0.0069, abs=1e-12))
    assert result["estimates"]["ips"]["value"] == pytest.approx(0.0030086263, abs=1e-9)
    assert result["estimates"]["snips"]["value"] == pytest.approx(0.0031894232, abs=1e-9)
    assert result["effective_sample_size"] == pytest.approx(655.7, abs=0.1)


def test_a_log_too_small_to_answer_still_gets_its_file_with_a_warning(evaluate):
    result = evaluate(SMALL, f"{COLUMNS} --target uniform --actions 2")
    assert result["estimates"]["ips"]["value"] == pytest.approx((2 * 0.5 / 0.8 + 0.5 / 0.2) / 4)
    low, high = result["estimates"]["snips"]["interval"]
    assert low < result["estimates"]["snips"]["value"] < high
    assert result["outcome"] == "unanswerable"
    assert result["warnings"]


def test_a_column_as_the_target(evaluate):
    result = evaluate(SMALL, f"{COLUMNS} --target-column NEW")
    assert result["estimates"]["snips"]["value"] == pytest.approx(2 / 3)


def test_a_registered_policy_as_the_target_with_rewards_from_reactions(evaluate):
    log = engine_log("random", n_users=30, n_rounds=5, tasks_per_round=3)
    result = evaluate(
        "\n".join(map(json.dumps, log_rows(log))),
        "--action tip_id --reaction action --dwell dwell_ms --propensity propensity --user user_id "
        "--time time --candidates candidates --context hour --target-policy random",
    )
    assert result["estimates"]["ips"]["value"] == pytest.approx(log.reward.mean())
    assert result["effective_sample_size"] == pytest.approx(len(log))


def test_flags_settle_what_the_file_leaves_open(evaluate):
    text = "item;click;p;day\na;1,500;0,500;01/02/2026\nb;2,500;0,500;03/02/2026\n"
    result = evaluate(text, f"{COLUMNS} --time day --decimal-mark comma --date-order day-first")
    assert result["logged_mean"] == 2


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (SMALL.replace("0.2", "0"), COLUMNS, "Row 5, column 'p'"),
        (SMALL.replace("0.2", "1").replace("0.8", "1"), COLUMNS, "Every propensity"),
        (SMALL, "--action item --reward click", "no propensities"),
        (SMALL, "--action item --propensity p", "--reward: "),
        (SMALL, f"{COLUMNS} --user visitor", "no column 'visitor'"),
        (SMALL, f"{COLUMNS} --actions 0", "--actions: "),
        (SMALL, f"{COLUMNS} --target-column new --actions 2", "--actions: "),
        (SMALL, f"{COLUMNS} --target-column click", "--target-column: "),
        (SMALL, f"{COLUMNS} --target-policy randon", "Did you mean 'random'"),
        (SMALL, f"{COLUMNS} --target-policy oracle", "--target-policy: "),
        (SMALL, f"{COLUMNS} --target-policy priority-first", "'priority'.*which the log lacks"),
        (Path("absent.csv"), COLUMNS, "Cannot read absent.csv"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(evaluate, tmp_path, text, flags, message):
    with pytest.raises(CommandError, match=message) as refusal:
        evaluate(text, flags)
    assert refusal.value.returncode == 2
    assert not (tmp_path / "out.json").exists()


def test_the_result_never_replaces_the_log(evaluate, tmp_path):
    with pytest.raises(CommandError, match="the log itself"):
        evaluate(SMALL, f"{COLUMNS} --out {tmp_path / 'log'}")
    assert (tmp_path / "log").read_text() == SMALL


@pytest.mark.parametrize("flags", ["", "--action action --reward cost --propensity probability"])
def test_a_log_of_vowpal_wabbit_needs_no_columns_and_holds_costs(evaluate, flags):
    result = evaluate(("1:-1:0.8 | a\n" * 4 + "2:0:0.2 | a\n| unlabelled\n") * 80, flags)
    assert (result["outcome"], result["estimates"]["ips"]["value"]) == ("worse", pytest.approx(0.5))
    assert "left out: 80" in result["warnings"][0]
