from typing import Any

from django.db import migrations

_EMPTY = {"sqlite": "INSERT INTO event_words (event_words) VALUES ('delete-all')", "postgresql": "TRUNCATE event_words"}


def empty_index(apps: Any, schema_editor: Any) -> None:
    """Its words now come from text as a reader sees it. Upkeep fills it again."""
    schema_editor.execute(_EMPTY[schema_editor.connection.vendor])
    apps.get_model("sessions_app", "Session")._base_manager.update(indexed_seq=0)


class Migration(migrations.Migration):
    dependencies = [("events_app", "0004_indexed_passages")]
    operations = [migrations.RunPython(empty_index, empty_index)]
