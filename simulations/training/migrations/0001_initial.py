import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0004_stopped_for"),
        ("logs", "0001_initial"),
        ("policies", "0002_fallback"),
        ("runs", "0007_may_have_caveats"),
    ]

    operations = [
        migrations.CreateModel(
            name="Training",
            fields=[
                ("request_key", models.CharField(max_length=64, null=True, unique=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("refusal", models.TextField(blank=True)),
                ("name", models.CharField(max_length=60)),
                ("stored_request", models.JSONField()),
                ("source", models.TextField()),
                ("stored_report", models.JSONField(null=True)),
                ("finding", models.TextField(blank=True)),
                ("stored_check", models.JSONField(null=True)),
                (
                    "log",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="logs.storedlog",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.policyversion",
                    ),
                ),
                (
                    "rival",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.policyversion",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="training",
                        to="policies.policyversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
