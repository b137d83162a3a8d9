"""Makes a new SQLite database straight from the models. Replaying every migration would double the first start."""

from importlib import import_module
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def create_if_empty(executor: MigrationExecutor) -> None:
    """Run `migrate` afterwards, for what follows a migration. A test holds the result to that of the migrations."""
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return
    models: list[Any] = [executor.recorder.Migration, *apps.get_models()]
    with connection.schema_editor() as editor:
        if connection.introspection.table_names():
            return  # Another process was first.
        for model in models:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        # The one table that has no model.
        import_module("events_app.migrations.0002_word_index").create(apps, editor)
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        for migration, _ in plan:
            executor.recorder.record_applied(migration.app_label, migration.name)
