import re

import pytest

from plans.actions.drafts import approve_plan
from plans.domain.patterns import Pattern
from plans.domain.plan import Status
from tests.builders import element, sound_plan, task
from tests.scenes import review, send
from tests.web.portal.arrange import HTMX, planned

PLAN = "/projects/chosen/"


@pytest.fixture
def chosen(lead, team):
    plan = sound_plan(
        task("P1.1.1", "Store `refund` rows", covers=["R1"], status=Status.DONE),
        task("P1.1.2", "Pay it", after=["P1.1.1"]),
        task("P1.1.2.1", "Sign the webhook", files=["shop/hooks.py"]),
        task("P2.1.1", "Send the email"),
        elements=[element("R1"), element("R2", "Refunds are logged.")],
    )
    return planned(lead, team, plan)


def listed(response):
    return re.findall(r'id="row-(P\d\.\d\S*)"', response.text)


def test_caveats_come_before_the_score_and_problems_have_their_mends(portal, chosen):
    page = portal.get(PLAN).text
    assert page.index("1 error to mend") < page.index("Not challenged") < page.index("Score")
    assert "No task covers R2" in page
    assert "No task covers R2" in portal.get(f"{PLAN}problems/").text
    assert "Store <code>refund</code> rows" in page


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", ["P1.1.1", "P1.1.2", "P2.1.1"]),
        ("q=EMAIL+send", ["P2.1.1"]),
        ("q=webhook", ["P1.1.2"]),
        ("q=hooks.py", ["P1.1.2"]),
        ("q=%25", []),
        ("status=done", ["P1.1.1"]),
        ("phase=2", ["P2.1.1"]),
        ("phase=1&wave=2", ["P1.1.2"]),
        ("covers=R1", ["P1.1.1"]),
    ],
)
def test_filters_are_kept_in_the_address(portal, chosen, query, found):
    assert listed(portal.get(f"{PLAN}?{query}")) == found


def test_an_address_that_makes_no_sense_is_explained(portal, chosen):
    assert "Phase: Enter a whole number" in portal.get(f"{PLAN}?phase=two").text
    assert "has no task P9.9.9" in portal.get(f"{PLAN}tasks/P9.9.9/").text
    assert portal.get(f"{PLAN}export/pdf/").status_code == 404


def test_a_task_opens_beside_the_list_or_alone_for_htmx(portal, chosen):
    whole = portal.get(f"{PLAN}tasks/P1.1.1/?phase=1")
    alone = portal.get(f"{PLAN}tasks/P1.1.1/?phase=1", headers=HTMX | {"HX-Target": "pane"})
    assert (listed(whole), listed(alone)) == (["P1.1.1", "P1.1.2"], [])
    assert f'href="{PLAN}design/?element=R1#e-R1"' in alone.text
    assert f"{PLAN}tasks/P1.1.2/?phase=1" in alone.text.partition("Unblocks")[2]


def test_the_brief_and_the_exports_download(portal, chosen):
    assert portal.get(f"{PLAN}tasks/P1.1.2/brief/").text.startswith("# P1.1.2 Pay it")
    assert "Send the email" in portal.get(f"{PLAN}export/json/").text


def test_home_shows_progress(portal, chosen):
    assert "1 of 7 tasks" in portal.get("/").text


def test_a_search_finds_tasks_passages_and_findings(portal, lead, team):
    plan = sound_plan(
        task("P1.1.1", "Sign the webhook", covers=["R1"]), elements=[element("R1", "Webhooks are <signed>.")]
    )
    project = planned(lead, team, plan)
    approve_plan(lead, project)
    project.refresh_from_db()
    send(lead, project, review("The webhook is not signed.", severity="Low"))
    page = portal.get(f"{PLAN}search/?q=WEBHOOK+sign")
    assert [len(page.context[name]) for name in ["tasks", "elements", "findings"]] == [1, 1, 1]
    assert "<mark>Webhook</mark>s are &lt;<mark>sign</mark>ed&gt;." in page.text
    assert portal.get(f"{PLAN}search/?q=p1.1.1").context["named"].key == "P1.1.1"
    assert "Nothing holds all of" in portal.get(f"{PLAN}search/?q=webhook+(gift").text


def test_a_task_shows_its_type_platform_test_contract_and_patterns(portal, lead, team):
    built = task(
        "P1.1.1", "Show a refund", files=["web/Refund.tsx", "web/Refund.test.tsx"], tests=["It shows the sum"]
    )
    planned(lead, team, sound_plan(built, patterns=[Pattern("Round once", ("refund",), "Round at the end.")]))
    page = portal.get(f"{PLAN}tasks/P1.1.1/").text
    for said in [
        "Feature",
        "Platform: web",
        "It shows the sum",
        "Unit · web/Refund.test.tsx",
        "Round at the end.",
    ]:
        assert said in page
