"""Delete confirmations that count what goes. Django's would load and list every event."""

from collections.abc import Callable
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

from sessions_app.models import Session

Counts = dict[str, int]

# The higher apps add what they keep with a session: a label, and the rows to count, which have a `session`.
SESSION_PARTS: list[tuple[Any, Callable[[], QuerySet]]] = []
_MOST_NAMES = 20


def contents_of(sessions: QuerySet[Session]) -> Counts:
    totals = sessions.aggregate(
        sessions=Count("pk"), pins=Count("pk", filter=Q(pinned=True)), events=Sum("last_seq", default=0)
    )
    counts = {_("Sessions"): totals["sessions"], _("Pinned sessions"): totals["pins"], _("Events"): totals["events"]}
    return counts | {str(label): rows().filter(session__in=sessions).count() for label, rows in SESSION_PARTS}


def some_names(chosen: QuerySet) -> list[str]:
    names = [str(row) for row in chosen[:_MOST_NAMES]]
    more = chosen.count() - len(names)
    return [*names, _("and %d more") % more] if more > 0 else names


class ExplainsDeletion(ModelAdmin):
    """For one row and for many. Its confirmation templates extend `admin/runreel/delete.html`."""

    def what_goes(self, chosen: QuerySet) -> Counts:
        raise NotImplementedError

    def forbidden(self, request: HttpRequest, chosen: QuerySet) -> list[str]:
        """The names of those that this person may not delete."""
        return []

    def refusals(self, chosen: QuerySet) -> list[str]:
        """Why nobody may delete these."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list[str], Counts, Any, list[str]]:
        chosen = objs if isinstance(objs, QuerySet) else self.model.objects.filter(pk__in=[obj.pk for obj in objs])
        return some_names(chosen), self.what_goes(chosen), self.forbidden(request, chosen), self.refusals(chosen)

    def response_action(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        try:
            response: Any = super().response_action(request, queryset)
        except PermissionDenied:
            if "post" not in request.POST:
                raise
            # The right went while the confirmation was open. Drawn again, it says which rows are refused.
            unconfirmed = request.POST.copy()
            del unconfirmed["post"]
            request.POST = cast(Any, unconfirmed)
            response = super().response_action(request, queryset)
            response.status_code = 403
        if "perms_lacking" in (context := getattr(response, "context_data", {})):
            context["title"] = _("Delete")
        return cast(HttpResponse | None, response)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Without Django's one transaction around it all, which would hold up recording until a long delete ended."""
        return self._delete_view(request, object_id, extra_context)
