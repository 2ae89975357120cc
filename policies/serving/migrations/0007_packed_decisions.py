"""Copies the decision log into a smaller table, a few rows at a time but in one transaction.

To change the rows in place would leave PostgreSQL's table larger than it was.
"""

import json
import logging
from typing import Any

from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone

from policies.serving.models import HasNote
from policies.serving.packed_json import PackedJSONField, pack

logger = logging.getLogger(__name__)

_OLD, _NEW = "serving_decision", "serving_packeddecision"
_CHANGED = ("context", "candidates", "memory", "reward_features", "reward_key")
# SQLite may allow a statement no more than 999 values.
_AT_ONCE = 160
_WORTH_A_WORD = 100_000
_COUNTED = [(0, "Nothing"), (1, "Tip"), (2, "Tip And Reward")]
_DELIVERIES = [
    ("waiting", "Waiting to be sent"),
    ("unconfirmed", "Sent, not confirmed"),
    ("delivered", "Delivered"),
    ("failed", "Failed"),
]


def copy_decisions(apps: Any, editor: Any) -> None:
    on_postgres = editor.connection.vendor == "postgresql"
    fields = apps.get_model("serving.PackedDecision")._meta.fields
    same = [editor.quote_name(field.column) for field in fields if field.name not in _CHANGED]
    blob = models.BinaryField().db_type(editor.connection)
    values = [*(f"old.{name}" for name in same), *(f"CAST(packed.{name} AS {blob})" for name in _CHANGED)]
    texts = ", ".join(f"CAST({name} AS text)" for name in _CHANGED)
    read = f"SELECT id, tip_id, hour, weekday, {texts} FROM {_OLD} WHERE id > %s ORDER BY id LIMIT {_AT_ONCE}"
    with editor.connection.cursor() as cursor:
        if on_postgres:
            # A web server that was left running must not store a reward behind the copy.
            cursor.execute(f"LOCK TABLE {_OLD} IN ACCESS EXCLUSIVE MODE")
        if (total := apps.get_model("serving.Decision").objects.count()) >= _WORTH_A_WORD:
            logger.warning("Packing %s served decisions. Allow two minutes for each million.", f"{total:,}")
        last = 0
        while rows := cursor.execute(read, [last]).fetchall():
            slots = ", ".join(["(%s, %s, %s, %s, %s, %s)"] * len(rows))
            cursor.execute(
                f"WITH packed (id, {', '.join(_CHANGED)}) AS (VALUES {slots}) "
                f"INSERT INTO {_NEW} ({', '.join([*same, *_CHANGED])}) SELECT {', '.join(values)} "
                f"FROM packed JOIN {_OLD} AS old ON old.id = packed.id "
                "WHERE old.id BETWEEN %s AND %s ORDER BY old.id",
                [*(value for row in rows for value in _packed(*row)), rows[0][0], rows[-1][0]],
            )
            last = rows[-1][0]
        # Clients may still hold the ids of decisions that were erased, so none is given out again.
        if on_postgres:
            new, old = (f"pg_get_serial_sequence('{table}', 'id')" for table in (_NEW, _OLD))
            cursor.execute(f"SELECT setval({new}, GREATEST(nextval({old}), %s), false)", [last + 1])
            # Each decision is rewritten as it is rewarded and counted. By default a fifth may lie dead.
            cursor.execute(f"ALTER TABLE {_NEW} SET (autovacuum_vacuum_scale_factor = 0.01)")
            cursor.execute(f"ANALYZE {_NEW}")
        else:
            cursor.execute(f"DELETE FROM sqlite_sequence WHERE name = '{_NEW}'")
            cursor.execute(f"UPDATE sqlite_sequence SET name = '{_NEW}' WHERE name = '{_OLD}'")


def _packed(pk: int, tip_id: str, hour: int | None, weekday: int | None, *texts: Any) -> list[Any]:
    *documents, key = texts
    context, candidates, memory, rewarded = (text and json.loads(text) for text in documents)
    if rewarded is not None:
        tip = next((dict(each) for each in candidates if each["id"] == tip_id), {})
        scored = (
            tip | {"hour_of_day": hour, "day_of_week": weekday} | ({"context": context} if context else {})
        )
        if json.dumps(rewarded | {"id": tip_id}, sort_keys=True) == json.dumps(scored, sort_keys=True):
            rewarded = None
    packed = (None if each is None else pack(each) for each in (context, candidates, memory, rewarded))
    return [pk, *packed, key and bytes.fromhex(key)[:16]]


def _link(to: str, related_name: str, **options: Any) -> Any:
    return models.ForeignKey(to, models.PROTECT, related_name=related_name, db_index=False, **options)


