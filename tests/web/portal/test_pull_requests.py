import re

import pytest

from plans.actions.notices import gather_notices
from plans.models import Email, GitHook
from tests.forges.payloads import github, github_review
from tests.hooked import URL, Hooked
from tests.scenes import review, send

PLAN = "/projects/build/"
SETTINGS = f"{PLAN}settings/pull-requests/"


@pytest.fixture
def hooked(lead):
    return Hooked(lead)


def test_a_lead_sees_a_secret_once_and_a_reload_does_not_replace_it(hooked, portal, browse, member):
    form = {"version": re.search(r'name="version" value="(\d+)"', portal.get(SETTINGS).text)[1]}
    assert browse(member).post(SETTINGS, form).status_code == 403
    page, secret = portal.post(SETTINGS, form).text, GitHook.objects.get().secret
    assert secret in page
    assert secret != hooked.secret
    assert secret not in portal.get(SETTINGS).text
    assert (portal.post(SETTINGS, form).status_code, GitHook.objects.get().secret) == (409, secret)


def test_the_settings_list_deliveries_and_take_trusted_logins(hooked, portal):
    hooked.github()
    hooked.post(github(), secret="guess")
    portal.post(f"{SETTINGS}trust/", {"trusted": "@Ann, bob"})
    page = portal.get(SETTINGS).text
    for words in ["linked pull request #7 to P1.1.1", "wrong signature", 'value="ann bob"', hooked.path]:
        assert words in page
    portal.post(f"{SETTINGS}off/")
    assert "Turn it on" in portal.get(SETTINGS).text


def test_the_link_is_on_the_task_the_board_the_history_and_its_reports(hooked, portal, lead):
    hooked.deliver(github_review(text="Round <b>down</b>."))
    report = send(lead, hooked.project, review("`a.py:1` is slow"), branch="refund-table").report
    addresses = ["tasks/P1.1.1/", "board/", "history/", f"findings/?report={report.pk}"]
    task, board, history, findings = pages = [portal.get(PLAN + address).text for address in addresses]
    assert all(f'href="{URL}"' in page and "<b>down" not in page for page in pages)
    assert "Round &lt;b&gt;down" in task
    assert "Changes requested" in board
    assert "reviewer on GitHub" in history
    assert "/adopt/" not in findings


def test_a_person_may_complete_a_task_whose_merge_was_never_delivered(hooked, browse, member):
    hooked.github()
    browse(member).post(f"{PLAN}tasks/P1.1.1/complete/")
    assert hooked.task()["proof"]["state"] == "reported"


def test_a_merge_that_waits_is_on_the_board_and_in_an_email(hooked, portal, settings):
    hooked.github("merged", body="Closes P1.1.2 and P9.9.9")
    settings.NOTICE_SECONDS = 0
    gather_notices()
    told = str(Email.objects.get(kind="notices").facts)
    board = portal.get(f"{PLAN}board/").text
    for words in ["P1.1.2 waits for P1.1.1", "Build has no task P9.9.9."]:
        assert words in board
        assert words in told
    for address in re.findall(r'action="([^"]+/dismiss/)"', board):
        portal.post(address)
    assert (hooked.merges(), hooked.status("P1.1.2")) == ([], "todo")
