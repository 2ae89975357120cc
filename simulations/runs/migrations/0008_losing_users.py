from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_may_have_caveats"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("better", "Better"),
                    ("worse", "Worse"),
                    ("equivalent", "Equivalent"),
                    ("inconclusive", "Inconclusive"),
                    ("invalid", "Invalid"),
                    ("loses users", "Loses Users"),
                ],
                max_length=12,
            ),
        ),
    ]
