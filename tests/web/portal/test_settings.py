from plans.models import Email, Role
from plans.queries.accounts import invitation_link
from tests.cast import join
from tests.model_server import ModelServer
from tests.stack import PASSWORD


def test_an_invitation_makes_an_account_once(portal, client, team):
    page = portal.post(
        "/settings/teams/shop/invitations/", {"email": "new@example.com", "role": "member"}, follow=True
    )
    link = invitation_link(team.invitations.get().pk)
    assert link in page.text
    assert "Join Shop" in client.get(link).text
    assert "Welcome to Shop" in client.post(link, {"name": "New", "password": PASSWORD}, follow=True).text
    assert client.get(link).status_code == 404


def test_a_reset_looks_the_same_for_any_address(client, lead):
    known, unknown = (
        client.post("/accounts/password/reset/", {"email": email}, follow=True).text
        for email in ["lead@example.com", "nobody@example.com"]
    )
    assert known == unknown
    assert Email.objects.get().recipient == "lead@example.com"


def test_a_password_is_changed_with_the_old_one(portal, lead):
    given = {"oldpassword": "wrong", "password1": "another long one", "password2": "another long one"}
    assert "current password" in portal.post("/accounts/password/change/", given).text
    changed = portal.post("/accounts/password/change/", given | {"oldpassword": PASSWORD})
    assert changed.url == "/settings/sign-in/"
    assert lead.user.chain.events.first().action == "account.password_set"


def test_times_are_in_the_chosen_zone_for_that_reader_alone(portal, browse, member, empty_project):
    portal.post("/settings/", {"timezone": "Asia/Tokyo"})
    assert "JST</time>" in portal.get("/projects/empty/history/").text
    assert "UTC</time>" in browse(member).get("/projects/empty/history/").text


def test_a_superuser_connects_and_tests_a_model_whose_key_is_never_shown(browse, db):
    portal = browse(join("admin@example.com", "Shop", Role.LEAD, admin=True))
    with ModelServer() as server:
        given = {
            "model": "openai:small",
            "url": server.environment()["PLANNER_MODEL_URL"],
            "key": "sk-secret",
        }
        page = portal.post("/settings/model/", given, follow=True).text
        portal.post("/settings/model/test/")
        assert server.count() >= 1
    assert ("is in force" in page, "sk-secret" in page) == (True, False)
    assert "No model is connected" in portal.post("/settings/model/disconnect/", follow=True).text