def _index(name: str, *fields: str, where: Q | None = None) -> migrations.AddIndex:
    return migrations.AddIndex("decision", models.Index(fields=list(fields), condition=where, name=name))


def _uncounted(field: str) -> Q:
    return Q(**{field: 0}) | Q(**{field: 1}, reward__isnull=False)


class Migration(migrations.Migration):
    dependencies = [
        ("policies", "0002_fallback"),
        ("serving", "0006_memory"),
    ]

    operations = [
        migrations.CreateModel(
            name="PackedDecision",
            # The widest first, since PostgreSQL pads each value to a multiple of its width.
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("policy", _link("policies.policyversion", "decisions")),
                ("fallback_for", _link("policies.policyversion", "+", null=True)),
                ("trial", _link("serving.trial", "decisions", null=True)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("rewarded_at", models.DateTimeField(null=True)),
                ("score", models.FloatField(null=True)),
                ("propensity", models.FloatField(null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("reward", models.FloatField(null=True)),
                ("history_position", models.PositiveIntegerField(null=True)),
                ("dwell_ms", models.PositiveIntegerField(null=True)),
                ("hour", models.PositiveSmallIntegerField(null=True)),
                ("weekday", models.PositiveSmallIntegerField(null=True)),
                ("counted_in_trial", models.PositiveSmallIntegerField(choices=_COUNTED, default=0)),
                ("counted_by_day", models.PositiveSmallIntegerField(choices=_COUNTED, default=0)),
                ("simulated", models.BooleanField(default=False)),
                ("via_active", models.BooleanField(default=False)),
                ("scored", models.BooleanField(default=True)),
                ("in_challenger_arm", models.BooleanField(default=False)),
                ("came_back", models.BooleanField(null=True)),
                ("user_id", models.CharField(max_length=255)),
                ("tip_id", models.CharField(max_length=255)),
                ("action", models.CharField(blank=True, max_length=10)),
                ("failure", models.CharField(blank=True, max_length=200)),
                ("delivery", models.CharField(blank=True, choices=_DELIVERIES, max_length=12)),
                ("delivery_failure", models.CharField(blank=True, max_length=200)),
                ("reward_key", models.BinaryField(max_length=16, null=True)),
                ("notes", models.JSONField(null=True)),
                ("context", PackedJSONField(default=dict)),
                ("memory", PackedJSONField(null=True)),
                ("reward_features", PackedJSONField(null=True)),
                ("candidates", PackedJSONField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=Q(scored=True) | Q(reward__isnull=False), name="a_decision_or_a_reward"
                    )
                ]
            },
        ),
        migrations.RunPython(copy_decisions),
        migrations.DeleteModel("Decision"),
        migrations.RenameModel("PackedDecision", "Decision"),
        migrations.AddConstraint(
            "decision",
            models.UniqueConstraint(
                fields=["reward_key"], condition=Q(reward_key__isnull=False), name="one_reward_per_key"
            ),
        ),
        _index("latest_by_user", "user_id", "id"),
        _index("decisions_by_policy", "policy", "created_at"),
        _index("unrewarded_by_user", "user_id", where=Q(reward__isnull=True)),
        _index("rewards_to_deliver", "policy", "id", where=Q(delivery="waiting")),
        _index("unrewarded_decisions", "scored", where=Q(reward__isnull=True)),
        _index("rewards_alone", "created_at", "policy", where=Q(scored=False)),
        _index(
            "undelivered_rewards",
            "created_at",
            "policy",
            where=Q(delivery="waiting") | Q(delivery="unconfirmed") | Q(delivery="failed"),
        ),
        _index("fallbacks", "created_at", "policy", where=Q(fallback_for__isnull=False)),
        _index("simulated_decisions", "created_at", "policy", where=Q(simulated=True)),
        *(
            _index(f"noted_{note}", "created_at", "policy", where=Q(HasNote(note)))
            for note in ("out_of_range", "new_level", "not_logged", "outside_trial")
        ),
        _index("to_count_by_day", "id", where=_uncounted("counted_by_day")),
        _index(
            "to_count_in_trial", "trial", "id", where=Q(trial__isnull=False) & _uncounted("counted_in_trial")
        ),
        migrations.RemoveIndex("history", "simulated_histories"),
        migrations.AddIndex(
            "history", models.Index(fields=["simulated", "updated_at"], name="histories_by_age")
        ),
        migrations.AddIndex(
            "userstate", models.Index(fields=["policy", "simulated", "updated_at"], name="states_by_policy")
        ),
    ]
