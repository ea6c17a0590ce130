"""axe-core on every page, light and dark, and each page's width on a small phone."""

from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.visits import make_the_first_account, tour
from tests.forges.payloads import github, github_review, signed
from tests.listener import listening
from tests.peers.tools import PEERS
from tests.web.portal.test_access import PAGES
from tests.web.portal.test_markup import DOWNLOADS

AXE = PEERS / "node_modules" / "axe-core" / "axe.min.js"
SAMPLE = "/projects/refunds-sample/"

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not AXE.exists(), reason="Run scripts/install-peers first"),
]


class Audit:
    def __init__(self, page):
        self.page, self.faults, self.judged = page, {}, []
        page.add_init_script(path=AXE)
        page.add_init_script(path=Path(__file__).with_name("audit.js"))

    def __call__(self, name):
        page = self.page
        found = page.evaluate("auditStructure()")
        for scheme in ["dark", "light"]:
            page.emulate_media(color_scheme=scheme)
            unreadable, looks = page.evaluate("(judged) => auditColours(judged)", self.judged)
            found += unreadable
            self.judged += looks
        page.set_viewport_size({"width": 360, "height": 800})
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("It is wider than 360 px.")
        page.set_viewport_size({"width": 1440, "height": 900})
        if found:
            self.faults[name] = found


def add_what_the_demo_lacks(page, stack):
    """A risky change to the schema, a pattern, and an invitation, whose link is returned."""
    for columns in ["id int, note text", "id int"]:
        page.goto(f"{stack.url}{SAMPLE}documents/")
        table = f"CREATE TABLE notes ({columns});".encode()
        page.get_by_label("Choose files").set_input_files(
            {"name": "notes.sql", "mimeType": "text/plain", "buffer": table}
        )
        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.get_by_text("Uploaded notes.sql")).to_be_visible()
    page.goto(f"{stack.url}/settings/patterns/shop/new/")
    for field in ["name", "keywords", "text"]:
        page.locator(f"#id_{field}").fill("Lock rows")
    page.locator("#id_name").press("Enter")
    page.wait_for_url("**/settings/patterns/*")
    page.goto(f"{stack.url}/settings/teams/")
    page.get_by_label("Address to invite").first.fill("new@example.com")
    page.keyboard.press("Enter")
    return page.get_by_role("button", name="Copy the link").get_attribute("data-copy")


def add_a_webhook_and_see_its_test_arrive(page, stack, audit):
    with listening() as server:
        page.goto(f"{stack.url}/settings/receivers/shop/new/")
        page.get_by_label("Kind").select_option("webhook")
        page.get_by_label("Name").fill("Bot")
        page.get_by_label("Address").fill(server.url)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Copy the secret now")).to_be_visible()
        audit("a webhook's secret")
        page.get_by_role("link", name="Continue").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("Sent", exact=True)).to_be_visible()
    assert server.heard[0].json["type"] == "receiver.tested"


def hear_of_pull_requests(page, stack, audit):
    """The tour then finds a review on its task, and on the Board a merge that waits."""
    page.goto(f"{stack.url}{SAMPLE}settings/pull-requests/")
    page.get_by_role("button", name="Turn it on").click()
    expect(page.get_by_text("Copy the secret now")).to_be_visible()
    secret, url = (each.get_attribute("data-copy") for each in page.locator("[data-copy]").all())
    page.get_by_text("On Gitea").click()
    audit("the secret for pull requests")
    for delivery in [github_review(body="Closes P2.3.2"), github("merged", number=8, body="Closes P9.9.9")]:
        headers, body = signed("github", secret, *delivery)
        httpx.post(url, content=body, headers=headers).raise_for_status()


def test_the_audit_finds_a_new_look_that_is_unreadable_only_in_the_dark(page):
    audit = Audit(page)
    start = (
        "data:text/html,<html lang=en style='color-scheme: light dark; background: Canvas'>"
        "<title>A page</title><p>Plain"
    )
    page.goto(start)
    audit("plain")
    page.goto(f"{start}<p style=color:navy>Dim")
    audit("dim")
    assert {name: [fault.partition(":")[0] for fault in found] for name, found in audit.faults.items()} == {
        "dim": ["color-contrast"]
    }


def test_no_page_has_a_serious_violation_or_overflows_a_phone(page, stack):
    audit = Audit(page)
    page.goto(stack.start("--demo", PLANNER_RECEIVER_HOSTS="127.0.0.1").first_start_link)
    audit("first start")
    make_the_first_account(page, stack)
    invitation = add_what_the_demo_lacks(page, stack)
    add_a_webhook_and_see_its_test_arrive(page, stack, audit)
    hear_of_pull_requests(page, stack, audit)

    starts, routes = ["tasks/P2.3.2/", "search/?q=refund", "findings/?state=any", "problems/"], set()
    for route in tour(page, stack.url, *(SAMPLE + start for start in starts), "/"):
        audit(route)
        routes.add(route)
    assert {name for names in PAGES.values() for name in names.split()} - DOWNLOADS <= routes

    page.goto(stack.url + SAMPLE)
    page.locator(".pick input").first.check()
    page.locator("#edit-menu > summary").click()
    audit("a selection and a menu")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    audit("shortcuts")
    page.context.clear_cookies()
    for address in [
        "/accounts/login/",
        "/accounts/password/reset/",
        "/accounts/password/reset/done/",
        "/nowhere/",
    ]:
        page.goto(stack.url + address)
        audit(address)
    page.goto(invitation)
    audit("invitation")
    assert audit.faults == {}
