"""An invitation, from its making to its end."""

import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from sessions_app import projects
from sessions_app.joining import invitations
from sessions_app.models import AuditEntry, Invitation, Membership, Project
from tests.people import Person
from tests.running import PASSWORD
from tests.sessions_app.admin_pages import INVITATIONS, USERS, invite, members_of, superuser


def sign_up(link, name="ada", password=PASSWORD):
    return Client().post(link, {"username": name, "password1": password, "password2": password})


def test_a_copied_link_makes_one_account_and_is_stored_hashed(creator):
    link = invite(creator, role="viewer", email="boss@example.com")
    assert link[-32:] not in str([*Invitation.objects.values(), *AuditEntry.objects.values()])
    assert [Client().get(link).status_code, Client().head(link).status_code] == [200, 200]
    welcome = sign_up(link)
    assert "You have joined" in welcome.client.get(welcome.url).text
    assert [sign_up(link, "eve").status_code, Client().get(link).status_code] == [404, 404]
    assert members_of(creator.project) == {"creator": "owner", "ada": "viewer"}
    # Its maker could have accepted it, so it proves no address.
    assert set(User.objects.values_list("email", flat=True)) == {""}
    logged = [(entry.actor, entry.action) for entry in AuditEntry.objects.all()[:4]][::-1]
    assert logged == [
        ("creator", "invitation.made"),
        *[("ada", action) for action in ("user.made", "invitation.accepted", "member.added")],
    ]


def test_a_refused_form_leaves_it_open(creator):
    link = invite(creator)
    for name, password in [
        ("Creator", PASSWORD),
        ("admin", PASSWORD),
        ("a@b.c", PASSWORD),
        ("\0", PASSWORD),
        ("a", "1"),
    ]:
        assert 'role="alert"' in sign_up(link, name, password).text
    assert Client(enforce_csrf_checks=True).post(link).status_code == 403
    assert sign_up(link).status_code == 302


def test_an_existing_account_joins_or_rises_and_never_falls(creator, viewer, outsider):
    for person in (outsider, viewer):
        link = invite(creator)
        assert "stays open" in creator.browser.post(link).text
        assert "Join as" in person.browser.get(link).text
        assert person.browser.post(link).status_code == 302
    assert members_of(creator.project) == {"creator": "owner", "viewer": "member", "outsider": "member"}


def test_with_passwords_off_it_is_accepted_by_signing_in(creator, outsider, settings):
    settings.RUNREEL_PASSWORD_LOGIN = False
    link = invite(creator)
    page = sign_up(link).text
    assert 'type="password"' not in page
    assert f"/admin/login/?next={link.replace('/', '%2F')}" in page
    assert outsider.browser.post(link).status_code == 302
    assert members_of(creator.project) == {"creator": "owner", "outsider": "member"}


def test_only_an_owner_invites_and_withdraws(creator, teammate, viewer):
    link = invite(creator)
    projects.join_or_create("own", teammate.user)
    for person in (teammate, viewer):
        assert invite(person) is None
        person.browser.post(INVITATIONS, {"action": "withdraw", "_selected_action": Invitation.objects.get().pk})
    assert Client().get(link).status_code == 200


def test_a_form_sent_again_or_too_often_makes_no_more(creator, monkeypatch):
    monkeypatch.setattr(invitations, "MOST_AN_HOUR", 2)
    assert [bool(invite(creator, csrfmiddlewaretoken=token)) for token in "aabc"] == [True, False, True, False]
    assert invite(creator, superuser(), days=31) is None


def demote(creator):
    member = creator.user.memberships.get()
    member.role = "member"
    member.save()


ENDS = {
    "withdrawn": lambda it: it.browser.post(
        INVITATIONS, {"action": "withdraw", "_selected_action": Invitation.objects.get().pk}
    ),
    "demoted": demote,
    "demoted with no signal": lambda it: it.user.memberships.update(role="member"),
    "removed": lambda it: it.user.memberships.all().delete(),
    "deactivated": lambda it: User.objects.update(is_active=False),
}


@pytest.mark.parametrize("end", ENDS)
def test_an_ended_one_never_comes_back(end, creator):
    link = invite(creator)
    ENDS[end](creator)
    assert sign_up(link).status_code == 404
    creator.user.save()
    Membership.objects.update_or_create(user=creator.user, project=creator.project, defaults={"role": "owner"})
    assert sign_up(link).status_code == 404
    assert AuditEntry.objects.filter(action="invitation.withdrawn").count() == 1


def test_it_ends_with_its_time_its_maker_and_its_project(creator, teammate):
    Membership.objects.update(role="owner")
    links = [invite(creator)]
    Invitation.objects.update(expires_at=timezone.now())
    assert "Expired" in creator.browser.get(INVITATIONS).text
    links += [invite(teammate), invite(creator)]
    superuser().post(f"{USERS}{teammate.user.pk}/delete/", {"post": "yes"})
    assert [Client().get(link).status_code for link in links] == [404, 404, 200]
    Project.objects.all().delete()
    assert Client().get(links[-1]).status_code == 404


def test_of_two_at_the_same_moment_one_gets_in(transactional_db, monkeypatch):
    owner = Person("owner", "ours")
    link, both, accept = invite(owner), threading.Barrier(2), invitations.accept
    monkeypatch.setattr(invitations, "accept", lambda *arguments: (both.wait(30), accept(*arguments))[1])

    def send(name):
        try:
            return sign_up(link, name).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(send, ["ada", "eve"])) == [302, 404]
    assert User.objects.count() == Membership.objects.count() == 2


def test_a_mailed_link_is_not_shown_and_proves_the_address(creator, mailbox):
    Project.objects.update(name="R&D\nBcc: x")
    assert invite(creator, email="ada@example.com") is None
    [mail] = mailbox.mails
    assert (mail["To"], mail["Subject"]) == ("ada@example.com", "Join “R&D Bcc: x” on Runreel")
    assert mailbox.link().startswith("http://runreel.example.com/invitation/")
    sign_up(urlsplit(mailbox.link()).path)
    assert User.objects.get(username="ada").email == "ada@example.com"

    invite(creator, email="ADA@example.com", role="owner")
    assert "already an account" in sign_up(urlsplit(mailbox.link()).path, "twin").text


def test_a_mail_that_fails_leaves_the_link_to_copy(creator, mailbox):
    mailbox.answer = "550 No such mailbox"
    assert sign_up(invite(creator, email="ada@example.com")).status_code == 302
    assert User.objects.get(username="ada").email == ""
