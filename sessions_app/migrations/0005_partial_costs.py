from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0004_retractions_and_merging"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="partial_costs",
            field=models.IntegerField(default=0),
        ),
    ]
