"""Company sign-in through a real OpenID Connect provider, Gitea, and then a second factor. Each page is audited."""

import pytest
from playwright.sync_api import expect

from tests.authenticator import code_for
from tests.browser.test_accessibility import Audit, pytestmark  # noqa: F401
from tests.browser.visits import watch
from tests.gitea import gitea  # noqa: F401
from tests.stack import PASSWORD


@pytest.fixture
def site(stack, gitea):  # noqa: F811
    application = {
        "name": "Planner",
        "redirect_uris": [f"{stack.url}/accounts/oidc/callback/"],
        "confidential_client": True,
    }
    made = gitea.admin.post("/user/applications/oauth2", json=application).raise_for_status().json()
    gitea.user("new")
    return stack.start(
        command="web",
        PLANNER_OIDC_ISSUER=gitea.url,
        PLANNER_OIDC_CLIENT_ID=made["client_id"],
        PLANNER_OIDC_CLIENT_SECRET=made["client_secret"],
        PLANNER_OIDC_NAME="Gitea",
    )


def test_someone_joins_through_the_provider_and_adds_a_second_factor(page, site):
    audit, faults = Audit(page), watch(page, site)

    def press(name, then):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text(then)
        audit(then)

    def sign_out():
        page.get_by_label("Account", exact=True).click()
        press("Sign out", then="Sign in")

    page.goto(site.url)
    page.get_by_role("button", name="Sign in with Gitea").click()
    page.locator("#user_name").fill("new")
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    press("Authorize Application", then="Sign-in with Gitea failed")
    expect(page.get_by_text("linked to no account here")).to_be_visible()

    invited = site.api().post("/teams/shop/invitations", json={"email": "new@example.com", "role": "member"})
    page.goto(invited.json()["link"])
    audit("invitation")
    press("Join with Gitea", then="Projects")
    expect(page.get_by_text("Welcome to Shop")).to_be_visible()

    page.goto(f"{site.url}/settings/sign-in/")
    press("Turn on", then="Turn on a second factor")
    key = page.locator("pre").inner_text()
    page.get_by_label("Code", exact=True).fill(code_for(key))
    press("Turn it on", then="Recovery codes")
    press("Replace them", then="Replace your recovery codes?")
    press("Cancel", then="Sign-in")
    press("Turn off", then="Turn off your second factor?")
    for address in ["/accounts/confirm/code/", "/accounts/oidc/"]:
        page.goto(site.url + address)
        audit(address)

    sign_out()
    press("Sign in with Gitea", then="Enter your code")
    page.get_by_label("Code", exact=True).fill(code_for(key))
    press("Sign in", then="Projects")

    sign_out()
    site.planner("reset-second-factor", "new@example.com").check_returncode()
    press("Sign in with Gitea", then="Projects")
    assert audit.faults == {}
    assert [fault for fault in faults if "Content Security Policy" in str(fault)] == []
