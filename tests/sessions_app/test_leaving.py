"""Access ends when it is taken away, and someone is always left in charge."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.db import connection

from sessions_app import members, projects
from sessions_app.access import owns_session
from sessions_app.admin.editing import LocksWhileSaving
from sessions_app.models import SCOPES, ApiKey, Membership, Project, Session
from tests.people import Person, chat, tool
from tests.sessions_app.admin_pages import PROJECTS, SESSIONS, USERS, members_of, project_page, superuser, user_page


def edit_member(owner, name, **edits):
    page = project_page(owner)
    assert page.save(page.member(name, **edits))


def membership_of(person):
    return Membership.objects.filter(user=person.user)


def give_to_outsider(creator, person):
    membership = membership_of(person).get()
    membership.user = User.objects.get(username="outsider")
    membership.save()


def deactivate(creator, person):
    assert user_page(superuser(), person.user).save(is_active=None)


WAYS_OUT = {
    "row deleted": lambda creator, person: edit_member(creator, "teammate", DELETE="on"),
    "row typed over": lambda creator, person: edit_member(creator, "teammate", user="outsider"),
    "deactivated": deactivate,
    "queryset": lambda creator, person: membership_of(person).delete(),
    "manager": lambda creator, person: person.project.members.remove(person.user),
    "saved": give_to_outsider,
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_a_leavers_key_is_revoked_for_good(way, creator, teammate, outsider):
    WAYS_OUT[way](creator, teammate)
    assert [key.name for key in ApiKey.objects.filter(revoked=True)] == ["teammate"]
    User.objects.update(is_active=True)
    projects.join_or_create("ours", teammate.user)
    assert [person.get("/api/sessions").status_code for person in (teammate, creator)] == [401, 200]


@pytest.mark.parametrize("back", [lambda it: it.project.members.add(it.user), lambda it: it.user.save()])
def test_a_key_stays_dead_after_a_change_that_sends_no_signal(back, creator, teammate, outsider):
    membership_of(teammate).update(project=outsider.project)
    assert not projects.keys_in_force().filter(name="teammate").exists()
    back(teammate)
    assert ApiKey.objects.get(name="teammate").revoked


def test_a_demoted_superuser_keeps_only_the_keys_of_their_own_projects(creator, outsider):
    User.objects.filter(username="outsider").update(is_superuser=True)
    projects.create_key("visiting", outsider.user, creator.project, SCOPES)
    assert user_page(superuser(), outsider.user).save(is_superuser=None)
    assert [key.name for key in ApiKey.objects.filter(revoked=True)] == ["visiting"]


def test_the_upgrade_revokes_the_keys_of_those_who_had_left(creator, teammate, outsider):
    projects.create_key("root", superuser().user, creator.project, SCOPES)
    membership_of(teammate).update(project=outsider.project)
    User.objects.filter(username="outsider").update(is_active=False)
    import_module("sessions_app.migrations.0003_revoke_keys_of_leavers").revoke_keys_of_leavers(apps, None)
    assert {key.name for key in ApiKey.objects.filter(revoked=True)} == {"teammate", "outsider"}


def test_having_recorded_a_session_gives_a_leaver_nothing(creator, teammate):
    session = teammate.record(chat("Quarterly figures"), tool("error"))
    comment = teammate.send("POST", "/api/session/run/comments", {"seq": 1, "text": "Look"}).json()["id"]
    teammate.add_link()
    membership_of(teammate).delete()
    browser, api = teammate.browser, f"/api/session/{session}"

    lists = ["/admin/", SESSIONS, f"{SESSIONS}search/?failed=true", "/api/sessions", "/api/search?failed=true"]
    lists += [f"/admin/sharing_app/{name}/" for name in ("sharelink", "sharingchange")]
    assert [url for url in lists if session in browser.get(url).text] == []
    assert teammate.key[:11] not in browser.get("/admin/sessions_app/apikey/").text
    pages = [
        f"/session/{session}",
        f"/share/{session}?preview=main",
        f"{api}/replay",
        f"{SESSIONS}compare/?a=run&b=run",
    ]
    pages += [f"{SESSIONS}{session}/{page}/" for page in ("change", "history", "events", "scrub", "delete")]
    assert [url for url in pages if browser.get(url).status_code == 200] == []
    writes = [("PUT", "/share"), ("POST", "/scrub"), ("DELETE", f"/comments/{comment}"), ("DELETE", "")]
    assert {browser.generic(method, api + route, "{}").status_code for method, route in writes} == {404}
    assert not owns_session(teammate.user, Session.objects.get())
    assert creator.delete(api).status_code == 204


def test_only_a_superuser_can_list_users(creator, outsider):
    creator.user.user_permissions.set(Permission.objects.all())
    lookup = "/admin/autocomplete/?app_label=sessions_app&model_name=membership&field_name=user&term=out"
    for url in (f"{PROJECTS}add/", f"{PROJECTS}{creator.project.pk}/change/", USERS, lookup, "/admin/search/?s=out"):
        assert "outsider" not in creator.browser.get(url).text, url
    assert "outsider" in superuser().get(USERS).text


def test_a_member_is_added_by_their_exact_name(creator, outsider):
    for name in ("out", "Outsider"):
        page = project_page(creator)
        assert not page.save(page.new_member(name))
        assert f"no active user named “{name}”" in page.text
    page = project_page(creator)
    assert not page.save(page.new_member("creator"))
    assert "already a member" in page.text
    page = project_page(creator)
    assert page.save(page.new_member("outsider"))
    assert members_of(creator.project) == {"creator": "owner", "outsider": "member"}


@pytest.mark.parametrize("edit", [{"role": "viewer"}, {"DELETE": "on"}])
def test_the_last_active_owner_stays_until_there_is_another(edit, creator, teammate, outsider):
    Membership.objects.create(project=creator.project, user=outsider.user, role="owner")
    User.objects.filter(username="outsider").update(is_active=False)
    page = project_page(creator)
    assert not page.save(page.member("creator", **edit))
    assert "last active owner" in page.text
    assert page.save(page.member("teammate", role="owner"))


def test_the_last_owners_account_stays(creator):
    root = superuser()
    page = user_page(root, creator.user)
    assert not page.save(is_active=None)
    assert "last active owner of project “ours”" in page.text
    assert "last active owner of project “ours”" in root.post(f"{USERS}{creator.user.pk}/delete/", {"post": "yes"}).text
    assert User.objects.get(username="creator").is_active


def test_a_project_that_has_no_owner_can_still_be_edited(creator):
    Membership.objects.update(role="member")
    assert project_page(creator, superuser()).save(retention_days=3)


def test_the_last_active_superuser_stays(db):
    root, spare = superuser(), superuser("spare")
    both = {"action": "delete_selected", "post": "yes", "_selected_action": [root.user.pk, spare.user.pk]}
    assert "last active superuser" in root.post(USERS, both).text
    assert user_page(root, spare.user).save(is_active=None)
    for field in ("is_active", "is_superuser"):
        page = user_page(root, root.user)
        assert not page.save({field: None})
        assert "last active superuser" in page.text
    assert "last active superuser" in root.post(f"{USERS}{root.user.pk}/delete/", {"post": "yes"}).text
    assert User.objects.filter(is_superuser=True).count() == 2


@pytest.mark.parametrize("role", ["superuser", "owner"])
def test_two_cannot_step_down_at_once(role, transactional_db, monkeypatch):
    first, second = superuser("first"), superuser("second")
    if role == "superuser":
        saves = [(user_page(it, it.user), {"is_superuser": None}) for it in (first, second)]
    else:
        one, other = Person("one", "ours"), Person("other", "ours")
        Membership.objects.update(role="owner")
        page = project_page(one)
        saves = [(page, page.member("one", DELETE="on")), (user_page(first, other.user), {"is_active": None})]
    checked, save_model = threading.Barrier(2), LocksWhileSaving.save_model

    def save_once_both_have_checked(*arguments):
        with suppress(threading.BrokenBarrierError):
            checked.wait(0.5)
        save_model(*arguments)

    def send(page, edits):
        try:
            return page.save(edits)
        finally:
            connection.close()

    monkeypatch.setattr(LocksWhileSaving, "save_model", save_once_both_have_checked)
    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(send, *zip(*saves, strict=True))) == [False, True]
    assert members.active_owners().count() == (role == "owner")


@pytest.mark.slow
def test_the_server_and_its_upkeep_run_with_no_admin(own_server):
    server = own_server()
    key = server.new_key()
    server.sql("UPDATE auth_user SET is_superuser = false RETURNING id")
    assert "runreel manage createsuperuser" in server.start().output
    with server.client(key) as api:
        api.post("/api/events", json={"sessionId": "run", **chat("xylophone")})
    server.wait_until_indexed()
    assert "Traceback" not in server.output


def test_a_key_is_read_afresh_on_each_use(creator, django_assert_num_queries):
    projects.find_key(creator.key).project.redact = False
    with django_assert_num_queries(1):
        assert projects.find_key(creator.key).project.redact
    Project.objects.update(redaction_patterns="new")
    assert projects.find_key(creator.key).project.redaction_patterns == "new"
