import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0002_name_steps"),
        ("runs", "0002_pinning_and_pruning"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sweep",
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
                ("name", models.CharField(max_length=200)),
                ("frozen_config", models.JSONField()),
                ("users_per_shard", models.PositiveIntegerField()),
                ("request_key", models.CharField(max_length=64, null=True, unique=True)),
                ("summary", models.JSONField(null=True)),
                ("policy_name", models.TextField()),
                ("scenario_name", models.CharField(max_length=100)),
                ("n_settings", models.PositiveIntegerField()),
                ("n_users", models.PositiveIntegerField()),
                ("n_rounds", models.PositiveIntegerField()),
                ("best_setting", models.TextField(blank=True)),
                (
                    "confirmation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="confirms",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SweepShard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("sums", models.BinaryField()),
                (
                    "sweep",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shards", to="sweeps.sweep"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("sweep", "index"), name="one_sweep_shard_per_index")
                ],
            },
        ),
    ]
