import re
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from benchmarks import pages
from plans.actions.changes import changing_project
from plans.actions.drafts import approve_plan
from plans.actions.tasks import claim_next
from plans.domain.review import Ruling
from plans.models import Event, EventType, Report
from tests.builders import element, sound_plan, task
from tests.scenes import OBJECTION, review, send
from tests.web.portal.arrange import planned
from tests.web.portal.test_access import OPEN_TO_ALL, PAGES, SITE_ROUTES, address_of
from tests.web.portal.test_markup import DOWNLOADS

# The most queries that each page of a project may take.
BUDGETS = {
    "../../": 21,
    ".": 36,
    "?q=refund": 36,
    "tasks/P1.1.2/": 51,
    "search/?q=refund": 15,
    "design/": 19,
    "design/trace/": 12,
    "design/element/?element=R1": 12,
    "documents/": 13,
    "problems/": 10,
    "review/": 21,
    "board/": 23,
    "findings/": 12,
    "findings/?report={report}": 17,
    "changes/": 12,
    "changes/compare/?old=1": 27,
    "runs/": 11,
    "history/": 10,
    "history/?kind=project": 10,
    "graph/?phase=1": 20,
    "files/": 12,
    "files/?file=shop/p1_1_1.py": 12,
    "blueprint/": 13,
    "schema/": 9,
    "settings/": 10,
    "settings/pull-requests/": 11,
    "tasks/new/": 11,
    "tasks/P1.1.2/edit/": 14,
    "tasks/P1.1.2/reshape/": 13,
    "phases/1/": 11,
}


def project_of(actor, team, size):
    """Each task waits for the one before. One element in two is uncovered."""
    keys = [f"P{1 + n // 50}.{1 + n % 50 // 10}.{1 + n % 10}" for n in range(size)]
    tasks = [task(key, covers=[f"R{2 * n + 1}"], after=keys[:n][-1:]) for n, key in enumerate(keys)]
    elements = [element(f"R{n}", lines=(n, n)) for n in range(1, 2 * size + 1)]
    text = "\n".join(f"- The shop must do thing {n}." for n in range(1, 2 * size + 1))
    objections = [
        replace(OBJECTION, id=f"O{n}", tasks=(key,), verdict=Ruling.ACCEPTED) for n, key in enumerate(keys)
    ]
    plan = sound_plan(*tasks, elements=elements, objections=objections)
    project = planned(actor, team, plan, text, name=f"Size {size}")
    for problem in project.problems.filter(level="error"):
        project.waivers.create(code=problem.code, subject=problem.subject, reason="Later.")
    approve_plan(actor, project)
    project.refresh_from_db()
    send(
        actor,
        project,
        review(*(f"`shop/p1_1_{n}.py:{n}` pays refund {n} twice." for n in range(size // 2)), severity="Low"),
    )
    with changing_project(actor, project) as change:
        for _ in range(size):
            change.record(EventType.PROJECT_CHANGED)
    return project.get_absolute_url()


@pytest.fixture
def large(lead, team):
    return project_of(lead, team, 200)


def queries(client, address):
    with CaptureQueriesContext(connection) as captured:
        response = client.get(address)
    assert response.status_code == 200
    assert len(response.content) < 300_000
    return len(captured)


def test_queries_stay_within_budget_and_do_not_grow_with_the_plan(portal, lead, team):
    counts = []
    for size in [60, 120]:
        project = project_of(lead, team, size)
        report = Report.objects.latest("pk").pk
        counts.append(
            {page: queries(portal, urljoin(project, page.format(report=report))) for page in BUDGETS}
        )
    assert counts[0] == counts[1]
    assert {page: taken for page, taken in counts[1].items() if taken > BUDGETS[page]} == {}


def test_home_reads_no_projects_contracts_to_list_its_tasks(portal, lead, team):
    project_of(lead, team, 60)
    assert claim_next(lead, team.projects.get(), "agent")
    with CaptureQueriesContext(connection) as captured:
        assert portal.get("/").context["tasks"]
    assert not [query for query in captured if '"contracts"' in query["sql"]]


def test_the_benchmark_leaves_out_no_page(portal):
    listed = (re.sub(r"{\w+}", "1", page) for page in [*pages.PAGES.split(), *pages.SIGNED_OUT.split()])
    timed = {resolve(urlsplit(pages.address_of(page)).path).url_name for page in listed}
    of_a_project = {name for names in PAGES.values() for name in names.split()} - DOWNLOADS
    shown = {
        route.name
        for route in SITE_ROUTES
        if route.name in OPEN_TO_ALL
        or portal.get(address_of(route, dict.fromkeys(route.pattern.regex.groupindex, 1))).status_code != 405
    }
    # The first start is gone once there is an account. The rest are steps of signing in, which read no project.
    untimed = """first_start account_set_password provider_sign_in provider_callback link_identity mfa_authenticate
        mfa_reauthenticate mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes"""
    assert (of_a_project | shown) - timed == set(untimed.split())


def test_paging_loses_nothing_and_links_find_their_page(portal, large):
    parts = portal.get(f"{large}design/").context["page"].paginator.num_pages
    design = "".join(portal.get(f"{large}design/?page={n + 1}").text for n in range(parts))
    assert parts > 1
    assert re.findall(r"do thing (\d+)", design) == [str(n) for n in range(1, 401)]
    assert 'id="e-R400"' in portal.get(f"{large}design/?element=R400").text
    assert "1–40 of 208" in portal.get(large).text
    assert 'id="row-P4.5.10"' in portal.get(f"{large}tasks/P4.5.10/").text


def test_history_pages_back_to_the_first_event(portal, large):
    page = portal.get(f"{large}history/").text
    while older := re.search(r'href="(\?before=\d+)">Older', page):
        page = portal.get(f"{large}history/{older[1]}").text
    assert "created the project Size 200" in page


def test_history_of_one_kind_has_each_of_its_actions_once_and_in_order(portal, large):
    shown, address = [], "?kind=project"
    while address:
        response = portal.get(f"{large}history/{address}")
        shown += response.context["events"]
        address = response.context["has_older"] and f"?kind=project&before={shown[-1].number}"
    assert shown == list(Event.objects.filter(action__startswith="project."))
    assert portal.get(f"{large}history/?kind=nothing").context["events"] == []
