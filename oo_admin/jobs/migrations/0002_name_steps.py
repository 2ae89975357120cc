from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="job", name="step_name", field=models.CharField(default="step", max_length=40)
        ),
    ]
