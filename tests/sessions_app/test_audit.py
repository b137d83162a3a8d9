"""The audit log: what reaches it by each way in, what never does, and that it stays."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from runreel.errors import NotAllowed
from sessions_app import projects, retention
from sessions_app.models import ApiKey, AuditEntry, Project, Session
from tests.people import chat, tool
from tests.sessions_app.admin_pages import PROJECTS, SESSIONS, USERS, project_page, superuser, user_page

LOG, KEYS = "/admin/sessions_app/auditentry/", "/admin/sessions_app/apikey/"


@pytest.fixture
def news(db):
    """The entries since it was last called, each as `WHO ACTION SUBJECT`."""
    seen = set()

    def since():
        entries = list(AuditEntry.objects.exclude(pk__in=seen).order_by("pk"))
        seen.update(entry.pk for entry in entries)
        return [
            f"{it.actor or it.source} {it.action} {it.subject[: 3 if '…' in it.subject else None]}".strip()
            for it in entries
        ]

    return since


@pytest.mark.slow
def test_members_and_their_keys(creator, news, outsider):
    assert news()[:3] == ["command project.made", "command member.added creator", "command key.made rr_"]
    page = project_page(creator)
    assert page.save(page.new_member("outsider", role="viewer"))
    page = project_page(creator)
    assert page.save(page.member("outsider", role="owner"))
    assert AuditEntry.objects.first().details == {"was": "viewer", "role": "owner"}
    outsider.browser.post(f"{KEYS}add/", {"name": "mine", "project": creator.project.pk, "scopes": "read"})
    page = project_page(creator)
    assert page.save(page.member("outsider", DELETE="on"))
    for _ in range(2):
        creator.browser.post(KEYS, {"action": "revoke", "_selected_action": ApiKey.objects.get(name="creator").pk})
    assert news() == [
        "creator member.added outsider",
        "creator member.role_changed outsider",
        "outsider key.made rr_",
        "creator member.removed outsider",
        "loss_of_access key.revoked rr_",
        "creator key.revoked rr_",
    ]


@pytest.mark.slow
def test_each_change_to_sharing(creator, news):
    creator.record(tool("success"))
    news()
    clip = creator.add_link(firstStep=1, lastStep=1).settings["id"]
    creator.share()
    creator.send("POST", "/api/session/run/share/rotate")
    assert project_page(creator).save(allow_sharing=None)
    sharing = ["creator sharing.changed"] * 3 + ["project_settings sharing.changed"] * 2
    assert news() == [*sharing, "creator project.changed"]
    changes = [tuple(it.details.values()) for it in AuditEntry.objects.filter(action="sharing.changed")]
    assert [set(change) for change in changes[:4]] == [
        {"main", "private"},
        {clip, "revoked"},
        {"main", "key rotated"},
        {"main", "shared"},
    ]


@pytest.mark.slow
def test_each_way_to_scrub_and_delete(creator, news):
    ids = {name: creator.record(chat("hello"), session=name) for name in ("api", "page", "bulk", "old", "last")}
    comment = creator.send("POST", "/api/session/api/comments", {"seq": 1, "text": "Look"}).json()["id"]
    news()
    creator.delete(f"/api/session/api/comments/{comment}")
    creator.send("POST", "/api/session/api/scrub", {"text": "hello"})
    creator.browser.post(f"{SESSIONS}{ids['page']}/scrub/", {"text": "hello"})
    assert news() == ["creator comment.deleted", *["creator session.scrubbed"] * 2]
    creator.delete("/api/session/api")
    assert AuditEntry.objects.first().actor_key == ApiKey.objects.get().prefix
    creator.browser.post(f"{SESSIONS}{ids['page']}/delete/", {"post": "yes"})
    creator.browser.post(SESSIONS, {"action": "delete_selected", "post": "yes", "_selected_action": ids["bulk"]})
    Project.objects.update(retention_days=1)
    Session.objects.filter(pk=ids["old"]).update(updated_at=timezone.now() - timedelta(days=2))
    retention.prune()
    assert news() == [*["creator session.deleted"] * 3, "retention session.deleted"]
    creator.browser.post(f"{PROJECTS}{creator.project.pk}/delete/", {"post": "yes"})
    assert news() == ["creator key.revoked rr_", "creator session.deleted", "creator project.deleted"]
    page = superuser().get(LOG).text
    assert [name for name, session in ids.items() if session not in page] == []
    assert creator.browser.get(LOG).status_code == 403


def test_accounts_and_that_the_log_outlives_them(creator, teammate, news):
    teammate.record(chat("hello"))
    teammate.share()
    news()
    root, url = superuser(), f"{USERS}{teammate.user.pk}"
    for second in ("a-slip-of-the-hand", "correct-horse"):
        root.post(f"{url}/password/", {"password1": "correct-horse", "password2": second, "usable_password": "true"})
    assert user_page(root, teammate.user).save(is_superuser="on")
    assert news() == ["command user.made root", "root user.password_set teammate", "root user.changed teammate"]
    root.post(f"{url}/delete/", {"post": "yes"})
    assert news() == ["root key.revoked rr_", "root member.removed teammate", "root user.deleted teammate"]
    assert not User.objects.filter(username="teammate").exists()
    assert creator.read("/api/audit", action="sharing.changed")["entries"][0]["user"] == "teammate"


@pytest.mark.slow
def test_it_holds_no_secret_and_no_text_that_a_scrub_must_reach(creator):
    creator.record(chat("Project Xylophone"), session="xylophone")
    link = creator.add_link("xylophone", label="For Xylophone", hiddenStrings=["xylophone"])
    assert project_page(creator).save(redaction_patterns="xylophone")
    projects.create_key(creator.key[:50], creator.user, creator.project, ["read"])
    assert "Project Xylophone" in creator.browser.get(LOG).text
    creator.send("POST", f"/api/session/{link.session}/scrub", {"text": "xylophone"})
    assert "xylophone" not in creator.browser.get(LOG).text.lower()
    creator.delete(f"/api/session/{link.session}")
    stored = str(list(AuditEntry.objects.values())).lower()
    assert [text for text in ("xylophone", creator.key[12:], link.query["key"]) if text.lower() in stored] == []


def test_nobody_can_edit_it(creator):
    root, entry, count = superuser(), AuditEntry.objects.first(), AuditEntry.objects.count()
    for page in ("add/", f"{entry.pk}/change/", f"{entry.pk}/delete/"):
        assert root.post(LOG + page, {"post": "yes"}).status_code == 403
    root.post(LOG, {"action": "delete_selected", "post": "yes", "_selected_action": entry.pk})
    for edit in (
        entry.save,
        entry.delete,
        AuditEntry.objects.all().delete,
        lambda: AuditEntry.objects.update(actor=""),
    ):
        with pytest.raises(NotAllowed):
            edit()
    assert AuditEntry.objects.count() == count


def test_it_is_searched_and_paged(creator, teammate):
    found = creator.browser.get(LOG, {"q": f"{teammate.key[:11]}…"}).context["cl"].result_list
    assert [entry.action for entry in found] == ["key.made"]
    first = creator.read("/api/audit", limit=3)
    entries = first["entries"] + creator.read(first["next"])["entries"]
    assert [entry["id"] for entry in entries] == list(AuditEntry.objects.values_list("pk", flat=True))
    assert creator.get("/api/audit?action=nothing").status_code == 400
