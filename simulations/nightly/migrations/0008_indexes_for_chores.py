from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("nightly", "0007_retraining"),
        ("runs", "0009_events_cleared"),
        ("training", "0001_initial"),
        ("tuning", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="night",
            index=models.Index(fields=["status"], name="nights_by_status"),
        ),
        migrations.AddIndex(
            model_name="night",
            index=models.Index(fields=["schedule", "closed_at"], name="nights_by_closing"),
        ),
    ]
