"""The share dialog's forms: one for each link, and one for a new link."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from runreel.schema.hide_flags import HideFlag
from runreel.schema.values import Record
from sessions_app.edit_forms import SavesOnlyChanges
from sessions_app.expiry import validate_expiry
from sessions_app.models import lines_of
from sharing_app.access import live_links
from sharing_app.models import HIDDEN_STRING_LENGTHS, MOST_HIDDEN_STRINGS, Mode, ShareLink

FLAGS = {f"hide_{flag}": flag for flag in HideFlag}
_HOURS = {"1": _("In an hour"), "24": _("In a day"), "168": _("In a week"), "720": _("In 30 days")}
_LIFETIMES = [("never", _("Never")), *_HOURS.items(), ("date", _("On a date…"))]
_STEPS = ("first_step", "last_step")


def flag_fields(link: ShareLink) -> dict[str, bool]:
    return {name: link.flags[flag] for name, flag in FLAGS.items()}


def with_flags_gathered(fields: Record) -> Record:
    flags = {flag: fields[name] for name, flag in FLAGS.items() if name in fields}
    return {name: value for name, value in fields.items() if name not in FLAGS} | {"flags": flags}


def _step_field(label: Any) -> forms.IntegerField:
    # Not a number input, which sends what it cannot read as empty, and so as no limit.
    widget = forms.TextInput({"inputmode": "numeric", "autocomplete": "off"})
    return forms.IntegerField(label=label, required=False, widget=widget)


class LinkForm(forms.Form):
    """What every link has. It starts from the settings of `link`."""

    hidden_strings = forms.CharField(
        label=_("Also hide these strings, one a line"),
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )
    lifetime = forms.ChoiceField(label=_("Expires"), required=False)
    expiry_date = forms.CharField(required=False, widget=forms.TextInput({"type": "datetime-local"}))
    include_comments = forms.BooleanField(label=_("Include the team's comments"), required=False)

    def __init__(self, link: ShareLink, data: QueryDict | None = None, prefix: str | None = None) -> None:
        self.link = link
        # Tells a form that is sent twice from two forms that say the same.
        self.nonce = get_random_string(16)
        # The present expiry is a choice whose value is its time, so that a change from elsewhere can be told.
        kept = [(link.expires_at.isoformat(), link.expiry_in_words)] if link.expires_at else []
        initial = {
            **{name: getattr(link, name) for name in ("label", "include_comments", *_STEPS)},
            **flag_fields(link),
            "mode": link.mode if link.path else Mode.PRIVATE,
            "hidden_strings": "\n".join(link.hidden_strings),
            "lifetime": kept[0][0] if kept else "never",
        }
        super().__init__(data, prefix=prefix, initial=initial)
        self.fields |= {name: forms.BooleanField(label=_(flag.label), required=False) for name, flag in FLAGS.items()}
        self.fields["lifetime"].choices = [*kept, *_LIFETIMES]  # type: ignore[attr-defined]
        self.fields["expiry_date"].label = gettext("Date and time (%s)") % timezone.get_current_timezone_name()

    @property
    def flags(self) -> list[forms.BoundField]:
        return [self[name] for name in FLAGS]

    def clean_hidden_strings(self) -> list[str]:
        lines = lines_of(self.cleaned_data["hidden_strings"])
        # A stored list is kept as it is, though it may be older than these rules, or hold a line break.
        if lines == lines_of(self.initial["hidden_strings"]):
            return self.link.hidden_strings
        shortest, longest = HIDDEN_STRING_LENGTHS
        for line in lines:
            if not shortest <= len(line) <= longest:
                message = gettext("“%(text)s” cannot be hidden: a string needs %(shortest)d to %(longest)d characters.")
                words = {"text": Truncator(line).chars(30), "shortest": shortest, "longest": longest}
                raise ValidationError(message, params=words)
        if len(lines) > MOST_HIDDEN_STRINGS:
            raise ValidationError(gettext("A link can hide %d strings at most.") % MOST_HIDDEN_STRINGS)
        return list(lines)

    def clean_expiry_date(self) -> datetime | None:
        if self.cleaned_data.get("lifetime") != "date":
            return None
        try:
            time = forms.DateTimeField().clean(self.cleaned_data["expiry_date"]).astimezone(UTC)
        except (ValidationError, OverflowError):
            raise ValidationError(gettext("Enter the date and time at which the link ends.")) from None
        validate_expiry(time)
        return time

    def refuse_steps(self, field: str | None = None) -> None:
        count = self.link.session.tool_calls
        in_range = gettext("Choose steps from 1 to %d.") % count
        self.add_error(field, in_range if count else gettext("This session has no steps yet."))

    def _to_save(self) -> Record:
        return dict(self.cleaned_data)

    def link_fields(self) -> Record:
        """Of a valid form: what to hand to the functions in `links`."""
        fields = self._to_save()
        fields.pop("expiry_date", None)
        lifetime = fields.pop("lifetime", "")
        if lifetime in _HOURS:
            fields["expires_at"] = timezone.now() + timedelta(hours=int(lifetime))
        elif lifetime in ("never", "date"):
            fields["expires_at"] = self.cleaned_data["expiry_date"]
        if fields.pop("whole_session", False):
            fields |= dict.fromkeys(_STEPS)
        return with_flags_gathered(fields)


class _StoredLinkForm(SavesOnlyChanges, LinkForm):
    def _to_save(self) -> Record:
        return self.changes


class MainLinkForm(_StoredLinkForm):
    mode = forms.ChoiceField(choices=Mode.choices, widget=forms.RadioSelect)

    def clean(self) -> None:
        session, mode = self.link.session, self.changes.get("mode")
        if mode not in (Mode.SHARED, Mode.PUBLIC):
            return
        if not session.project.allow_sharing:
            self.add_error("mode", gettext("This session's project does not allow sharing."))
        elif mode == Mode.PUBLIC and live_links().filter(session=session, is_main=False).exists():
            self.add_error("mode", gettext("A public session cannot have other links. Revoke them first."))
        elif self.link.has_expired and not self.changes.get("lifetime"):
            self.add_error("lifetime", gettext("This link has expired. To open it again, choose when it ends."))


class _FurtherLinkForm(LinkForm):
    label = forms.CharField(label=_("Label"), max_length=100, required=False)
    first_step = _step_field(_("From step"))
    last_step = _step_field(_("To step"))

    def clean(self) -> None:
        if self.cleaned_data.get("whole_session"):
            return
        for name in _STEPS:
            step = self.cleaned_data.get(name)
            if step not in (None, self.initial[name]) and step not in range(1, self.link.session.tool_calls + 1):
                self.refuse_steps(name)
                return
        first, last = (self.cleaned_data.get(name) for name in _STEPS)
        if first and last and first > last:
            self.add_error("last_step", gettext("The last step cannot come before the first."))


class FurtherLinkForm(_StoredLinkForm, _FurtherLinkForm):
    whole_session = forms.BooleanField(label=_("Show the whole session instead"), required=False)

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("whole_session"):
            self._check_steps_are_as_shown()
        elif self.link.clip:
            # An emptied box must not widen a clip.
            for name in _STEPS:
                if name in self.changes and self.changes[name] is None:
                    self.add_error(name, gettext("Enter a step, or tick “Show the whole session instead”."))

    def _check_steps_are_as_shown(self) -> None:
        present = [str(self.initial[name]) for name in _STEPS]
        shown = [self.data.get(self.add_initial_prefix(name), str(self.initial[name])) for name in _STEPS]
        if self.link.clip and shown != present:
            message = gettext("Since you opened this page, the steps were changed. Save again to show them all.")
            self.add_error("whole_session", ValidationError(message, code="conflict"))


class NewLinkForm(_FurtherLinkForm):
    def __init__(self, main: ShareLink, data: QueryDict | None = None) -> None:
        link = ShareLink(session=main.session, hide_flags=main.hide_flags, hidden_strings=main.hidden_strings)
        super().__init__(link, data, "new")


def form_for(link: ShareLink, data: QueryDict | None = None) -> LinkForm:
    return MainLinkForm(link, data) if link.is_main else FurtherLinkForm(link, data, f"link{link.pk}")
