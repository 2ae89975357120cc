"""Logs whose decisions the real library made, held against its own reading of them."""

import gzip
import json

import numpy as np
import pytest
from vowpalwabbit import LabelType, Workspace

from oo_admin.errors import InvalidInput
from simulations.logs.importer.guess import guess_mapping
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.read import preview_log, read_log

EVENT = {"_label_cost": -1, "_label_probability": 0.5, "_label_Action": 2, "a": [2, 1]}


def read(text, **columns):
    data = gzip.compress(text.encode())
    return read_log(data, ColumnMapping.checked(**guess_mapping(preview_log(data)) | columns))


def events(*changes):
    return "".join(json.dumps(EVENT | change) + "\n" for change in changes)


def as_lines(actions, chosen, cost, chance):
    words = [f"{at + 1}:{cost}:{chance}" if at == chosen else str(at + 1) for at in range(actions)]
    return f"{' '.join(words)} tag| morning"


def as_block(actions, chosen, cost, chance):
    labels = [f"0:{cost}:{chance} " if at == chosen else "" for at in range(actions)]
    return "shared |user morning\n" + "".join(f"{label}|item i{at}\n" for at, label in enumerate(labels))


def as_bare_block(*decision):
    return as_block(*decision).partition("\n")[2]


def as_event(actions, chosen, cost, chance):
    label = {"_label_cost": cost, "_label_probability": chance, "_label_Action": chosen + 1}
    order = [chosen + 1, *(at + 1 for at in range(actions) if at != chosen)]
    context = {"_multi": [{"item": {f"i{at}": 1}} for at in range(actions)]}
    return json.dumps(label | {"_labelIndex": chosen, "a": order, "c": context, "pdrop": 0.5})


@pytest.mark.parametrize(
    ("write", "flags"),
    [
        (as_lines, "--cb 4"),
        (as_block, "--cb_adf"),
        (as_bare_block, "--cb_adf"),
        (as_event, "--cb_adf --dsjson"),
    ],
)
def test_a_log_is_read_as_the_library_reads_it(write, flags):
    generator = np.random.default_rng(0)
    learner, parser = Workspace("--cb_explore_adf --epsilon 0.4 --quiet"), Workspace(f"{flags} --quiet")
    texts, counts, expected = [], generator.integers(2, 5, 60).tolist(), []
    for actions in counts:
        chances = np.array(learner.predict(as_block(actions, None, 0, 0)))
        chosen = int(generator.choice(actions, p=chances / chances.sum()))
        decision = actions, chosen, -int(generator.random() < 0.2 * chosen), float(chances[chosen])
        learner.learn(as_block(*decision))
        texts.append(write(*decision))
        parsed = parser.parse(texts[-1])
        examples = parsed if isinstance(parsed, list) else [parsed]
        labels = [
            each for example in examples for each in example.get_label(LabelType.CONTEXTUAL_BANDIT).costs
        ]
        [label] = [each for each in labels if each.probability > 0]
        expected.append((chosen + 1, -label.cost, label.probability))
        parser.finish_example(parsed)

    log = read("\n".join(texts))
    actions = np.array(log.action.labels, int)[log.action.codes]
    assert np.column_stack([actions, log.reward, log.propensity]) == pytest.approx(np.array(expected))
    assert log.candidates.counts.tolist() == counts
    assert not log.warnings


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("# log\n2:-1:0.5 | a\n| b\n2:-1:0.5 'x | a\n", ["not decisions were left out: 2, first at line 1"]),
        ("| a\n0:-1:0.5 | b\n\n| a\n| b\n\n\n| a\n0:-1:0.5 | b", ["were left out: 1, first at line 4"]),
        (
            '{"RewardValue": 1}\n' + events({}, {"_skipLearn": True}, {"_label_cost": None}, {}),
            ["not decisions were left out: 1", "_skipLearn", "no cost were left out: 1, first at line 4"],
        ),
    ],
)
def test_what_is_not_a_decision_is_counted(text, warnings):
    log = read(text)
    assert (log.reward.tolist(), log.action.labels) == ([1, 1], ("2",))
    assert all(part in warning for part, warning in zip(warnings, log.warnings, strict=True))


def test_a_line_that_lists_no_actions_allows_all():
    assert read("1:0:0.5 2 | a\n2:0:0.3 | a\n3:0:0.3 | a\n").candidates.counts.tolist() == [2, 3, 3]


def test_any_field_can_be_a_column_however_many_features_there_are():
    text = events(*({"c": {"user": {"id": f"u{at % 2}", f"f{at}": 1}}} for at in range(2_100)))
    assert read(text, user="c.user.id").user.labels == ("u0", "u1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (events({}, {"pdrop": 0.9}), "Line 2 has a pdrop of 0.9, and line 1 of 0"),
        (events({"pdrop": 1}), "below 1"),
        (events({"_original_label_cost": 0}), "apprentice"),
        ('{"c": {"_slots": []}, "_outcomes": [{"_label_cost": 0}]}', "CCB or slates"),
        ('{"_label_ca": {"cost": 0}}', "continuous"),
        (events({}, {})[:-9], "Line 2 .* cut off"),
        (events({}, {"_label_probability": 0}), "Line 2, column '_label_probability'"),
        (events({"_skipLearn": True}), "no decision with a cost.*_skipLearn"),
        ("ccb shared | a\nccb action | b\nccb slot 0:1:0.5 |\n", "CCB or slates"),
        ("slates shared 0.8 | a\n", "CCB or slates"),
        ("ca 1.5:0:0.2 | a\n", "continuous"),
        ("1:0:0.5 2.0 | a\n", "importance weight"),
        ("shared | u\n0:0:0.5 2 | a\n| b\n", "importance weight"),
        ("1:0:0.5 | a\n1:0 | a\n", "Line 2 .* action:cost:probability"),
        ("1:0:0.5 | a\n1:0:0.2", "Line 2 .* cut off"),
        ("shared | u\n0:0:0.5 | a\n| b\nshared | u\n", "Line 4 .* blank line"),
    ],
)
def test_what_would_change_the_estimate_is_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text)


@pytest.mark.parametrize("header", ["time|item", "shared|item", "|item"])
def test_a_table_with_bars_and_times_is_still_a_table(header):
    assert "item" in preview_log(f"{header}\n09:00:01|a\n".encode())
