"""The list of invitations, and the page that makes one."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminEmailInputWidget, UnfoldAdminIntegerFieldWidget, UnfoldAdminSelectWidget

from runreel.errors import Conflict, RunreelError
from sessions_app import mail
from sessions_app.access import Caller, caller_of, owned_projects, owns_any
from sessions_app.admin.audit import OwnedProjectFilter
from sessions_app.admin.base import MemberAdmin, admin_page, digest_of_form, time_with_zone
from sessions_app.api.base import base_url
from sessions_app.joining import invitations
from sessions_app.models import Invitation, InvitationState

_LIST = "admin:sessions_app_invitation_changelist"
_COLOURS = {"open": "info", "accepted": "success", "withdrawn": "", "expired": "warning"}


class InvitationForm(forms.ModelForm):
    days = forms.IntegerField(
        label=_("Days until it expires"), min_value=1, max_value=30, initial=7, widget=UnfoldAdminIntegerFieldWidget
    )

    class Meta:
        model = Invitation
        fields = ("project", "role", "email")
        widgets = {
            "project": UnfoldAdminSelectWidget,
            "role": UnfoldAdminSelectWidget,
            "email": UnfoldAdminEmailInputWidget,
        }
        help_texts = {
            "role": _("A viewer reads and comments. A member also records and shares. An owner manages the project.")
        }

    def __init__(self, caller: Caller, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        project: Any = self.fields["project"]
        project.queryset, project.empty_label = owned_projects(caller), None
        if mail.is_set_up():
            self.fields["email"].help_text = _("The link is mailed there. Leave it empty to copy the link instead.")
        else:
            self.fields["email"].help_text = _("Optional, as a note. This server sends no mail: you copy the link.")

    def invitation(self, form_digest: str) -> Invitation:
        self.instance.expires_at = timezone.now() + timedelta(days=self.cleaned_data["days"])
        self.instance.form_digest = form_digest
        return self.instance


@admin.register(Invitation)
class InvitationAdmin(MemberAdmin):
    list_display = fields = ("invitee", "project", "role", "standing", "made_by", "expires")
    list_display_links = None
    list_filter = (OwnedProjectFilter,)
    list_select_related = ("project", "made_by")
    search_fields = ("email",)
    ordering = ("-pk",)
    actions = ["withdraw"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active and owns_any(caller_of(request))

    has_module_permission = has_add_permission = has_view_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invitation]:
        is_in_force = Exists(invitations.in_force().filter(pk=OuterRef("pk")))
        owned = Invitation.objects.filter(project__in=owned_projects(caller_of(request)))
        return owned.annotate(is_in_force=is_in_force)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """Django's would hold a transaction, and with it all recording, while the mail is sent."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        caller, sent = caller_of(request), request.POST if request.method == "POST" else None
        form = InvitationForm(caller, sent, initial={"project": request.GET.get("project")})
        if form.is_valid():
            try:
                return self._make(request, form.invitation(digest_of_form(request)))
            except Conflict as error:
                messages.warning(request, str(error))
                return redirect(_LIST)
            except RunreelError as error:
                form.add_error(None, str(error))
        return admin_page(request, "invite", title=gettext("Invite someone"), form=form)

    def _make(self, request: HttpRequest, invitation: Invitation) -> HttpResponse:
        path = invitations.make(invitation, caller_of(request))
        if path is None:
            messages.success(request, gettext("The invitation was mailed to %s.") % invitation.email)
            return redirect(_LIST)
        # In the response itself: a message would put the link in a cookie.
        context = {"url": base_url(request) + path, "mail_failed": invitation.email and mail.is_set_up()}
        return admin_page(request, "new_invitation", title=gettext("Invite someone"), invitation=invitation, **context)

    @admin.action(description=_("Withdraw selected invitations"))
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> None:
        count = invitations.withdraw(chosen, caller_of(request))
        messages.success(request, gettext("Open invitations withdrawn: %d.") % count)

    @display(description=_("For"), ordering="email")
    def invitee(self, invitation: Invitation) -> str:
        return invitation.email or gettext("Link %d") % invitation.pk

    @display(description=_("Status"), label=_COLOURS)
    def standing(self, invitation: Any) -> tuple[str, str]:
        if invitation.state == InvitationState.OPEN and not invitation.is_in_force:
            return "expired", gettext("Expired")
        return invitation.state, invitation.get_state_display()

    @display(description=_("Expires"), ordering="expires_at")
    def expires(self, invitation: Invitation) -> str:
        return time_with_zone(invitation.expires_at)
