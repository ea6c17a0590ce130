"""A form's answer and the polls of its page, arriving in the worst order."""

import pytest
from playwright.sync_api import expect

from tests.browser.visits import import_refunds, sign_in
from tests.builders import sound_plan, task

pytestmark = pytest.mark.browser

TASK = "/projects/refunds/tasks/P1.1.1"
OUTSIDE = "outside its list: elsewhere.py"


@pytest.fixture
def api(page, stack):
    """The lead's API client, while the browser has a ready task open."""
    api = stack.start().api()
    import_refunds(api, sound_plan(task("P1.1.1")))
    api.post("/projects/refunds/plan/approve", json={}).raise_for_status()
    sign_in(page, f"{stack.url}{TASK}/")
    return api


def hold_one(page, wanted):
    """A list that gets the next wanted request's route, which waits there until the test lets it go."""
    held = []

    def handle(route):
        if held or not wanted(route.request):
            route.fallback()
        else:
            held.append(route)

    page.route("**/*", handle)
    return held


def first_of(page, held):
    for _ in range(600):
        if held:
            return held[0]
        page.wait_for_timeout(50)
    raise AssertionError("The page never sent the request.")


def let_a_poll_finish(page):
    """The page starts a poll only when it has dealt with the one before."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: "planner-seen" in request.headers)


def is_form(request):
    return request.method == "POST"


def is_refresh(request):
    return request.headers.get("planner-seen") == ""


def complete_with_another_file(page):
    page.locator("#act-complete > summary").click()
    page.get_by_label("Files changed").fill("elsewhere.py")
    page.get_by_role("button", name="Mark as done").click()


def test_a_forms_outcome_shows_when_polls_overtake_its_answer_and_its_refresh(page, api):
    forms, refreshes = hold_one(page, is_form), hold_one(page, is_refresh)
    complete_with_another_file(page)
    for held in [forms, refreshes]:
        route = first_of(page, held)
        answer = route.fetch()
        let_a_poll_finish(page)
        route.fulfill(response=answer)
    expect(page.get_by_text(OUTSIDE)).to_be_visible()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    expect(page.locator("#act-complete")).to_have_count(0)


def test_a_forms_warning_shows_when_the_reader_has_moved_on(page, api):
    refreshes = hold_one(page, is_refresh)
    complete_with_another_file(page)
    route = first_of(page, refreshes)
    answer = route.fetch()
    page.locator("#row-P1\\.T\\.1").click()
    page.wait_for_url("**/P1.T.1/")
    route.fulfill(response=answer)
    expect(page.get_by_text(OUTSIDE)).to_be_visible()
    expect(page.get_by_role("button", name="Untick P1.1.1")).to_be_visible()


def test_a_refusal_shows_and_stays_when_someone_else_was_quicker(page, api):
    forms = hold_one(page, is_form)
    page.get_by_role("button", name="Start").click()
    route = first_of(page, forms)
    api.post(f"{TASK}/complete", json={}).raise_for_status()
    let_a_poll_finish(page)
    route.fallback()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    expect(page.get_by_role("button", name="Start")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("P1.1.1")


def test_what_is_typed_outlasts_changes_by_others_even_when_its_form_is_withdrawn(page, api):
    page.locator("#act-complete > summary").click()
    files = page.get_by_label("Files changed")
    files.fill("half_typed.py")
    api.post(f"{TASK}/complete", json={}).raise_for_status()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    expect(files).to_have_value("half_typed.py")
    expect(files).to_be_focused()
