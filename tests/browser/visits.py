"""What the browser tests do again and again."""

from urllib.parse import urldefrag, urlsplit

from django.urls import resolve

from plans.exports import export_plan
from tests.stack import PASSWORD
from tests.web.portal.test_markup import DOWNLOADS

FIRST_ACCOUNT = {"Your name": "Lead", "Email": "lead@example.com", "Password": PASSWORD, "Team": "Shop"}


def watch(page, stack):
    """A list that gathers console errors, and requests to any other host."""
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(stack.url) or faults.append(request.url))
    return faults


def make_the_first_account(page, stack):
    page.goto(stack.first_start_link)
    for label, text in FIRST_ACCOUNT.items():
        page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    page.wait_for_url("**/projects/new/")


def import_refunds(api, plan):
    api.post("/projects", json={"name": "Refunds"}).raise_for_status()
    [text] = export_plan(plan, "json").values()
    api.post("/projects/refunds/plan/import", files={"file": ("plan.json", text)}).raise_for_status()


def sign_in(page, address, email="lead@example.com"):
    page.goto(address)
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(address)


def tour(page, site, *starts):
    """Opens one page of each route that links lead to, and yields the route's name while it is open."""
    waiting, seen = [site + start for start in starts], set(DOWNLOADS)
    while waiting:
        address = waiting.pop(0)
        path = urlsplit(address).path
        if not address.startswith(site) or path.startswith(("/api/", "/admin/")):
            continue
        if (route := resolve(path).url_name) not in seen:
            seen.add(route)
            assert page.goto(address).ok, address
            links = page.evaluate("[...document.querySelectorAll('a[href]:not(svg a)')].map(a => a.href)")
            waiting += [urldefrag(link).url for link in links]
            yield route
