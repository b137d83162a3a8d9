from typing import Any

from django.db import migrations

_TABLES = {
    "sqlite": [
        "CREATE VIRTUAL TABLE event_words USING fts5(words, content='', detail=none, columnsize=0, tokenize='ascii')",
    ],
    "postgresql": [
        "CREATE TABLE event_words (event_id bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX event_words_words ON event_words USING gin (words)",
    ],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in _TABLES[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute("DROP TABLE event_words")


class Migration(migrations.Migration):
    dependencies = [("events_app", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
