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


def test_a_typed_comment_survives_back_until_it_is_sent_or_its_writer_signs_out(page, stack):
    import_refunds(stack.start().api(), sound_plan(task("P1.1.1"), task("P1.1.2")))
    first, comment = f"{stack.url}/projects/refunds/tasks/P1.1.1/", page.get_by_label("Comment", exact=True)
    sign_in(page, first)
    comment.fill("Half a thought")
    page.locator("[id='row-P1.1.2']").click()
    page.wait_for_url("**/P1.1.2/")
    expect(comment).to_have_value("")
    page.go_back()
    expect(comment).to_have_value("Half a thought")
    page.get_by_role("button", name="Comment").click()
    expect(page.locator(".comment")).to_have_text("Half a thought")
    page.reload()
    expect(comment).to_have_value("")

    comment.fill("For my eyes")
    page.get_by_role("link", name="Design", exact=True).click()
    page.get_by_label("Account").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/accounts/login/**")
    sign_in(page, first)
    expect(comment).to_have_value("")
    assert "For my eyes" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
