import pytest
from playwright.sync_api import expect

from tests.browser.visits import sign_in
from tests.cast import SAMPLE
from tests.scenes import review
from tests.stack import start_run, wait_for_run

pytestmark = pytest.mark.browser


def choose(page, field, key):
    page.locator(f".field-{field} .select2-selection").click()
    page.keyboard.type(key)
    page.get_by_role("option", name=f"{key} ").first.click()


def add_dependency(page, stack, task, on):
    page.goto(f"{stack.url}/admin/plans/dependency/add/")
    choose(page, "task", task)
    choose(page, "on", on)
    page.get_by_role("button", name="Save", exact=True).click()


def test_an_admin_edits_a_plan_and_the_portal_shows_it(page, stack):
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    api = stack.start().api()
    wait_for_run(api, start_run(api, SAMPLE))
    stack.token("admin@example.com", "--admin")

    sign_in(page, f"{stack.url}/admin/", "admin@example.com")
    page.get_by_role("link", name="Events").click()
    page.get_by_role("link", name="Phases").click()
    page.get_by_role("link", name="Phase 1").click()
    page.get_by_label("Title of P1.1.1", exact=True).fill("Lay the foundations")
    page.get_by_label("Title of a new task").fill("Choose a logger")
    page.get_by_label("Group of a new task").fill("P1.F")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist")).to_contain_text("was changed successfully")

    add_dependency(page, stack, "P1.F.1", "P1.1.1")
    expect(page.locator(".messagelist")).to_contain_text("P1.F.1 waits for P1.1.1")
    add_dependency(page, stack, "P1.1.1", "P1.F.1")
    expect(page.locator(".errorlist")).to_contain_text("That would break the plan")
    expect(page.locator(".field-on .select2-selection")).to_contain_text("Choose a logger")

    page.goto(f"{stack.url}/projects/refunds/tasks/P1.F.1/")
    expect(page.locator("#task-title")).to_contain_text("Choose a logger")
    expect(page.locator("section:has(> h3:text-is('Waits for'))")).to_contain_text("Lay the foundations")
    page.goto(f"{stack.url}/projects/refunds/history/")
    for key in ["P1.1.1", "P1.F.1"]:
        expect(page.locator("main li", has_text=key).first).to_contain_text("admin@example.com")

    path = "shop/" + "refunds_of_every_kind/" * 6 + "ledger.py"
    api.delete("/projects/refunds/tasks/P1.F.1").raise_for_status()
    api.post("/projects/refunds/plan/approve", json={}).raise_for_status()
    report = {"file": ("review.md", review(f"`{path}:1` drops cents"))}
    api.post("/projects/refunds/reports", files=report).raise_for_status()
    page.goto(f"{stack.url}/admin/")
    for table in page.locator("#content-main th a").evaluate_all("links => links.map(link => link.href)"):
        page.goto(table)
        spare = page.locator("html, .results").evaluate_all(
            "boxes => boxes.map(b => b.scrollWidth - b.clientWidth)"
        )
        assert not any(spare), f"{table} is wider than the window"
    assert faults == []
