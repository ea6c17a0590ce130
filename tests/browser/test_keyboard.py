"""From the first start to a completed phase and its email, with no mouse."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.visits import FIRST_ACCOUNT, watch

pytestmark = pytest.mark.browser


def reach(page, control, key="Tab"):
    """Presses Tab until the control has the focus, which must then be plain to see."""
    target = control.element_handle()
    for _ in range(200):
        if target.evaluate("control => control.matches(':focus-visible')"):
            assert target.evaluate("control => getComputedStyle(control).outlineStyle") != "none"
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} does not lead to {control}.")


def use(page, role, name):
    page.wait_for_load_state()
    reach(page, page.get_by_role(role, name=name).first)
    page.keyboard.press("Enter")


def go(page, keys, address):
    page.wait_for_load_state()
    page.keyboard.type(keys)
    page.wait_for_url(address)


def test_from_the_first_start_to_a_completed_phase_and_its_email(page, stack):
    faults, keys = watch(page, stack), page.keyboard
    page.goto(stack.start().first_start_link)
    for label, text in FIRST_ACCOUNT.items():
        reach(page, page.get_by_label(label, exact=True))
        keys.type(text)
    keys.press("Enter")
    use(page, "button", "Plan the sample")
    use(page, "link", "Open the plan")
    expect(page.get_by_text("This is a sample.")).to_be_visible()
    page.wait_for_url("**/refunds-sample/")

    go(page, "gr", "**/review/")
    while blocking := page.locator("#questions li", has=page.get_by_text("Blocking", exact=True)).all():
        reach(page, blocking[0].get_by_role("button", name="Accept the assumption"))
        keys.press("Enter")
        expect(page.locator("#questions").get_by_text("Blocking", exact=True)).to_have_count(
            len(blocking) - 1
        )
    use(page, "button", "Approve the plan")
    page.wait_for_url("**/refunds-sample/")

    keys.press("j")
    keys.press("Enter")
    expect(page.locator("#task-title")).to_be_focused()
    use(page, "button", "Start")
    expect(page.locator("#work")).to_contain_text("Held by")
    reach(page, page.locator("#act-complete > summary"))
    keys.press("Enter")
    reach(page, page.get_by_label("Files changed"))
    keys.type("elsewhere.py")
    use(page, "button", "Mark as done")
    expect(page.get_by_text("outside its list: elsewhere.py")).to_be_visible()
    keys.press("Escape")
    page.wait_for_url(re.compile(r"refunds-sample/#row-"))

    for row in page.locator("#phase-1 a.task").all()[1:]:
        reach(page, row, "j")
        keys.press("x")
    keys.press("a")
    keys.type("Mark")
    use(page, "button", "Apply")
    expect(page.locator("#phase-1 h3")).to_contain_text("In review")
    expect(page.locator("#bulk")).to_be_hidden()

    go(page, "gb", "**/board/")
    use(page, "button", "Close the phase")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Phase 2")
    reach(page, page.get_by_label("Account"))
    keys.press("Enter")
    use(page, "link", "Settings")
    use(page, "link", "Outbox")
    use(page, "link", re.compile("phase 1", re.IGNORECASE))
    expect(page.frame_locator(".letter").locator("body")).to_contain_text("P1.1.1")
    assert faults == []
