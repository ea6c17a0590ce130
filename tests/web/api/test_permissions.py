"""Every route against every role. A route with no row here fails the first test."""

import re

import pytest
from django.db import transaction
from django.test import Client

from plans.actions.accounts import invite
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan
from plans.actions.review import answer_question, rule_on_objection, waive_check
from plans.actions.runs import start_run
from plans.models import Snapshot, Token
from plans.web.api.root import api
from tests.builders import element, sound_plan, task
from tests.cast import Api
from tests.scenes import CLEAN, OBJECTION, QUESTION, drafted, plan_file, review, send
from tests.uploads import file

ROLES = ["anyone", "viewer", "member", "lead"]
P = "/projects/{slug}"

T = f"{P}/tasks/{{task_id}}"
TEAM = "/teams/{team_slug}"
PATTERN = {"name": "More", "keywords": ["go"], "text": "Text."}
WHY = {"reason": "Because"}

# The least role that a route takes, and a body that it can read. Text is sent as a file.
ROUTES = {
    "GET /projects": ("anyone", None),
    "POST /projects": ("member", {"name": "More", "team": "shop"}),
    f"GET {P}": ("viewer", None),
    f"PATCH {P}": ("lead", {"name": "Other"}),
    f"DELETE {P}": ("lead", None),
    f"POST {P}/archive": ("lead", {}),
    f"POST {P}/unarchive": ("lead", {}),
    f"GET {P}/documents": ("viewer", None),
    f"POST {P}/documents": ("member", "More."),
    f"DELETE {P}/documents/{{name}}": ("member", None),
    f"GET {P}/runs": ("viewer", None),
    f"POST {P}/runs": ("member", {}),
    f"GET {P}/runs/{{run_id}}": ("viewer", None),
    f"POST {P}/runs/{{run_id}}/cancel": ("member", {}),
    f"POST {P}/runs/{{run_id}}/resume": ("member", {}),
    f"GET {P}/runs/{{run_id}}/calls": ("viewer", None),
    f"POST {P}/runs/{{run_id}}/calls/{{name}}/answer": ("member", {"answer": {}}),
    f"GET {P}/plan": ("viewer", None),
    f"GET {P}/plan/checks": ("viewer", None),
    f"GET {P}/plan/import": ("viewer", None),
    f"POST {P}/plan/import": ("member", "- [ ] 1. A task"),
    f"POST {P}/plan/approve": ("lead", {}),
    f"POST {P}/plan/challenge": ("member", {}),
    f"POST {P}/plan/revise": ("member", {"instruction": "Shorter"}),
    f"POST {P}/plan/ticks": ("member", "- [x] 1. A task"),
    f"GET {P}/draft": ("viewer", None),
    f"POST {P}/draft/accept": ("member", {}),
    f"POST {P}/draft/reject": ("member", {}),
    f"GET {P}/revisions": ("viewer", None),
    f"GET {P}/revisions/{{number}}": ("viewer", None),
    f"GET {P}/revisions/{{number}}/changes": ("viewer", None),
    f"GET {P}/revisions/{{number}}/restore": ("viewer", None),
    f"POST {P}/revisions/{{number}}/restore": ("lead", {}),
    f"POST {P}/questions/accept": ("member", {"questions": []}),
    f"POST {P}/questions/{{question_id}}/answer": ("member", {}),
    f"POST {P}/questions/{{question_id}}/work-in": ("member", {}),
    f"POST {P}/questions/{{question_id}}/handled": ("member", {}),
    f"POST {P}/objections/{{objection_id}}/dismiss": ("lead", WHY),
    f"POST {P}/objections/{{objection_id}}/mended": ("lead", WHY),
    f"POST {P}/waivers": ("lead", {"code": "no-tests", "subject": "P1", **WHY}),
    f"POST {P}/waivers/withdraw": ("lead", {"code": "uncovered-element", "subject": "R1"}),
    f"GET {P}/tasks": ("viewer", None),
    f"POST {P}/tasks": ("member", {"home": "P1.1", "title": "More"}),
    f"POST {P}/tasks/claim": ("member", {}),
    f"GET {T}": ("viewer", None),
    f"PATCH {T}": ("member", {"title": "Other"}),
    f"DELETE {T}": ("member", None),
    **{f"POST {T}/{verb}": ("member", WHY) for verb in ["claim", "complete", "heartbeat", "fail", "release"]},
    **{f"POST {T}/{verb}": ("member", WHY) for verb in ["retry", "block", "reopen", "propose-split"]},
    f"POST {T}/skip": ("lead", WHY),
    f"POST {T}/assign": ("member", {"assignee": ""}),
    f"POST {T}/comments": ("member", {"text": "Hello"}),
    f"POST {T}/ask": ("member", {"question": "Which bank?"}),
    f"POST {T}/answer": ("member", {"answer": "Ours."}),
    f"POST {T}/propose": ("member", {"title": "More"}),
    f"GET {P}/phases/{{number}}/review-brief": ("viewer", None),
    f"POST {T}/move": ("member", {"group": "P1.T"}),
    f"POST {T}/split": ("member", {"parts": [{"title": "One"}, {"title": "Two"}]}),
    f"POST {T}/merge": ("member", {"others": ["P1.F.1"]}),
    f"PATCH {P}/elements/{{element_id}}": ("member", {"kind": "component"}),
    f"PATCH {P}/overview": ("member", {"goal": "Other"}),
    f"GET {P}/standard-tasks": ("viewer", None),
    f"POST {P}/standard-tasks": ("member", {}),
    f"GET {P}/runs/estimate": ("viewer", None),
    f"GET {P}/interfaces": ("viewer", None),
    f"POST {P}/interfaces": ("member", {"name": "Order", "definition": "id: int", "made_by": "P1.1.1"}),
    f"PATCH {P}/interfaces/{{interface_name}}": ("member", {"assumed": True}),
    f"DELETE {P}/interfaces/{{interface_name}}": ("member", None),
    f"POST {P}/phases": ("member", {"title": "Later", "starts_with": ["P1.1"]}),
    f"PATCH {P}/phases/{{number}}": ("member", {"title": "Other"}),
    f"DELETE {P}/phases/{{number}}": ("member", None),
    f"POST {P}/phases/{{number}}/groups": ("member", {"title": "More"}),
    f"POST {P}/phases/{{number}}/close": ("lead", {}),
    f"PATCH {P}/groups/{{group_id}}": ("member", {"title": "Other"}),
    f"DELETE {P}/groups/{{group_id}}": ("member", None),
    f"GET {P}/reports": ("viewer", None),
    f"POST {P}/reports": ("member", CLEAN),
    f"GET {P}/reports/{{report_id}}/findings": ("viewer", None),
    f"POST {P}/reports/{{report_id}}/adopt": ("lead", {}),
    f"GET {P}/findings": ("viewer", None),
    f"POST {P}/findings/{{finding_id}}/promote": ("member", {}),
    f"POST {P}/findings/{{finding_id}}/correct": ("lead", {"severity": "low", **WHY}),
    f"POST {P}/findings/{{finding_id}}/dismiss": ("lead", WHY),
    f"POST {P}/git-hook": ("lead", {}),
    f"GET {P}/git-hook": ("viewer", None),
    f"PATCH {P}/git-hook": ("lead", {"trusted": []}),
    f"DELETE {P}/git-hook": ("lead", None),
    f"POST {T}/pull-request": ("member", {"url": "https://example.com/pull/1", "branch": "more"}),
    f"POST {T}/verify": ("member", {"proof": {}}),
    f"GET {P}/merges": ("viewer", None),
    f"POST {P}/merges/{{merge_id}}/dismiss": ("lead", {}),
    f"GET {P}/events": ("viewer", None),
    f"GET {P}/events/export": ("viewer", None),
    f"GET {P}/files": ("viewer", None),
    f"GET {P}/impact": ("viewer", None),
    f"POST {P}/repository": ("member", "Not a zip"),
    f"DELETE {P}/repository": ("member", None),
    f"GET {P}/schema-reports": ("viewer", None),
    f"POST {P}/schema-reports/{{report_id}}/approve": ("lead", {}),
    f"POST {P}/findings/{{finding_id}}/pattern": ("member", {}),
    f"GET {TEAM}/patterns": ("viewer", None),
    f"POST {TEAM}/patterns": ("member", PATTERN),
    f"PUT {TEAM}/patterns/{{pattern_id}}": ("member", PATTERN),
    f"DELETE {TEAM}/patterns/{{pattern_id}}": ("member", None),
    "GET /teams": ("anyone", None),
    "POST /teams": ("anyone", {"name": "Another"}),
    f"GET {TEAM}/members": ("viewer", None),
    f"PATCH {TEAM}/members/{{email}}": ("lead", {"role": "lead"}),
    f"DELETE {TEAM}/members/{{email}}": ("lead", None),
    f"POST {TEAM}/invitations": ("lead", {"email": "more@example.com", "role": "viewer"}),
    f"DELETE {TEAM}/invitations/{{invitation_id}}": ("lead", None),
    "GET /progress": ("anyone", None),
    f"GET {TEAM}/invitations": ("lead", None),
    f"GET {TEAM}/receivers": ("lead", None),
    f"POST {TEAM}/receivers": ("lead", {"name": "More", "kind": "slack", "url": "https://chat.invalid/"}),
    f"DELETE {TEAM}/receivers/{{receiver_id}}": ("lead", None),
    f"POST {TEAM}/receivers/{{receiver_id}}/test": ("lead", {}),
    f"GET {TEAM}/receivers/{{receiver_id}}/deliveries": ("lead", None),
    "GET /account": ("anyone", None),
    "GET /account/waiting": ("anyone", None),
    "GET /account/tasks": ("anyone", None),
    "PUT /account": ("anyone", {"name": "", "timezone": "", "phase_emails": False}),
    "GET /tokens": ("anyone", None),
    "POST /tokens": ("anyone", {"name": "More"}),
    "DELETE /tokens/{token_id}": ("anyone", None),
}


