from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from runreel.schema.hide_flags import HideFlag
from runreel.schema.values import Record
from sessions_app.models import lines_of
from sharing_app.models import Mode, ShareLink

FLAGS = {f"hide_{flag}": flag for flag in HideFlag}
_LIFETIMES = [
    ("never", _("Never")),
    ("1", _("In an hour")),
    ("24", _("In a day")),
    ("168", _("In a week")),
    ("720", _("In 30 days")),
]


def flag_fields(link: ShareLink) -> dict[str, bool]:
    return {name: link.flags[flag] for name, flag in FLAGS.items()}


def with_flags_gathered(fields: Record) -> Record:
    flags = {flag: fields[name] for name, flag in FLAGS.items() if name in fields}
    return {name: value for name, value in fields.items() if name not in FLAGS} | {"flags": flags}


class _LinkSettings(forms.Form):
    hidden_strings = forms.CharField(
        label=_("Also hide these strings, one a line"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 2}),
    )
    lifetime = forms.ChoiceField(label=_("Expires"), choices=_LIFETIMES, required=False)
    include_comments = forms.BooleanField(label=_("Include the team's comments"), required=False)

    def __init__(self, link: ShareLink, data: Any = None, prefix: str | None = None) -> None:
        initial = {"mode": link.mode, "include_comments": link.include_comments, **flag_fields(link)}
        super().__init__(data, prefix=prefix, initial=initial | {"hidden_strings": "\n".join(link.hidden_strings)})
        self.fields.update(
            {name: forms.BooleanField(label=_(flag.label), required=False) for name, flag in FLAGS.items()}
        )
        if link.expires_at and not link.has_expired:
            kept = ("", f"{timezone.localtime(link.expires_at):%Y-%m-%d %H:%M %Z}")
            self.fields["lifetime"] = forms.ChoiceField(label=_("Expires"), choices=[kept, *_LIFETIMES], required=False)

    @property
    def flags(self) -> list[forms.BoundField]:
        return [self[name] for name in FLAGS]

    def link_fields(self) -> Record:
        fields: Record = self.cleaned_data | {"hidden_strings": list(lines_of(self.cleaned_data["hidden_strings"]))}
        if lifetime := fields.pop("lifetime"):
            fields["expires_at"] = None if lifetime == "never" else timezone.now() + timedelta(hours=int(lifetime))
        return with_flags_gathered(fields)


class SharingForm(_LinkSettings):
    mode = forms.ChoiceField(choices=Mode.choices, widget=forms.RadioSelect)


class NewLinkForm(_LinkSettings):
    label = forms.CharField(label=_("Label"), max_length=100, required=False)
    first_step = forms.IntegerField(label=_("From step"), min_value=1, required=False)
    last_step = forms.IntegerField(label=_("To step"), min_value=1, required=False)
