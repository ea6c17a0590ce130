import shutil
import subprocess

from plans.actions.accounts import create_first_account
from plans.actions.projects import plan_sample
from plans.actions.review import answer_question
from plans.management.demo import make_demo
from plans.models import Email
from plans.queries.access import Actor, visible_projects
from plans.queries.accounts import readable_emails
from plans.queries.projects import DESIGN, RECORDING
from tests.cast import work_queued_runs
from tests.reading import read_plan
from tests.scenes import phases
from tests.stack import PASSWORD, PLANNER


def test_the_recording_replays_on_the_command_line_with_no_model(tmp_path):
    calls = shutil.copytree(RECORDING, tmp_path / "calls")
    done = subprocess.run(
        [PLANNER, "plan", DESIGN, "--engine", "relay", "--calls", calls, "--format", "json"],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    plan = read_plan("plan.json", done.stdout).plan
    assert (plan.fallbacks, bool(plan.challenge)) == ((), True)
    assert any(objection.patch for objection in plan.objections)


def test_the_sample_is_a_challenged_plan_that_says_it_is_recorded(lead, team):
    run = plan_sample(lead, team)
    work_queued_runs()
    run.refresh_from_db()
    project = run.project
    assert (run.status, project.sample, project.assessment.ok) == ("succeeded", True, True)
    assert project.objections.exists()
    assert set(run.calls.values_list("replayed", flat=True)) == {True}
    assert "recorded" in project.model
    answer_question(lead, project, project.questions.first().key, "Something else.")
    assert project.runs.count() == 1  # With no model, nothing is left waiting for one.


def test_the_demo_is_in_the_middle_of_its_build_and_the_first_account_sees_it(db, settings):
    settings.SENDS_EMAIL = True
    project = make_demo()
    assert make_demo() == project
    assert phases(project)[:2] == ["complete", "active"]
    assert set(project.tasks.filter(origin="finding").values_list("status", flat=True)) == {
        "done",
        "in_progress",
        "todo",
    }
    assert project.tasks.get(status="in_progress").holder == "sample agent 2"
    first = Actor.person(create_first_account("first@example.com", name="", password=PASSWORD, team="Shop"))
    assert list(visible_projects(first)) == [project]
    assert readable_emails(first).get().status == Email.Status.KEPT


def test_serve_makes_the_demo(stack):
    api = stack.start("--demo").api()
    assert [project["active_phase"] for project in api.get("/projects").json()["items"]] == [2]
