"""The admin's page for prices of one's own. They hold for every project, so only a superuser sees them."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.maintenance.repricing import price_changed
from events_app.models import ModelPrice
from sessions_app.admin.base import MemberAdmin
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.edit_forms import SavesOnlyChanges


class ModelPriceForm(SavesOnlyChanges, forms.ModelForm):
    pass


def _column(field: str, label: Any) -> Any:
    @admin.display(description=label, ordering=field)
    def price(row: ModelPrice) -> str:
        dollars = getattr(row, field)
        return "–" if dollars is None else f"${dollars:.{max(2, -dollars.normalize().as_tuple().exponent)}f}"

    price.__name__ = field
    return price


class ModelPriceAdmin(LocksWhileSaving, MemberAdmin):
    form = ModelPriceForm
    list_display = (
        "model",
        _column("input", _("Input")),
        _column("output", _("Output")),
        _column("cache_read", _("Read from cache")),
        _column("cache_write", _("Written to cache")),
    )
    search_fields = ("model",)
    ordering = ("model",)
    actions = None
    fieldsets = (
        (None, {"fields": ("model",)}),
        (
            _("US dollars for a million tokens"),
            {
                "fields": (("input", "output"), ("cache_read", "cache_write")),
                "description": _("Where the cache has no price, it costs what the input does."),
            },
        ),
    )

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_delete_permission = has_change_permission

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def lock(self, request: HttpRequest, object_id: str | None) -> None:
        list(ModelPrice.objects.select_for_update())

    def save_model(self, request: HttpRequest, obj: ModelPrice, form: Any, change: bool) -> None:
        former = ModelPrice.objects.filter(pk=obj.pk).values_list("model", flat=True)
        for model in {obj.model, *former}:
            price_changed(model)
        super().save_model(request, obj, form, change)
        messages.info(request, gettext("Stored sessions get the price in a moment."))

    def delete_model(self, request: HttpRequest, obj: ModelPrice) -> None:
        price_changed(obj.model)
        super().delete_model(request, obj)
