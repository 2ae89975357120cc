from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("file_judging", "0001_waves"),
    ]

    operations = [
        migrations.AddField(
            model_name="wave",
            name="rewards_begun",
            field=models.BooleanField(db_default=False),
        ),
    ]
