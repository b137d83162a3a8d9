"""Forms whose page may have gone stale, and which must not undo what was changed meanwhile."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.translation import gettext as _


class _TrackedField(forms.BoundField):
    """Knows three values: what the page showed, what the person sent, and the present one, which is `initial`."""

    def __init__(self, form: forms.BaseForm, field: forms.Field, name: str) -> None:
        super().__init__(form, field, name)
        field.show_hidden_initial = not (field.disabled or field.widget.is_hidden)

    @property
    def present(self) -> Any:
        return self.field.prepare_value(self.initial)

    @property
    def shown(self) -> Any:
        return self.form.data.get(self.html_initial_name, self.present)

    @property
    def data(self) -> Any:
        """A field that the person left alone takes the present value, to validate and to show again."""
        sent = super().data
        return self.present if self.field.show_hidden_initial and self._same(sent, self.shown) else sent

    @property
    def is_in_conflict(self) -> bool:
        return self._has_changed() and not self._same(self.shown, self.present)

    @property
    def present_in_words(self) -> str:
        labels = {str(value): label for value, label in getattr(self.field, "choices", ())}
        present = "" if self.present is None else str(self.present)
        return Truncator(labels.get(present, present)).chars(500)

    def shown_input(self) -> SafeString:
        """For a template that draws the widget itself. `{{ field }}` includes it."""
        return self.field.hidden_widget().render(self.html_initial_name, self.present, renderer=self.form.renderer)

    def as_hidden(self, attrs: Any = None, **kwargs: Any) -> SafeString:
        # Django would repeat the value that was posted, and a conflict could then never be overruled.
        return self.shown_input() if kwargs.get("only_initial") else super().as_hidden(attrs, **kwargs)

    def _has_changed(self) -> bool:
        if self.field.show_hidden_initial:
            return not self._same(self.data, self.present)
        return self.field.has_changed(self.initial, self.data)

    def _same(self, one: Any, other: Any) -> bool:
        return bool(self._comparable(one) == self._comparable(other))

    def _comparable(self, value: Any) -> Any:
        try:
            value = self.field.to_python(value)
        except ValidationError:
            return value
        if isinstance(value, str):
            # A browser rewrites line ends, and drops them from an input of one line.
            return ("\n" if isinstance(self.field.widget, forms.Textarea) else "").join(value.splitlines())
        return value


class SavesOnlyChanges(forms.BaseForm):
    """For a `Form` or `ModelForm` of single-valued fields, whose `initial` holds the present values. Write `changes`.

    The page carries each value that it showed in a hidden input. A request without one is compared with the present
    value. A field that both the person and someone else changed, differently, gets an error with the code `conflict`;
    sending the redrawn form overrules. To leave no gap, read `initial`, validate and write under one lock.
    """

    bound_field_class = _TrackedField

    @property
    def changes(self) -> dict[str, Any]:
        """Of a valid form: the cleaned values that the person changed, and that differ from the present ones."""
        return {name: self.cleaned_data[name] for name in self.changed_data if name in self.cleaned_data}

    def full_clean(self) -> None:
        super().full_clean()
        for field in self if self.is_bound else ():
            if isinstance(field, _TrackedField) and field.is_in_conflict:
                self.add_error(field.name, _conflict(field.present_in_words))


def _conflict(present: str) -> ValidationError:
    if present:
        message = _("Since you opened this page, this was changed to “%(present)s”. Save again to use yours instead.")
    else:
        message = _("Since you opened this page, this was emptied. Save again to use yours instead.")
    return ValidationError(message, code="conflict", params={"present": present})
