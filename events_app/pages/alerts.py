"""The admin's pages for alerts and their delivery log, which only owners see."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.decorators import display

from events_app.alerts import managing
from events_app.alerts.conditions import CONDITIONS, SETTINGS, format_figure
from events_app.alerts.messages import items_of, notices_of
from events_app.alerts.sender import send_test
from events_app.models.alerts import Alert, Delivery, On, Result, State
from events_app.pages.alert_form import AlertForm
from runreel.errors import InvalidInput
from sessions_app.access import caller_of, owned_projects, owns_any
from sessions_app.admin.audit import OwnedProjectFilter
from sessions_app.admin.base import MemberAdmin, admin_page, time_with_zone

_COLOURS = {State.WAITING: "warning", State.DELIVERED: "success", State.FAILED: "danger", State.CANCELLED: ""}


class OwnersAdmin(MemberAdmin):
    ordering = ("-pk",)
    actions = None

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active and owns_any(caller_of(request))

    has_module_permission = has_view_permission

    def owned(self, request: HttpRequest, object_id: str) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if found := self.get_object(request, object_id):
            return found
        raise Http404


class AlertAdmin(OwnersAdmin):
    list_display = ("condition", "project", "goes_to", "standing", "last_delivery", "owner")
    list_filter = (OwnedProjectFilter,)
    list_before_template = "admin/runreel/alerts_note.html"
    delete_confirmation_template = "admin/runreel/delete.html"

    has_add_permission = has_change_permission = has_delete_permission = OwnersAdmin.has_view_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Alert]:
        latest = Delivery.objects.filter(alert=OuterRef("pk")).order_by("-created_at").values("state")[:1]
        return managing.owned_alerts(caller_of(request)).annotate(last_state=Subquery(latest)).order_by("-pk")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.button_view))
        return [path("<object_id>/do/", view, name="events_app_alert_do"), *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """Django's views would hold a transaction, and with it all recording, while a name is looked up."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self._edit(request, None)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return self._edit(request, self.owned(request, object_id))

    def _edit(self, request: HttpRequest, alert: Alert | None) -> HttpResponse:
        form = AlertForm(caller_of(request), alert, request.POST if request.method == "POST" else None)
        saved = self._save(request, form)
        return redirect(saved) if saved else self._page(request, form)

    def _save(self, request: HttpRequest, form: AlertForm) -> Alert | None:
        if not form.is_valid():
            return None
        try:
            saved = form.save()
        except (ValidationError, InvalidInput) as error:
            form.add_error(None, error if isinstance(error, ValidationError) else str(error))
            return None
        messages.success(request, gettext("The alert is saved."))
        return saved

    def _page(self, request: HttpRequest, form: AlertForm) -> HttpResponse:
        alert = form.alert
        recent = alert.deliveries.order_by("-created_at")[:10] if alert else ()
        used_by = {name: [str(on) for on, each in CONDITIONS.items() if name in each.settings] for name in SETTINGS}
        context = {
            "fields": [(field, " ".join(used_by.get(field.name, ()))) for field in form],
            "deliveries": [(each, time_with_zone(each.created_at), _last_result(each)) for each in recent],
        }
        title = str(alert) if alert else gettext("New alert")
        return admin_page(request, "alert", title=title, opts=self.opts, alert=alert, form=form, **context)

    def button_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """What was typed is saved first, or a test would go to the old address, and resuming would send there."""
        alert, button = self.owned(request, object_id), request.POST.get("button")
        form = AlertForm(caller_of(request), alert, request.POST)
        if "on" in request.POST and form.has_changed() and not (alert := self._save(request, form)):
            return self._page(request, form)
        if button == "test":
            delivery = send_test(alert)
            tell = messages.success if delivery.state == State.DELIVERED else messages.error
            tell(request, gettext("Test message: %s") % _last_result(delivery))
        elif button in ("pause", "resume"):
            managing.change(alert, {"paused": button == "pause"}, caller_of(request))
        return redirect(alert)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list[str], dict, set, list]:
        """Django's would list every notice."""
        count = Delivery.objects.filter(alert__in=objs).count()
        return [f"{alert} → {alert.recipient}" for alert in objs], {gettext("Deliveries"): count}, set(), []

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Outside Django's transaction, so that the deletion queues with other writers."""
        return self._delete_view(request, object_id, extra_context)

    def delete_model(self, request: HttpRequest, obj: Alert) -> None:
        managing.delete(obj, caller_of(request))

    @display(description=_("When"), ordering="on")
    def condition(self, alert: Alert) -> str:
        limit = "" if alert.threshold is None else format_figure(alert.on, alert.threshold)
        return " · ".join(filter(None, (str(alert), alert.score, limit)))

    @display(description=_("Goes to"))
    def goes_to(self, alert: Alert) -> str:
        return f"{alert.get_channel_display()} · {Truncator(alert.recipient).chars(40)}"

    @display(description=_("Status"), label={"on": "success", "paused": "warning"})
    def standing(self, alert: Alert) -> tuple[str, str]:
        return ("paused", gettext("Paused")) if alert.paused else ("on", gettext("In force"))

    @display(description=_("Last delivery"), label=_COLOURS)
    def last_delivery(self, alert: Any) -> tuple[str, str] | None:
        return alert.last_state and (alert.last_state, str(State(alert.last_state).label))


class DeliveryProjectFilter(OwnedProjectFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(alert__project__name=self.value()) if self.value() else queryset


class DeliveryAdmin(OwnersAdmin):
    list_display = ("time", "what", "where", "goes_to", "standing", "last_result")
    list_filter = (DeliveryProjectFilter, "state")
    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        owned = Delivery.objects.filter(alert__project__in=owned_projects(caller_of(request)))
        return owned.select_related("alert__project")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": gettext("Delivery log")} | (extra_context or {}))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        delivery = self.owned(request, object_id)
        page = Paginator(notices_of(delivery), 20).get_page(request.GET.get("page"))
        context = {
            "attempts": [(datetime.fromisoformat(each["at"]), _in_words(each)) for each in delivery.attempts],
            "items": items_of(page.object_list),
        }
        title = self.what(delivery)
        return admin_page(request, "delivery", title=title, opts=self.opts, delivery=delivery, page=page, **context)

    @display(description=_("Time"), ordering="pk")
    def time(self, delivery: Delivery) -> str:
        return time_with_zone(delivery.created_at)

    @display(description=_("Message"))
    def what(self, delivery: Delivery) -> str:
        label = gettext("Test message") if delivery.is_test else str(On(delivery.on).label)
        return f"{label} × {delivery.count:,}" if delivery.count > 1 else label

    @display(description=_("project"))
    def where(self, delivery: Delivery) -> str:
        return delivery.alert.project.name

    @display(description=_("Alert"))
    def goes_to(self, delivery: Delivery) -> str:
        return format_html('<a class="rr-link" href="{}">#{}</a>', delivery.alert.get_absolute_url(), delivery.alert_id)

    @display(description=_("Status"), label=_COLOURS)
    def standing(self, delivery: Delivery) -> tuple[str, str]:
        return delivery.state, delivery.get_state_display()

    @display(description=_("Last attempt"))
    def last_result(self, delivery: Delivery) -> str:
        return _last_result(delivery)


def _in_words(attempt: dict[str, Any]) -> str:
    return str(Result(attempt["result"]).label) + (f" (HTTP {attempt['status']})" if attempt["status"] else "")


def _last_result(delivery: Delivery) -> str:
    return _in_words(delivery.attempts[-1]) if delivery.attempts else "–"
