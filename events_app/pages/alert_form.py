"""The form of an alert. `managing` checks what the fields mean together."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold.widgets import (
    UnfoldAdminDecimalFieldWidget,
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminSelectWidget,
    UnfoldAdminTextInputWidget,
)

from events_app.alerts import managing
from events_app.alerts.conditions import CONDITIONS, SETTINGS
from events_app.models.alerts import LONGEST_TARGET, Alert, Channel, On
from runreel.schema.scores import LONGEST_NAME
from sessions_app.access import Caller, owned_projects
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.models import Project


def _whole_number(label: Any, most: int, help_text: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label,
        min_value=1,
        max_value=most,
        required=False,
        help_text=help_text,
        widget=UnfoldAdminIntegerFieldWidget,
    )


class AlertForm(SavesOnlyChanges, forms.Form):
    project = forms.ModelChoiceField(
        Project.objects.none(), label=_("Project"), empty_label=None, widget=UnfoldAdminSelectWidget
    )
    on = forms.ChoiceField(label=_("When"), choices=On.choices, widget=UnfoldAdminSelectWidget)
    score = forms.CharField(
        label=_("The score's name"), max_length=LONGEST_NAME, required=False, widget=UnfoldAdminTextInputWidget
    )
    threshold = forms.FloatField(
        label=_("Threshold"),
        required=False,
        help_text=_("US dollars for a cost. A share for failures, such as 0.2. For a score, true is 1 and false is 0."),
        widget=UnfoldAdminDecimalFieldWidget,
    )
    window_minutes = _whole_number(
        _("Window in minutes"),
        managing.LONGEST_WINDOW_MINUTES,
        _("Empty is 60 for failures. For a score, empty looks at each one, and a window at their mean."),
    )
    minimum = _whole_number(
        _("Fewest in the window"), managing.LARGEST_MINIMUM, _("Empty is 5 runs, 20 tool calls or 1 score.")
    )
    channel = forms.ChoiceField(label=_("Send by"), choices=Channel.choices, widget=UnfoldAdminSelectWidget)
    target = forms.CharField(
        label=_("Goes to"),
        max_length=LONGEST_TARGET,
        help_text=_("The URL of your webhook or of Slack's incoming webhook, or e-mail addresses with commas."),
        widget=UnfoldAdminTextInputWidget(attrs={"autocomplete": "off"}),
    )

    def __init__(self, caller: Caller, alert: Alert | None, data: Any) -> None:
        present = {name: getattr(alert, name) for name in self.base_fields} if alert else {}
        super().__init__(data, initial=present)
        self.caller, self.alert = caller, alert
        if alert:
            del self.fields["project"]
        else:
            project: Any = self.fields["project"]
            project.queryset = owned_projects(caller)

    def save(self) -> Alert:
        """Raises ValidationError. The settings of other conditions are hidden on the page, and are left out."""
        fields = self.changes if self.alert else dict(self.cleaned_data)
        sent = self.cleaned_data if "on" in fields else fields
        settings = {name: sent[name] for name in CONDITIONS[self.cleaned_data["on"]].settings if name in sent}
        fields = {name: value for name, value in fields.items() if name not in SETTINGS} | settings
        if self.alert:
            return managing.change(self.alert, fields, self.caller)
        return managing.make(fields.pop("project"), fields, self.caller)
