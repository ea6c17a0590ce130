import pytest

from plans.actions.accounts import create_first_account, create_token, enrol, revoke_token
from plans.actions.teams import set_role
from plans.actions.token_use import actor_with_token
from plans.errors import BadInput, NotAllowed, NotFound, WrongState
from plans.models import Event, Role, Token, User
from plans.queries.accounts import first_start_link
from tests.stack import PASSWORD


def test_the_first_account_is_an_administrator_and_uses_up_the_link(db):
    assert first_start_link()
    user = create_first_account("First@Example.com", name="", password=PASSWORD, team="Shop")
    assert (user.email, user.is_superuser, user.memberships.get().role) == ("first@example.com", True, "lead")
    assert first_start_link() is None
    with pytest.raises(WrongState):
        create_first_account("second@example.com", name="", password=PASSWORD, team="Other")


@pytest.mark.parametrize(
    ("email", "password", "team", "cause"),
    [
        ("nobody", PASSWORD, "Shop", "not an email address"),
        ("a@example.com", "password", "Shop", "too common"),
        ("a@example.com", PASSWORD, " ", "team's name is empty"),
    ],
)
def test_a_refused_account_leaves_nothing(db, email, password, team, cause):
    with pytest.raises(BadInput, match=cause):
        create_first_account(email, name="", password=password, team=team)
    assert not User.objects.exists()
    assert not Event.objects.exists()


def test_there_is_no_default_password(db):
    assert not enrol(
        "a@example.com", team="Shop", role=None, password=None, admin=False
    ).user.has_usable_password()


def test_enrolling_again_keeps_the_role(viewer):
    assert enrol(viewer.name, team="Shop", role=None, password=None, admin=False).role == Role.VIEWER


def test_only_a_lead_sets_roles_and_one_lead_stays(lead, member, team):
    with pytest.raises(NotAllowed):
        set_role(member, team, member.user, Role.LEAD)
    with pytest.raises(WrongState, match="only lead"):
        set_role(lead, team, lead.user, Role.MEMBER)
    set_role(lead, team, member.user, Role.LEAD)
    set_role(lead, team, lead.user, Role.MEMBER)
    assert team.memberships.get(role=Role.LEAD).user == member.user


def test_a_token_is_stored_only_as_a_hash(lead):
    secret = create_token(lead, lead.user, "laptop")
    assert secret not in str([*Token.objects.values(), *Event.objects.values()])
    assert actor_with_token(secret).user == lead.user


def test_a_revoked_token_opens_nothing(lead, member):
    secret = create_token(lead, lead.user, "laptop")
    with pytest.raises(NotFound):
        revoke_token(member, member.user, Token.objects.get().pk)
    revoke_token(lead, lead.user, Token.objects.get().pk)
    assert actor_with_token(secret) is None
