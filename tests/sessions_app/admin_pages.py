"""An admin page's form, sent back as a browser would send it."""

import re
from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.test import Client

SESSIONS, PROJECTS, USERS = "/admin/sessions_app/session/", "/admin/sessions_app/project/", "/admin/auth/user/"
INVITATIONS = "/admin/sessions_app/invitation/"


def superuser(name="root"):
    browser = Client()
    browser.user = User.objects.create_superuser(name)
    browser.force_login(browser.user)
    return browser


class Tab(HTMLParser):
    """An open page, which goes stale. After a refused save it holds the redrawn one."""

    def __init__(self, browser, url):
        super().__init__()
        self.browser, self.url = browser, url
        self._load(browser.get(url))

    def _load(self, response):
        assert response.status_code == 200
        self.text, self.values, self._textarea = response.text, {}, None
        self.feed(self.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        is_off = attrs.get("type") == "submit" or (
            attrs.get("type") in ("checkbox", "radio") and "checked" not in attrs
        )
        if tag == "input" and "name" in attrs and not is_off:
            self.values[attrs["name"]] = attrs.get("value", "on" if "checked" in attrs else "")
        if tag == "select":
            self._select = attrs.get("name")
        if tag == "option" and "selected" in attrs and self._select:
            self.values[self._select] = attrs["value"]
        self._textarea = attrs["name"] if tag == "textarea" else None

    def handle_data(self, data):
        if self._textarea:
            self.values[self._textarea], self._textarea = data.removeprefix("\n"), None

    def save(self, edits=None, **more):
        """Whether it was accepted. None unticks a box."""
        values = self.values | (edits or {}) | more
        response = self.browser.post(self.url, {name: value for name, value in values.items() if value is not None})
        if response.status_code != 302:
            self._load(response)
        return response.status_code == 302

    def member(self, name, **edits):
        """The edits to this member's row."""
        names = (key for key, value in self.values.items() if key[0] == "m" and value == name)
        [row] = [key.removesuffix("user") for key in names if key.endswith("-user")]
        return {row + field: value for field, value in edits.items()}

    def new_member(self, name, **edits):
        number = int(self.values["memberships-TOTAL_FORMS"])
        row = {
            f"memberships-{number}-{field}": value
            for field, value in ({"role": "member"} | edits | {"user": name}).items()
        }
        return row | {"memberships-TOTAL_FORMS": number + 1}


def project_page(person, browser=None):
    return Tab(browser or person.browser, f"{PROJECTS}{person.project.pk}/change/")


def user_page(browser, user):
    return Tab(browser, f"{USERS}{user.pk}/change/")


def members_of(project):
    return dict(project.memberships.values_list("user__username", "role"))


def invite(person, browser=None, **fields):
    """The path of the link, if the page showed it."""
    form = {"project": person.project.pk, "role": "member", "days": 7} | fields
    shown = re.search(r"/invitation/rri_\w+", (browser or person.browser).post(f"{INVITATIONS}add/", form).text)
    return shown and shown[0]
