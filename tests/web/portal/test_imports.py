from html import unescape

from plans.models import User
from tests.builders import sound_plan, task
from tests.cast import Api, work_queued_runs
from tests.scenes import plan_file
from tests.uploads import file

DESIGN = "# Lending\n\n- FR-1: Record the due date.\n- FR-2: Refuse a sixth book.\n"
IMPORT = "/projects/empty/plan/import"


def test_an_imports_report_stays_on_the_project(lead, portal, empty_project):
    api = Api(lead)
    api.post("/projects/empty/documents", {"file": file("design.md", DESIGN)})
    assert api.get(IMPORT).json()["at"] is None
    notices = api.post(IMPORT, {"file": file("tasks.md", "- [ ] 1. Store loans (FR-1)")}).json()["notices"]

    assert "FR-2" in notices[0]
    assert api.get(IMPORT).json()["notices"] == notices
    assert notices[0] in unescape(portal.get(empty_project.get_absolute_url()).text)


def test_so_does_that_of_an_import_that_waits_as_a_draft(lead, project):
    api, address = Api(lead), "/projects/refunds/plan/import"
    api.post("/projects/refunds/plan/approve", {})
    imported = api.post(address, {"file": file("tasks.md", "- [ ] 1. Store refunds")}).json()
    assert imported["is_pending"]
    assert api.get(address).json()["notices"] == imported["notices"] != []


def test_an_import_a_run_and_the_plan_count_tasks_without_their_steps(lead, portal, empty_project):
    api, plan = Api(lead), sound_plan(task("P1.1.1"), task("P1.1.1.1"), task("P1.1.1.2"))
    imported = api.post(IMPORT, {"file": file("plan.json", plan_file(plan).content.decode())}).json()
    assert (imported["tasks"], imported["steps"]) == (3, 2)
    api.post("/projects/empty/plan/challenge", {})
    work_queued_runs()
    User.objects.update(is_staff=True)

    assert "3 tasks, 0 errors" in portal.get(empty_project.runs.get().get_absolute_url()).text
    assert "with 3 tasks" in portal.get("/projects/empty/history/").text
    assert portal.get("/projects/empty/").context["task_count"] == 3
    assert [phase.size for phase in portal.get("/admin/plans/phase/").context["cl"].result_list] == [3]


def test_the_design_page_shows_each_element_of_a_shared_line(lead, portal, empty_project):
    rules = "## Loans\n\nLoans must end. Fines must grow. Mail must go out.\n"
    Api(lead).post("/projects/empty/documents", {"file": file("design.md", rules)})
    Api(lead).post("/projects/empty/runs", {"engine": "builtin"})
    work_queued_runs()

    page = portal.get("/projects/empty/design/")
    [notes] = [passage.notes for passage in page.context["passages"] if passage.notes]
    assert (len(notes), page.text.count("Fines must grow. Mail")) == (3, 1)
    assert all(note.element.key in page.text for note in notes)