@pytest.fixture
def names(lead, team):
    """A project that has one of everything, and the names of those things."""
    plan = sound_plan(elements=[element("R1")], questions=[QUESTION], objections=[OBJECTION])
    project = drafted(lead, plan)
    waive_check(lead, project, "uncovered-element", "R1", "Because")
    answer_question(lead, project, "Q1")
    rule_on_objection(lead, project, "O1", "Because")
    approve_plan(lead, project)
    project.refresh_from_db()
    send(lead, project, review("`shop/a.py:1` drops cents"))
    import_plan(lead, project, [plan_file(sound_plan(task("P1.1.1", "Other")))])
    upload_documents(lead, project, [Upload("kickoff", b"The shop SHALL refund.")])
    run = start_run(lead, project)
    run.calls.create(key="a", name="kickoff", attempt=1, schema={})
    Snapshot.objects.create(project=project, name="repository.zip", content=b"")
    return {
        "slug": project.slug,
        "name": "kickoff",
        "run_id": run.pk,
        "number": 1,
        "task_id": "P1.1.1",
        "group_id": "P1.1",
        "element_id": "R1",
        "interface_name": project.interfaces.create(position=0, name="Refund", definition="int").name,
        "question_id": "Q1",
        "objection_id": "O1",
        "finding_id": project.findings.get().pk,
        "pattern_id": team.patterns.first().pk,
        "report_id": project.schema_reports.create(
            pk=project.reports.get().pk, report={}, tables_before=[], state="noted", risk="LOW"
        ).pk,
        "merge_id": project.pull_requests.create(number=2, state="merged").links.create(key="P9.9.9").pk,
        "team_slug": team.slug,
        "receiver_id": team.receivers.create(name="Chat", kind="slack").pk,
        "email": lead.name,
        "invitation_id": invite(lead, team, "new@example.com", "member").pk,
    }


