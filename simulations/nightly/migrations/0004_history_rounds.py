from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("nightly", "0003_tuning")]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="history_rounds",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
