"""Saving an admin page, whose form is a `SavesOnlyChanges`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpRequest, HttpResponse
from unfold.admin import ModelAdmin

from sessions_app.writing import write_transaction


class LocksWhileSaving(ModelAdmin):
    """Reads the present values, validates and writes under one lock, and writes only the columns that changed."""

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        raise NotImplementedError

    @contextmanager
    def locked(self, request: HttpRequest, object_id: str | None = None) -> Iterator[None]:
        if request.method != "POST":
            yield
            return
        with write_transaction():
            self.lock(request, object_id)
            yield

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        with self.locked(request, object_id):
            return super().changeform_view(request, object_id, form_url, extra_context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changes if change else None)
