"""A small change loads only what it touches, and any edit leaves the rows as storing the whole plan would."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

import pytest
from django.db import connection
from django.urls import reverse

from plans import models
from plans.actions import drafts, edits, findings, review
from plans.actions.changes import changing_project
from plans.actions.documents import Upload
from plans.actions.drafts import approve_plan, import_plan, restore_revision
from plans.actions.reports import submit_report
from plans.actions.review import answer_question
from plans.actions.run_work import claim_run, succeed_run
from plans.actions.runs import start_revision
from plans.actions.storing import store_plan
from plans.actions.task_states import reassessed
from plans.actions.tasks import (
    claim_next,
    comment_on_task,
    complete_task,
    for_each_task,
    reopen_task,
    skip_task,
)
from plans.domain.fingerprint import fingerprint
from plans.domain.plan import Engine, Status
from plans.domain.review import Challenge
from plans.errors import BadInput, WrongState
from plans.queries.history import first_break
from plans.store import assessment, copies, loading
from plans.store.assessment import store_assessment
from plans.store.loading import load_plan
from tests.builders import element, sound_plan, task, with_task
from tests.scenes import QUESTION, drafted, plan_file, statuses
from tests.web.admin.pages import Browser

WORDS = [
    {
        "title": "Polish the lamp",
        "objective": "",
        "acceptance": ("It works well",),
        "tests": (),
        "edge_cases": (),
    },
    {"title": "Decide on the refund table"},
    {"objective": "Update `shop/other.py` as well."},
    {"acceptance": ()},
    {"acceptance": ("`pytest` exits 0",)},
    {"acceptance": tuple(f"Case {number} passes" for number in range(13))},
]


def stored(project):
    """But for which of several equally long chains is shown."""
    summary = models.Assessment.objects.values().get(project=project)
    rows = [
        project.tasks.all(),
        project.former_ids.all(),
        project.phases.all(),
        project.elements.all(),
        models.Group.objects.all(),
        *(table.objects.all() for table in (models.Wait, models.Dependency, models.Link, models.TaskFile)),
        project.problems.all(),
    ]
    cells = {
        (table.model.__name__, at, column): value
        for table in rows
        for at, row in enumerate(table.values())
        for column, value in row.items()
    }
    return summary | {"longest_chain": len(summary["longest_chain"])} | cells


def assert_as_if_stored_whole(lead, project):
    before = stored(project)
    with changing_project(lead, project) as change:
        store_plan(change, load_plan(change.project))
        change.nothing_changed()
    assert stored(project) == before


def report(lead, project, path, number=1):
    review = f"## Findings\n\n### HIGH: Fault {number} loses {'money ' * number}\n`{path}:{number}` takes no lock.\n"
    return submit_report(lead, project, Upload("review.md", review.encode())).created_tasks


def work(lead, project, tasks):
    for _ in range(tasks):
        if task := claim_next(lead, project, "builder"):
            complete_task(lead, project, task.key, claim=task.claim)
    project.refresh_from_db()
    store_assessment(project)  # Progress alone does not run the checks again.


@pytest.fixture
def approved(lead, project):
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


@pytest.mark.parametrize("seed", range(4))
def test_random_changes_leave_the_rows_as_storing_the_whole_plan_would(lead, project, seed):
    chance = Random(seed)
    for step in range(30):
        if step == 3:
            with suppress(WrongState):
                approve_plan(lead, project)
        project.refresh_from_db()
        plan = load_plan(project)
        task, other = chance.sample(
            [task for task in plan.tasks if not task.status.settled] * 2 or plan.tasks, 2
        )
        path = chance.choice([path for each in plan.tasks for path in each.files])
        words = (edits.change_task, task.id, chance.choice(WORDS))
        changes = [words] * 3 + [(report, path, step + 1)] * 3 + [(work, 6)] * 2
        changes += [
            (edits.move_task, task.id, other.place.group_id),
            (edits.change_task, task.id, {"depends_on": (other.id,), "files": (path,)}),
            (edits.add_task, task.id, {"title": "One more step", "files": (path,)}),
            (edits.remove_task, task.id),
            (edits.merge_tasks, [task.id, other.id]),
            (edits.add_phase, "Later", [task.id]),
            (skip_task, task.id),
        ]
        action, *arguments = chance.choice(changes if project.is_approved else [words])
        with suppress(BadInput, WrongState):
            action(lead, project, *arguments)
        assert_as_if_stored_whole(lead, project)


@pytest.mark.parametrize("done", [0, 100], ids=["active", "in review"])
def test_rewording_and_a_finding_load_no_plan(lead, approved, monkeypatch, done):
    work(lead, approved, done)
    for module in (edits, findings):
        monkeypatch.setattr(module, "load_plan", None)
    last = approved.tasks.filter(parent=None, validates=False, status=Status.TODO).exclude(files=None).last()
    edits.change_task(lead, approved, last.key, {"acceptance": ("It works well",)})
    assert approved.problems.filter(code="vague-acceptance", subject=last.key).exists()
    assert report(lead, approved, last.files.first().path) == ["P1.F.1"]
    assert_as_if_stored_whole(lead, approved)


def test_rewording_makes_a_challenge_stale_and_undoing_it_does_not(lead, project):
    plan = load_plan(project)
    with changing_project(lead, project) as change:
        store_plan(change, replace(plan, challenge=Challenge(fingerprint=fingerprint(plan))))
        change.nothing_changed()
    task, stale = plan.tasks[0], []
    for title in [f"{task.title} now", f"{task.title} soon", task.title]:
        edits.change_task(lead, project, task.id, {"title": title})
        stale.append(project.problems.filter(code="stale-review").exists())
    assert stale == [True, True, False]


def meanwhile(monkeypatch, happen, module=edits):
    """Lets something happen whenever an edit has been checked without the lock. Returns who held it at each try."""
    lock, tries = module.changing_as_read, []

    def lock_slowly(*arguments):
        tries.append(connection.in_atomic_block)
        if not connection.in_atomic_block:
            happen()
        return lock(*arguments)

    monkeypatch.setattr(module, "changing_as_read", lock_slowly)
    return tries


@pytest.mark.django_db(transaction=True)
def test_work_on_other_tasks_neither_delays_an_edit_nor_is_lost(lead, approved, monkeypatch):
    tries = meanwhile(monkeypatch, lambda: claim_next(lead, approved, "builder"))
    edits.add_task(lead, approved, "P1.T", {"title": "Test it again"})
    assert tries == [False]
    assert approved.tasks.filter(status=Status.IN_PROGRESS).count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_task_that_is_claimed_while_its_move_is_checked_stays(lead, approved, monkeypatch):
    first = approved.tasks.filter(wave=1).order_by("-priority", "position").first()
    meanwhile(monkeypatch, lambda: claim_next(lead, approved, "builder"))
    with pytest.raises(WrongState, match="is in progress"):
        edits.move_task(lead, approved, first.key, "P1.T")


@pytest.mark.django_db(transaction=True)
def test_an_edit_that_is_overtaken_again_and_again_takes_the_lock(lead, approved, monkeypatch):
    key, numbers = approved.tasks.first().key, iter(range(9))
    tries = meanwhile(
        monkeypatch, lambda: edits.change_task(lead, approved, key, {"gates": (f"check {next(numbers)}",)})
    )
    edits.change_task(lead, approved, key, {"files": ("shop/new.py",)})
    task = load_plan(approved).tasks_by_id[key]
    assert (tries, task.gates, task.files) == ([False, False, False, True], ("check 2",), ("shop/new.py",))


def test_skipping_and_reopening_store_what_the_checks_then_say(lead, approved):
    key = approved.tasks.filter(links__kind="covers", parent=None).first().key
    edits.add_task(lead, approved, key, {"title": "One more step"})
    before = stored(approved)["covered"]
    skip_task(lead, approved, key)
    assert stored(approved)["covered"] < before
    assert_as_if_stored_whole(lead, approved)
    reopen_task(lead, approved, key)
    assert stored(approved)["covered"] == before
    assert_as_if_stored_whole(lead, approved)


@pytest.mark.django_db(transaction=True)
def test_no_change_loads_checks_or_copies_the_plan_under_the_lock(lead, monkeypatch):
    locked = []

    def watched(name, function):
        def watching(*arguments, **options):
            if connection.in_atomic_block and not reading_only():
                locked.append(name)
            return function(*arguments, **options)

        return watching

    for module, name in [(loading, "phase_value"), (assessment, "verdict_of"), (copies, "plan_to_data")]:
        monkeypatch.setattr(module, name, watched(name, getattr(module, name)))
    project = asked_about(lead)
    complete_task(lead, project, "P1.1.1")
    answer_question(lead, project, "Q1", "The new one.")
    run = claim_run(start_revision(lead, project, "Reword it.", Engine.RELAY).pk)
    succeed_run(run, with_task(run.start.as_value(), "P1.1.2", objective="Anew."))
    approve_plan(lead, project)
    restore_revision(lead, project, 1)
    browser, ticked = Browser(lead), {"task": ["P1.1.2", "P2.1.1"], "reason": "Not now."}
    browser.post(reverse("act_on_tasks", args=[project.slug]), ticked | {"verb": "skip"})
    assert list(statuses(project).values()).count("skipped") == 2
    edits.add_phase(lead, project, "Sooner", ["P2.T.1"], 1)
    assert (locked, first_break(models.Project.objects.get().chain)) == ([], None)


def reading_only():
    """On PostgreSQL, a snapshot is a transaction too."""
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SHOW transaction_read_only")
        return cursor.fetchone() == ("on",)


def asked_about(lead):
    """An approved plan whose question bears on P1.1.1."""
    tasks = [task("P1.1.1", covers=["R1"]), task("P1.1.2", covers=["R2"]), task("P2.1.1", covers=["R3"])]
    question = replace(QUESTION, blocking=False, elements=("R1",))
    project = drafted(
        lead, sound_plan(*tasks, elements=list(map(element, ["R1", "R2", "R3"])), questions=[question])
    )
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


@pytest.mark.django_db(transaction=True)
def test_a_task_that_is_completed_while_an_answer_is_checked_gets_its_follow_up(lead, monkeypatch):
    project, keys = asked_about(lead), ["P1.1.1"]
    meanwhile(monkeypatch, lambda: keys and complete_task(lead, project, keys.pop()), review)
    answer_question(lead, project, "Q1", "The new one.")
    assert project.tasks.get(key="P1.1.1").follow_ups.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_comment_that_comes_while_an_import_is_checked_keeps_its_task(lead, monkeypatch):
    project, keys = drafted(lead, sound_plan(task("P1.1.1", "Store it"))), ["P1.1.1"]
    meanwhile(
        monkeypatch, lambda: keys and comment_on_task(lead, project, keys.pop(), "Mind the cents."), drafts
    )
    import_plan(lead, project, [plan_file(sound_plan(task("P1.1.1", "Wholly new work")))])
    assert project.tasks.get(events__action="task.commented").title == "Store it"


def test_a_bulk_skip_stores_what_the_checks_say_of_those_that_were_not_refused(lead):
    project, keys = asked_about(lead), ["P1.1.1", "P1.1.2"]
    complete_task(lead, project, "P1.1.1")
    work = partial(for_each_task, project, keys, partial(skip_task, lead, project))
    outcome = reassessed(lead, project, keys, work)
    assert (outcome.done, list(outcome.refused), stored(project)["covered"]) == (["P1.1.2"], ["P1.1.1"], 2)
    assert project.chain.events.filter(action="task.skipped").count() == 1
