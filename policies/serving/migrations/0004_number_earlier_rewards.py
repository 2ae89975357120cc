"""Makes each user's history from the rewards that the log already has. No state's weights change."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import migrations
from django.db.models import Max

_USERS_AT_ONCE = 200


def number_rewards(apps: Any, editor: Any) -> None:
    decisions, states = apps.get_model("serving.Decision"), apps.get_model("serving.UserState")
    histories = apps.get_model("serving.History")
    as_stored = decisions._meta.get_field("reward_features").get_db_prep_save
    audited = _audited_resets(apps)
    rewarded = decisions.objects.filter(reward__isnull=False)
    users = list(rewarded.filter(via_active=True).values_list("user_id", flat=True).distinct())

    for first in range(0, len(users), _USERS_AT_ONCE):
        some = users[first : first + _USERS_AT_ONCE]
        rewards, numbered, made, holders = _rewards(rewarded.filter(user_id__in=some)), [], {}, []
        for (user_id, simulated), rows in rewards.items():
            past = [row for row in rows if row["via_active"]]
            made[user_id, simulated] = histories(user_id=user_id, simulated=simulated, length=len(past))
            for position, row in enumerate(past, 1):
                numbered.append((position, as_stored(row["features"], editor.connection), row["pk"]))

        for state in states.objects.filter(user_id__in=some).defer("arrays"):
            rows = rewards.get((state.user_id, state.simulated), [])
            own = [row for row in rows if row["policy"] == state.policy_id]
            # Every reward taught its decision's policy, so a state that has fewer was reset.
            lost = own[: max(len(own) - state.pulls, 0)]
            if any(row["via_active"] for row in own[len(lost) :]):
                holders.append(state.pk)
            if not lost:
                continue
            # The audit log has the exact time, unless its entry went with a deleted account.
            latest = lost[-1]["rewarded_at"] if state.pulls else state.updated_at
            reset_at = max(latest, audited.get(str(state.pk), latest))
            position = sum(row["via_active"] and row["rewarded_at"] <= reset_at for row in rows)
            states.objects.filter(pk=state.pk).update(history_position=position)
            if any(row["via_active"] for row in lost):
                history = made[state.user_id, state.simulated]
                history.forgotten = max(history.forgotten, position)

        histories.objects.bulk_create(made.values())
        states.objects.filter(pk__in=holders).update(holds_history=True)
        with editor.connection.cursor() as cursor:
            update = "UPDATE serving_decision SET history_position = %s, reward_features = %s WHERE id = %s"
            cursor.executemany(update, numbered)


def _audited_resets(apps: Any) -> dict[str, datetime]:
    """When each state was last reset, by its id."""
    entries = apps.get_model("admin.LogEntry").objects.filter(
        content_type__model="userstate", change_message__startswith="Reset."
    )
    return dict(entries.order_by().values_list("object_id").annotate(Max("action_time")))


def _rewards(decisions: Any) -> dict[tuple[str, bool], list[dict[str, Any]]]:
    """By user and by whether they were simulated, oldest first."""
    found = defaultdict(list)
    for row in _rows(decisions):
        found[row["user_id"], row["simulated"]].append(row)
    return found


def _rows(decisions: Any) -> Iterator[dict[str, Any]]:
    columns = ("pk", "user_id", "simulated", "policy", "via_active", "rewarded_at", "hour", "weekday")
    for row in decisions.order_by("rewarded_at", "pk").values(*columns, "tip_id", "candidates").iterator():
        tip = next(each for each in row.pop("candidates") if each["id"] == row["tip_id"])
        del tip["id"]
        yield row | {"features": tip | {"hour_of_day": row["hour"], "day_of_week": row["weekday"]}}


def drop_histories(apps: Any, editor: Any) -> None:
    apps.get_model("serving.History").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("serving", "0003_user_histories"),
    ]

    operations = [migrations.RunPython(number_rewards, drop_histories)]
