import re

import pytest
from playwright.sync_api import expect

from tests.browser.visits import make_the_first_account, watch
from tests.cast import SAMPLE

pytestmark = pytest.mark.browser


def drop(page, path):
    """Drags a file or folder from the disk, as the desktop would."""
    box = page.locator(".drop").bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ["dragEnter", "dragOver", "drop"]:
        session.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
        )


def test_from_the_printed_link_to_a_task_and_its_lines_in_the_design(page, stack):
    faults = watch(page, stack)
    make_the_first_account(page, stack.start())

    drop(page, SAMPLE)
    expect(page.get_by_text("refunds/requirements.md")).to_be_visible()
    page.get_by_role("button", name="Make the plan").click()
    page.get_by_role("link", name="Open the plan").click()
    page.wait_for_url("**/projects/refunds/")

    page.keyboard.press("/")
    page.keyboard.type("refunds/service.py")
    page.wait_for_url(re.compile(r"\?q=refunds%2Fservice.py$"))
    page.locator(".task").first.press("Enter")
    expect(page.locator("#task-title")).to_be_focused()
    expect(page).to_have_url(re.compile(r"/tasks/P[\d.]+/\?q="))

    page.go_back()
    expect(page.locator("#task-title")).to_have_count(0)
    expect(page.get_by_label("Search tasks")).to_have_value("refunds/service.py")
    page.go_forward()
    page.wait_for_load_state("networkidle")
    title = page.locator("#task-title").inner_text()

    page.get_by_role("link", name="Copy the brief").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert "## What the design says" in page.evaluate("navigator.clipboard.readText()")

    page.get_by_role("link", name="refunds/requirements.md:23").click()
    passage = page.locator(".passage:has(:target)")
    expect(passage).to_be_in_viewport()
    expect(passage).to_contain_text("WHEN a clerk submits order lines")
    expect(passage).to_contain_text(title)

    page.goto(f"{stack.url}/api/v1/docs")
    expect(page.get_by_text("List Projects")).to_be_visible()
    assert faults == []


def test_failures_are_said_in_place_and_keep_what_was_given(page, stack, tmp_path):
    make_the_first_account(page, stack.start())
    (tmp_path / "blank.md").touch()
    drop(page, tmp_path / "blank.md")
    page.get_by_label("Name optional").fill("Gifts")
    make, alert = page.get_by_role("button", name="Make the plan"), page.get_by_role("alert")

    make.click()
    expect(alert).to_contain_text("blank.md is empty")
    expect(page.get_by_role("button", name="Remove blank.md")).to_be_visible()

    page.context.clear_cookies(name="sessionid")
    make.click()
    expect(alert).to_contain_text("sign-in has expired")

    stack.stop()
    make.click()
    expect(alert).to_contain_text("Planner did not answer")
    expect(page.get_by_label("Name optional")).to_have_value("Gifts")
