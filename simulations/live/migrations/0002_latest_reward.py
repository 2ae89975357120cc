from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0001_sums_and_silence_alert"),
    ]

    operations = [
        migrations.AlterField(
            model_name="dailysums",
            name="last_reward_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
    ]
