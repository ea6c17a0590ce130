import pytest
from playwright.sync_api import expect

from tests.browser.visits import import_refunds, sign_in, watch
from tests.web.portal.examples import REPORT, challenged_plan

pytestmark = pytest.mark.browser


def test_a_lead_reviews_and_approves_and_the_plan_then_stays_live(page, stack):
    faults = watch(page, stack)
    api = stack.start().api()
    import_refunds(api, challenged_plan())
    sign_in(page, f"{stack.url}/projects/refunds/review/")

    objection = page.locator("#objections li", has_text="Contrarian")
    objection.get_by_text("What it changed").click()
    expect(objection.locator("ins")).to_have_text("A failed refund is rolled back")
    objection.locator("details").get_by_role("link", name="P1.1.1").click()
    expect(page.locator(".brief")).to_contain_text("A failed refund is rolled back")
    page.go_back()

    page.get_by_text("Waive", exact=True).click()
    page.get_by_label("Reason").fill("Logging comes later.")
    page.get_by_text("Answer", exact=True).click()
    page.get_by_label("Your answer").fill("Pounds")
    page.get_by_role("button", name="Save the answer").click()
    expect(page.get_by_text("1 thing holds up approval")).to_be_visible()
    page.get_by_role("button", name="Waive the check").click()
    expect(page.get_by_text("Nothing holds up approval")).to_be_visible()
    page.get_by_role("button", name="Approve the plan").click()

    page.get_by_role("button", name="Tick P1.1.1", exact=True).click()
    page.get_by_role("button", name="Untick P1.1.1").click()
    page.get_by_role("button", name="Tick P1.1.1", exact=True).wait_for()
    page.locator("#row-P1\\.1\\.2").click()
    comment = page.get_by_label("Comment", exact=True)
    comment.fill("Half a thought")
    api.post("/projects/refunds/reports", files={"file": ("review.md", REPORT)}).raise_for_status()
    expect(page.locator(".task.fix")).to_contain_text("paid twice")
    expect(comment).to_be_focused()
    page.get_by_role("button", name="Comment", exact=True).click()
    expect(page.locator(".comment")).to_have_text("Half a thought")
    expect(comment).to_be_empty()

    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Title").fill("Mine")
    api.patch("/projects/refunds/tasks/P1.1.2", json={"title": "Theirs"}).raise_for_status()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".diff")).to_contain_text("Theirs")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#task-title")).to_have_text("Mine")

    page.goto(f"{stack.url}/settings/tokens/")
    page.get_by_label("Name").fill("CI")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_text("Copy the token now")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Revoke CI")).to_have_count(1)
    assert faults == []
