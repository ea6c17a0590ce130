"""An answer counts as worked in only when the live plan follows it."""

import pytest

from plans.actions import edits
from plans.actions.drafts import approve_plan, import_plan, reject_draft, restore_revision
from plans.actions.review import answer_question, mark_answer_handled, work_in_answer
from plans.actions.runs import cancel_run
from plans.actions.tasks import claim_next, complete_task
from plans.domain.plan import Question
from plans.errors import WrongState
from plans.queries.briefs import brief_of
from plans.queries.history import events_of
from plans.store.loading import get_task, load_plan
from tests.builders import element, sound_plan, task, with_task
from tests.cast import Api, work_queued_runs
from tests.model_server import Reply
from tests.scenes import drafted, plan_file
from tests.web.admin.pages import Browser

PAGES = ["/projects/build/review/", "/projects/build/tasks/P1.1.1/"]
NEW = "A new one."


@pytest.fixture
def build(lead):
    question = Question(id="Q1", text="Which bank?", assumption="The present one.", elements=("R1",))
    tasks = [task("P1.1.1", covers=["R1"]), task("P1.1.2", "Email the receipt", covers=["R2"])]
    elements = [element("R1"), element("R2", "A receipt is emailed.")]
    project = drafted(lead, sound_plan(*tasks, elements=elements, questions=[question]))
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


def awaits_work(project):
    return load_plan(project).questions[0].awaits_work


def follow_ups(project):
    return list(project.tasks.exclude(follows=None).values_list("follows__key", flat=True))


@pytest.mark.parametrize("mishap", ["failed", "cancelled", "rejected", "replaced"])
def test_an_answer_that_did_not_get_in_is_shown_and_can_be_tried_again(lead, build, model, mishap):
    if mishap == "failed":
        model.script("answers", Reply(status=401))
    answer_question(lead, build, "Q1", NEW)
    if mishap == "cancelled":
        cancel_run(lead, build.runs.get())
    work_queued_runs()
    if mishap == "rejected":
        reject_draft(lead, build)
    if mishap == "replaced":
        import_plan(lead, build, [plan_file(with_task(load_plan(build), "P1.1.2", title="Email a PDF"))])
        approve_plan(lead, build)
    browser = Browser(lead)
    for page in PAGES:
        assert "Not worked in yet" in (text := browser.get(page).text)
        assert "Have the model work it in" in text

    assert browser.post("/projects/build/review/work-in/", {"id": "Q1"}).status_code == 302
    work_queued_runs()
    assert awaits_work(build)
    assert "It is worked into the" in browser.get(PAGES[0]).text
    with pytest.raises(WrongState, match="worked in already"):
        work_in_answer(lead, build, "Q1")
    approve_plan(lead, build)
    assert NEW in " ".join(get_task(build, "P1.1.1").acceptance)
    assert not any("Not worked in" in browser.get(page).text for page in PAGES)


def test_with_no_model_the_brief_says_that_the_answer_overrules_and_a_person_marks_it_handled(lead, build):
    answer_question(lead, build, "Q1", NEW)
    assert "overrules any criterion" in brief_of(get_task(build, "P1.1.1")).markdown()
    for page in PAGES:
        assert "Mark as handled" in (text := Browser(lead).get(page).text)
        assert "Have the model" not in text
    assert Api(lead).post("/projects/build/questions/Q1/handled", {}).json()["worked_in"] == NEW
    assert not awaits_work(build)
    answer_question(lead, build, "Q1")
    assert awaits_work(build)


def test_an_answer_that_changed_meanwhile_is_not_marked_handled(lead, member, build):
    answer_question(lead, build, "Q1", NEW)
    answer_question(member, build, "Q1", "A third.")
    with pytest.raises(WrongState, match="has changed"):
        mark_answer_handled(lead, build, "Q1", seen={"answer": NEW})
    assert awaits_work(build)


def test_going_back_to_the_assumption_is_worked_in_too(lead, build, model):
    answer_question(lead, build, "Q1", NEW)
    work_queued_runs()
    approve_plan(lead, build)
    answer_question(lead, build, "Q1")
    work_queued_runs()
    assert model.count("answers") == 2
    assert f"Assumed: {NEW}" in model.requests("answers")[-1].prompt


def test_a_task_that_is_done_gets_one_follow_up_however_often_the_answer_changes(lead, build):
    complete_task(lead, build, "P1.1.1")
    answer_question(lead, build, "Q1")
    assert follow_ups(build) == []
    answer_question(lead, build, "Q1", NEW)
    answer_question(lead, build, "Q1", "A third.")
    assert follow_ups(build) == ["P1.1.1"]
    first = build.tasks.get(follows__key="P1.1.1")
    assert "Answer: A third." in brief_of(get_task(build, first.key)).markdown()
    complete_task(lead, build, first.key)
    answer_question(lead, build, "Q1", "A fourth.")
    assert follow_ups(build) == ["P1.1.1", first.key]


@pytest.mark.parametrize("claimed", ["and done before", "before", "after"])
def test_a_task_finished_before_the_answers_draft_goes_in_gets_one_follow_up(lead, build, model, claimed):
    held = claim_next(lead, build, "agent") if claimed != "after" else None
    if claimed == "and done before":
        complete_task(lead, build, "P1.1.1", claim=held.claim)
    answer_question(lead, build, "Q1", NEW)
    work_queued_runs()
    held = held or claim_next(lead, build, "agent")
    complete_task(lead, build, "P1.1.1", claim=held.claim)
    approve_plan(lead, build)
    assert (follow_ups(build), build.tasks.count(), awaits_work(build)) == (["P1.1.1"], 5, False)


def test_an_answer_is_not_worked_in_where_an_edit_kept_its_change_out(lead, build, model):
    patch = '{"change": [{"task": "P1.1.1", "title": "Refund through the new bank"}]}'
    model.script("answers", Reply(text=patch))
    answer_question(lead, build, "Q1", NEW)
    work_queued_runs()
    edits.change_task(lead, build, "P1.1.1", {"title": "Refund through the present bank"})
    approve_plan(lead, build)
    assert awaits_work(build)


def test_a_run_leaves_an_event_on_the_task(lead, model):
    question = Question(id="Q1", text="Which bank?", elements=("R1",))
    plan = sound_plan(task("P1.1.1", covers=["R1"]), elements=[element("R1")], questions=[question])
    project = drafted(lead, plan)
    answer_question(lead, project, "Q1", "A new one.")
    work_queued_runs()
    assert "acceptance" in events_of(project, task="P1.1.1").get().after


def test_restoring_tasks_from_before_an_answer_opens_it_again(lead, build, model):
    answer_question(lead, build, "Q1", NEW)
    work_queued_runs()
    approve_plan(lead, build)
    restore_revision(lead, build, 2)
    assert NEW not in " ".join(get_task(build, "P1.1.1").acceptance)
    assert awaits_work(build)


def test_an_import_that_replaces_an_answers_tasks_opens_it_again(lead, build, model):
    original = load_plan(build)
    answer_question(lead, build, "Q1", NEW)
    work_queued_runs()
    approve_plan(lead, build)
    import_plan(lead, build, [plan_file(original)])
    approve_plan(lead, build)
    assert NEW not in " ".join(get_task(build, "P1.1.1").acceptance)
    assert awaits_work(build)
