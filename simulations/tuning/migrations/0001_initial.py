import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0003_waiting"),
        ("policies", "0001_registry"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tuning",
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
                ("newest_at_start", models.PositiveIntegerField()),
                ("frozen_config", models.JSONField()),
                ("frozen_model", models.JSONField(null=True)),
                ("request_key", models.CharField(max_length=64, null=True, unique=True)),
                ("stored_outcome", models.JSONField(null=True)),
                (
                    "standing",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("staged", "Staged"),
                            ("adopted", "Adopted"),
                            ("rejected", "Rejected"),
                            ("would pass", "Would Pass"),
                            ("no change", "No Change"),
                            ("invalid", "Invalid"),
                        ],
                        db_index=True,
                        max_length=12,
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("scenario_name", models.CharField(max_length=100)),
                ("sentence", models.TextField(blank=True)),
                ("gain", models.FloatField(null=True)),
                ("gain_low", models.FloatField(null=True)),
                ("gain_high", models.FloatField(null=True)),
                (
                    "adopted_as",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tuned_by",
                        to="policies.policyversion",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tunings",
                        to="policies.policyversion",
                    ),
                ),
            ],
            options={
                "verbose_name": "tuning cycle",
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("rollouts", models.BinaryField()),
                (
                    "tuning",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="tuning.tuning"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("tuning", "index"), name="one_piece_per_index")
                ],
            },
        ),
    ]