def status_of(client, route, names):
    method, path = route.split()
    body = ROUTES[route][1]
    arguments = [] if body is None else [{"file": file("more.md", body)} if isinstance(body, str) else body]
    with transaction.atomic():
        status = getattr(client, method.lower())(
            path.format(**names, token_id=Token.objects.latest("pk").pk), *arguments
        ).status_code
        transaction.set_rollback(True)
    return status


def test_every_route_has_a_row():
    paths = api.get_openapi_schema()["paths"]
    assert {f"{m.upper()} {re.sub('^/api/v1', '', path)}" for path in paths for m in paths[path]} == set(
        ROUTES
    )


@pytest.mark.parametrize("role", ROLES[1:])
def test_a_role_is_refused_exactly_where_it_is_too_low(request, names, role):
    client = Api(request.getfixturevalue(role))
    statuses = {route: status_of(client, route, names) for route in ROUTES}
    too_low = {route for route, (least, _) in ROUTES.items() if ROLES.index(role) < ROLES.index(least)}
    assert {route for route, status in statuses.items() if status == 403} == too_low
    assert {
        route: status for route, status in statuses.items() if status in {401, 404} or status >= 500
    } == {}


def test_another_team_finds_nothing(outsider, names):
    client = Api(outsider)
    assert {route for route in ROUTES if status_of(client, route, names) != 404} == {
        route for route, (least, _) in ROUTES.items() if least == "anyone"
    }
    assert client.get("/projects").json() == {"items": [], "count": 0}


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer pln_wrong"}])
def test_no_valid_token_is_401_even_when_signed_in(lead, names, headers):
    client = Client(headers=headers)
    client.force_login(lead.user)
    for route in ROUTES:
        method, path = route.split()
        assert client.generic(method, f"/api/v1{path.format(**names, token_id=1)}").status_code == 401, route


def test_a_token_for_one_project_opens_nothing_else(lead, names, empty_project):
    client = Api(lead, empty_project)
    assert {route for route in ROUTES if status_of(client, route, names) not in {403, 404}} == {
        "GET /projects",
        "GET /progress",
    }
    assert [each["slug"] for each in client.get("/progress").json()["items"]] == ["empty"]
