import pytest
from playwright.sync_api import expect

from tests.browser.visits import import_refunds, sign_in, watch
from tests.builders import sound_plan, task

pytestmark = pytest.mark.browser


def test_a_conflict_is_shown_in_place_and_saving_again_keeps_both_lines(page, stack):
    api, phase = stack.start().api(), "/projects/refunds/phases/1"
    import_refunds(api, sound_plan(task("P1.1.1"), task("P2.1.1")))
    faults = watch(page, stack)
    sign_in(page, f"{stack.url}{phase}/")
    api.patch(phase, json={"title": "Theirs", "exit_criteria": ["One"]}).raise_for_status()
    page.get_by_label("Title", exact=True).fill("Mine")
    page.get_by_label("Complete when").fill("Two")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dd del", has_text="Theirs")).to_be_visible()
    expect(page.get_by_label("Complete when")).to_have_value("One\nTwo")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/projects/refunds/")
    saved = api.get("/projects/refunds/plan").json()["phases"][0]
    assert (saved["title"], saved["exit_criteria"], faults) == ("Mine", ["One", "Two"], [])
