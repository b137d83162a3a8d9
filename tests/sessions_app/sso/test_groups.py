import pytest

from sessions_app import projects
from sessions_app.models import AuditEntry, GroupGrant, Membership, Project


@pytest.fixture
def roles(provider, settings):
    """Signs in with these groups, and gives the role in each project."""
    settings.RUNREEL_OIDC_GROUPS = 'leads=web:owner, staff=web:viewer, devs=web:member, "cn=ops,dc=x=infra:member"'

    def roles(*groups, **claims):
        user = provider.sign_in(**claims or {"groups": groups}).user
        return dict(user.memberships.values_list("project__name", "role"))

    return roles


def test_the_highest_role_counts_and_a_lost_group_takes_membership_and_keys(roles):
    assert roles("staff", "devs", "cn=ops,dc=x", "unmapped", "LEADS") == {"web": "member", "infra": "member"}
    keys = {
        each.project.name: projects.create_key("k", each.user, each.project, []) for each in Membership.objects.all()
    }
    assert roles("staff") == {"web": "viewer"}
    assert roles("staff", "cn=ops,dc=x") == {"web": "viewer", "infra": "member"}
    assert projects.find_key(keys["web"])
    assert not projects.find_key(keys["infra"])
    assert AuditEntry.objects.get(action="member.removed").source == "single_sign_on"


def test_nobody_who_signs_in_can_take_a_mapped_name_first(roles):
    assert roles() == {}
    assert {project.name for project in Project.objects.all()} == {"web", "infra"}


def test_a_sign_in_that_changes_nothing_is_not_audited(roles):
    roles("devs")
    entries = AuditEntry.objects.count()
    roles("devs")
    assert AuditEntry.objects.count() == entries


def test_a_string_is_one_group_and_a_missing_claim_is_none(roles, provider):
    assert roles(groups="cn=ops,dc=x") == {"infra": "member"}
    assert roles(groups="devs-of-old") == {}
    provider.in_token = {"groups": ["devs"]}
    assert roles(name="Ada") == {"web": "member"}
    provider.in_token = {}
    assert roles(name="Ada") == {}


@pytest.mark.parametrize("claims", [{"groups": {"devs": 1}}, {"groups": [["devs"]]}, {"_claim_names": {"groups": "a"}}])
def test_groups_that_cannot_be_read_refuse_the_sign_in_and_revoke_nothing(claims, roles, provider):
    roles("devs")
    assert provider.sign_in(**claims).status_code == 403
    assert Membership.objects.exists()


def test_the_claim_may_be_nested_or_have_dots_in_its_name(roles, settings):
    settings.RUNREEL_OIDC_GROUPS_CLAIM = "realm.roles"
    assert roles(realm={"roles": ["devs"]}) == {"web": "member"}
    assert roles(**{"realm.roles": ["staff"]}) == {"web": "viewer"}


def test_a_group_only_lends_a_role_to_a_member_added_by_hand(roles, provider):
    Membership.objects.create(user=provider.sign_in().user, project=Project.objects.get(name="web"))
    steps = [roles(*groups)["web"] for groups in (["staff"], [], ["leads"], ["leads"], ["staff"], ["leads"], [])]
    assert steps == ["member", "member", "owner", "owner", "member", "owner", "member"]
    assert not GroupGrant.objects.exists()


def test_a_role_raised_by_hand_lasts_as_long_as_the_group(roles):
    roles("devs")
    Membership.objects.update(role="viewer")
    assert roles("devs") == {"web": "member"}
    Membership.objects.update(role="owner")
    assert roles("devs") == roles("staff") == {"web": "owner"}
    assert roles() == {}


def test_the_last_owner_goes_too_and_the_log_says_so(roles, caplog):
    assert roles("leads") == {"web": "owner"}
    assert roles() == {}
    assert "'web' has no owner" in caplog.text


def test_a_rule_that_is_removed_counts_as_a_lost_group(roles, settings):
    roles("devs")
    settings.RUNREEL_OIDC_GROUPS = ""
    assert roles("devs") == {}
