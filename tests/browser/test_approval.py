import pytest
from playwright.sync_api import expect

from plans.domain.plan import Question
from tests.browser.visits import import_refunds, sign_in
from tests.builders import element, sound_plan, task

pytestmark = pytest.mark.browser


def test_a_page_that_updates_itself_does_not_approve_what_came_in_after_it_was_opened(page, stack):
    api = stack.start().api()
    question = Question(id="Q1", text="Which bank?", assumption="The present one.", elements=("R1",))
    tasks = task("P1.1.1", covers=["R1"]), task("P1.1.2", "Pay a refund")
    import_refunds(api, sound_plan(*tasks, elements=[element("R1")], questions=[question]))
    sign_in(page, f"{stack.url}/projects/refunds/review/")

    api.delete("/projects/refunds/tasks/P1.1.2").raise_for_status()
    api.post("/projects/refunds/questions/Q1/answer", json={"answer": "A new one."}).raise_for_status()
    expect(page.get_by_text("Not worked in yet.")).to_be_visible()
    page.get_by_role("button", name="Approve the plan").click()
    expect(page.get_by_text("has changed since you read it")).to_be_visible()

    page.reload()
    page.get_by_text("Mark as handled").click()
    page.get_by_role("button", name="The tasks agree with it").click()
    expect(page.get_by_text("Not worked in yet.")).to_be_hidden()
    page.get_by_role("button", name="Approve the plan").click()
    expect(page.get_by_text("Approved as revision")).to_be_visible()
