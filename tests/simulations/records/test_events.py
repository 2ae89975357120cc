import pytest

from simulations.records.event_rows import all_event_rows
from simulations.records.events import Events
from tests.harness.engine import assert_same_arrays, config_of, played


@pytest.mark.parametrize(("n_users", "n_rounds", "n_tasks"), [(1, 1, 1), (7, 5, 100), (900, 30, 3)])
def test_events_come_back_from_parquet_unchanged(n_users, n_rounds, n_tasks):
    config = config_of(
        "thompson-v1", "egreedy-v1", n_users=n_users, n_rounds=n_rounds, tasks_per_round=n_tasks
    )
    events = played(config).events
    assert_same_arrays(Events.from_parquet(events.to_parquet(), n_users).arrays(), events.arrays())


def test_a_damaged_batch_is_refused():
    data = bytearray(played(config_of("random", n_users=200)).events.to_parquet())
    data[len(data) // 2] ^= 1
    with pytest.raises(OSError, match="checksum"):
        Events.from_parquet(bytes(data), 200)


def test_a_row_describes_the_task_that_was_picked():
    config, users = config_of("random", "egreedy-v1", n_users=20, n_rounds=3), range(10, 14)
    simulation = played(config, users)
    (table,) = all_event_rows(config, users, simulation.events)
    assert table.num_rows == 24
    for row in table.to_pylist():
        user, position = users.index(int(row["user_id"][1:])), int(row["tip_id"].rpartition("t")[2])
        now = simulation.world.scene(row["round"]).situation
        assert (
            position
            == simulation.events.position[config.policy_names.index(row["policy"]), row["round"], user]
        )
        assert (row["hour"], row["day_of_week"]) == (now.hour[user], now.weekday[user])
        assert row["priority"] == now.priority[position, user]
        assert row["is_overdue"] == now.overdue[position, user]
        assert row["task_age_days"] == now.age_days[position, user]
        assert row["tip_content"] in config.scenario.tasks[row["priority"] - 1].titles
