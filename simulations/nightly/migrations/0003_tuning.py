from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("nightly", "0002_first_schedule"),
        ("tuning", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="night",
            name="tunings",
            field=models.ManyToManyField(related_name="nights", to="tuning.tuning"),
        ),
        migrations.AddField(
            model_name="schedule",
            name="tuned",
            field=models.JSONField(blank=True, default=list),
        ),
    ]
