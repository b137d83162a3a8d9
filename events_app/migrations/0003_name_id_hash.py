from django.db import migrations, models

_INDEXES = [
    ("event", models.Index(fields=["session", "id_hash"], name="event_key")),
    ("event", models.Index(fields=["id_hash"], name="event_status_key", condition=models.Q(kind="status"))),
    ("step", models.Index(fields=["session", "id_hash"], name="step_key")),
    ("modelcall", models.Index(fields=["session", "id_hash"], name="modelcall_key")),
]
_MODELS = ("event", "step", "modelcall")


class Migration(migrations.Migration):
    """The fields get a new name, and the tables stay as they are."""

    dependencies = [("events_app", "0002_word_index")]
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *(migrations.RemoveIndex(model, index.name) for model, index in _INDEXES),
                *(migrations.RenameField(model, "key", "id_hash") for model in _MODELS),
                *(
                    migrations.AlterField(model, "id_hash", models.BigIntegerField(db_column="key"))
                    for model in _MODELS
                ),
                *(migrations.AddIndex(model, index) for model, index in _INDEXES),
            ]
        )
    ]
