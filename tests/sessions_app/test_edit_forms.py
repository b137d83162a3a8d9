import re

import pytest
from django import forms

from sessions_app.edit_forms import SavesOnlyChanges

SHOWN = {"mode": "a", "notes": "one\ntwo", "days": 3, "pinned": False}


class Settings(SavesOnlyChanges, forms.Form):
    mode = forms.ChoiceField(choices=[("a", "Apple"), ("b", "Pear"), ("c", "Plum")])
    notes = forms.CharField(widget=forms.Textarea, required=False)
    days = forms.IntegerField(required=False)
    pinned = forms.BooleanField(required=False)


def hidden_values(form):
    return dict(re.findall(r'name="(initial-\w+)"(?: value="([^"]*)")?', str(form)))


def posted(present, page=None, **edits):
    sent = {"mode": "a", "notes": "one\r\ntwo", "days": "3"} | edits
    return Settings(sent | hidden_values(page or Settings(initial=SHOWN)), initial=SHOWN | present)


def test_what_the_person_left_alone_takes_the_present_value():
    present = {"mode": "b", "notes": "", "pinned": True}
    form = posted(present, days="4")
    assert form.is_valid()
    assert (form.changes, form.cleaned_data) == ({"days": 4}, present | {"days": 4})


def test_the_same_change_twice_is_no_conflict():
    form = posted({"mode": "b", "pinned": True}, mode="b", pinned="on")
    assert form.is_valid()
    assert form.changes == {}


@pytest.mark.parametrize(
    ("name", "theirs", "mine", "said"), [("mode", "b", "c", "“Pear”"), ("days", None, 9, "emptied")]
)
def test_a_conflict_shows_the_present_value_and_can_be_overruled(name, theirs, mine, said):
    refused = posted({name: theirs}, **{name: mine})
    assert said in refused.errors[name][0]
    again = posted({name: theirs}, refused, **{name: mine})
    assert again.is_valid()
    assert again.changes == {name: mine}


def test_a_redrawn_form_shows_the_present_values_beside_the_persons_own():
    form = posted({"pinned": True}, days="many")
    assert (form["pinned"].value(), hidden_values(form)["initial-pinned"], form["days"].value()) == (
        True,
        "True",
        "many",
    )


def test_without_hidden_values_the_present_ones_are_compared():
    form = Settings({"mode": "b", "notes": "one\r\ntwo", "days": "3"}, initial=SHOWN | {"pinned": True})
    assert form.is_valid()
    assert form.changes == {"mode": "b", "pinned": False}
