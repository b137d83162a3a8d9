import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("events_app", "0003_name_id_hash"),
        ("sessions_app", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="IndexedPassage",
            fields=[
                ("event_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("seq", models.IntegerField()),
                ("row", models.BigIntegerField(null=True)),
                ("seqs", models.JSONField()),
                ("words", models.TextField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["session", "seq"], name="passage_seq"),
                    models.Index(fields=["session", "row"], name="passage_row"),
                ],
            },
        ),
    ]
