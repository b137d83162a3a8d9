"""The session list's filters for what the dashboard counts. Each is shown only while a link has set it."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from runreel.errors import InvalidInput
from sessions_app.admin.session_filters import RemovableFilter
from sessions_app.filtering import GROUPS, filter_sessions
from sessions_app.periods import Period


class _LinkedFilter(RemovableFilter):
    def read(self, value: str) -> tuple[Any, Any]:
        """What to filter by, and its label."""
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        self._chosen = None
        if not (value := self.value()):
            return []
        try:
            self._chosen, self.label = self.read(value)
        except InvalidInput as error:
            messages.error(request, str(error))
            self.label = value
        return [(value, self.label)]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return filter_sessions(queryset, {str(self.parameter_name): self._chosen}) if self._chosen else queryset.none()


class BeganFilter(_LinkedFilter):
    title = _("Run began")
    parameter_name = "began"

    def read(self, value: str) -> tuple[Period, str]:
        return (period := Period.parse(value)), period.label


class GroupFilter(_LinkedFilter):
    title = _("Dashboard")
    parameter_name = "group"

    def read(self, value: str) -> tuple[str, Any]:
        if value not in GROUPS:
            raise InvalidInput(_("Choose one of these groups: %s.") % ", ".join(GROUPS))
        return value, GROUPS[value].label
