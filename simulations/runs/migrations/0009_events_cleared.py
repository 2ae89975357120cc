from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0005_jobs_by_status"),
        ("runs", "0008_losing_users"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="events_cleared",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("events_cleared", False)),
                fields=["events_pruned_at"],
                name="runs_with_events",
            ),
        ),
    ]
