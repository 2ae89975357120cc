import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Shard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("tally", models.BinaryField()),
                ("user_totals", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("frozen_config", models.JSONField()),
                ("users_per_shard", models.PositiveIntegerField()),
                ("request_key", models.CharField(max_length=64, null=True, unique=True)),
                ("policy_names", models.TextField()),
                ("scenario_name", models.CharField(max_length=100)),
                ("n_users", models.PositiveIntegerField()),
                ("n_rounds", models.PositiveIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("better", "Better"),
                            ("worse", "Worse"),
                            ("equivalent", "Equivalent"),
                            ("inconclusive", "Inconclusive"),
                            ("invalid", "Invalid"),
                        ],
                        max_length=12,
                    ),
                ),
                ("sentence", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="EventBatch",
            fields=[
                (
                    "shard",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="batch",
                        serialize=False,
                        to="runs.shard",
                    ),
                ),
                ("parquet", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="StoredResult",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="stored_result",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("summary", models.JSONField()),
                ("tally", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="shard",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="shards", to="runs.run"
            ),
        ),
        migrations.AddConstraint(
            model_name="shard",
            constraint=models.UniqueConstraint(fields=("run", "index"), name="one_shard_per_index"),
        ),
    ]
