from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_judge_mode")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="history_rounds",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
