"""The admin in Chinese. All that is recorded here is Chinese too, so any English on a page was never translated."""

import re
from datetime import timedelta
from html.parser import HTMLParser

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone, translation

from runreel.schema.hide_flags import HideFlag
from sessions_app.access import Caller
from sessions_app.models import ApiKey
from sharing_app import links
from sharing_app.models import SharingChange
from tests.people import Person, chat, tool
from tests.sessions_app.admin_pages import PROJECTS, SESSIONS, USERS, superuser

KEYS, LINKS = "/admin/sessions_app/apikey/", "/admin/sharing_app/sharelink/"
ALERTS = "/admin/events_app/alert/"
ENGLISH = re.compile(r"[A-Za-z]{3,}")
# Names, addresses and the words of the API.
SAME_IN_CHINESE = re.compile(
    r"Runreel|runreel|Slack|Webhook|URL|API|JSON|UTC|LDAP|[Tt]oken|[Cc]trl|^esc$|/share/\S+|rr_\S+"
    r"|^(seq|chat|user|toolUsed|llmCall|error)$"
)
SHOWN_ATTRIBUTES = ("title", "placeholder", "aria-label", "alt", "data-label", "data-done")


class ShownText(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self._code_tag = [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.texts += [attrs.get(name) or "" for name in SHOWN_ATTRIBUTES]
        # An icon is a ligature of its English name.
        is_icon = "material-symbols" in (attrs.get("class") or "")
        if is_icon or tag in ("script", "style", "pre", "code") or attrs.get("translate") == "no":
            self._code_tag = tag

    def handle_endtag(self, tag):
        if tag == self._code_tag:
            self._code_tag = None

    def handle_data(self, data):
        if not self._code_tag:
            self.texts.append(data)


def english_in(*responses):
    found = {}
    for response in responses:
        assert response.status_code in (200, 403), response.request
        for text in ShownText(response.text).texts:
            if ENGLISH.search(SAME_IN_CHINESE.sub("", text.strip())):
                found.setdefault(" ".join(text.split()), response.request["PATH_INFO"])
    return found


def in_chinese(browser):
    browser.cookies["django_language"] = "zh-hans"
    return browser


@pytest.fixture
def owner(db):
    owner = Person("甲", "项目")
    call = {"type": "llmCall", "model": "模型", "usage": {"inputTokens": 5}}
    owner.run = owner.record(chat("你好"), call, tool("error", name="工具"), session="运行")
    ApiKey.objects.update(name="钥")
    owner.share("运行", hideFiles=True)
    in_chinese(owner.browser)
    return owner


def test_english_is_seen_in_text_and_in_attributes():
    html = '<p title="Hint">你好 <b>Word</b><i class="material-symbols-outlined">key</i></p><pre>curl</pre>'
    assert list(filter(ENGLISH.search, ShownText(html).texts)) == ["Hint", "Word"]


def test_every_list_and_form(owner):
    root = in_chinese(superuser("根"))
    pages = [
        root.get(reverse(f"admin:{each._meta.app_label}_{each._meta.model_name}_changelist"))
        for each in admin.site._registry
    ]
    session, project, user = f"{SESSIONS}{owner.run}/", f"{PROJECTS}{owner.project.pk}/", f"{USERS}{owner.user.pk}/"
    urls = [
        *(f"{each}add/" for each in (PROJECTS, KEYS, USERS, "/admin/events_app/modelprice/", ALERTS)),
        *(f"{each}{page}/" for each in (session, project, user) for page in ("change", "delete")),
        *(f"{session}events/", f"{session}scrub/", f"{user}password/", "/admin/password_change/", "/admin/"),
        *(f"{SESSIONS}{page}" for page in ("?tag=无", "upload/", "search/?project=项目", "search/?minMs=多")),
    ]
    assert english_in(*pages, *map(root.get, urls)) == {}


def test_each_change_of_sharing_is_in_the_language_of_its_reader(owner):
    session, caller = owner.project.sessions.get(), Caller(owner.user)
    opened = {"include_comments": False, "expires_at": None, "first_step": None, "last_step": None}
    narrowed = {"include_comments": True, "expires_at": timezone.now() + timedelta(1), "first_step": 1, "last_step": 1}
    with translation.override("zh-hans"):
        link = links.add_link(session, caller, narrowed | {"flags": dict.fromkeys(HideFlag, True)})
        links.change_link(session, link.pk, caller, opened | {"flags": dict.fromkeys(HideFlag, False)})
        links.change_link(session, link.pk, caller, {"label": "乙: 丙, 丁", "hidden_strings": ["你好"]})
        links.rotate(session, None, caller)
        links.revoke(session, link.pk, caller)
        links.set_sharing(session, caller, {"mode": "public"})
        links.set_sharing(session, None, {"mode": "private"})
    merged = f"Clip of the merged session {'0' * 8}: now a clip"
    SharingChange.objects.create(session=session, author="merge", description=merged)
    changes = "/admin/sharing_app/sharingchange/"
    assert english_in(owner.browser.get(changes), owner.browser.get("/admin/sessions_app/auditentry/")) == {}
    owner.browser.cookies["django_language"] = "en"
    page = owner.browser.get(changes).text
    assert ("Main link: given a new key" in page, "乙: 丙, 丁: revoked" in page) == (True, True)


def test_what_follows_an_action(owner):
    def act(url, action, pk):
        return owner.browser.post(url, {"action": action, "_selected_action": pk}, follow=True)

    link = owner.project.sessions.get().links.get().pk
    key = {"name": "钥", "project": owner.project.pk, "scopes": "read"}
    replies = [
        *(act(SESSIONS, action, owner.run) for action in ("pin", "unpin", "delete_selected")),
        *(act(LINKS, action, link) for action in ("rotate", "revoke")),
        act(KEYS, "revoke", ApiKey.objects.get().pk),
        owner.browser.post(f"{KEYS}add/", key),
        owner.browser.post(f"{KEYS}add/", {}),
    ]
    assert english_in(*replies) == {}


@pytest.mark.slow
def test_what_a_member_and_a_newcomer_see(owner):
    member, newcomer = in_chinese(Person("乙", "项目").browser), in_chinese(Person().browser)
    newcomer.force_login(User.objects.create_user("丙"))
    urls = (f"{PROJECTS}{owner.project.pk}/change/", f"{SESSIONS}{owner.run}/delete/")
    assert english_in(*map(member.get, urls), newcomer.get(f"{KEYS}add/"), newcomer.get(PROJECTS)) == {}
