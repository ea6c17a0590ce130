"""The measurements of `benchmarks.edit_cost`."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from django.core.management import call_command
from django.db import connection

from benchmarks.validate import generated_plan
from plans.actions import edits
from plans.actions.accounts import enrol
from plans.actions.changes import changing_project
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan, restore_revision
from plans.actions.projects import ProjectSettings, create_project
from plans.actions.reports import submit_report
from plans.actions.review import answer_question
from plans.actions.run_work import claim_run, succeed_run
from plans.actions.runs import start_revision, start_run
from plans.actions.storing import store_plan
from plans.actions.task_states import reassessed
from plans.actions.tasks import claim_next, complete_task, for_each_task, release_task, skip_task
from plans.domain.edits.groups import groups_of
from plans.domain.plan import Engine, Plan, Question, Task, groups_in_order
from plans.exports import export_plan
from plans.jobs.runs import work_run
from plans.models import Project, Role, Run, Team
from plans.queries.access import Actor
from plans.queries.drafts import pending_draft

MOST_GROWTH, LONGEST_WAIT, MOST_STORED_AGAIN = 2, 1.0, 100_000
ROUNDS = 15
FIRST_IMPORT = "import the first plan"
"""It is no edit, and must insert every row, so it is measured but not held to `LONGEST_WAIT`."""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    locked: float
    locked_cpu: float


def run(names: Sequence[str]) -> int:
    call_command("migrate", verbosity=0)
    user = enrol(
        "lead@example.com", team="Shop", role=Role.LEAD, password="a generated project", admin=False
    ).user
    measurements = {"small": small_changes, "lock": lock_held, "storage": planning_again}
    met = [measurements[name](Actor.person(user), user.memberships.get().team) for name in names]
    return not all(met)


def small_changes(lead: Actor, team: Team) -> bool:
    projects, met = [_approved(lead, team, size) for size in (200, 2_000)], True
    for name, change in {"reword a task": _reword, "report one finding": _report}.items():
        # Turn by turn, so that other work on the machine weighs on both alike.
        rounds = [
            [_cost(partial(change, lead, each, number)) for each in projects] for number in range(ROUNDS)
        ]
        small, large = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
        print(
            f"{name}: {small.cpu * 1000:.0f} ms of CPU at 200 tasks and {large.cpu * 1000:.0f} ms at 2,000, "
            f"so {large.cpu / small.cpu:.2f} times ({large.seconds / small.seconds:.2f} by the clock)"
        )
        met &= large.cpu <= MOST_GROWTH * small.cpu
    return met


def lock_held(lead: Actor, team: Team, size: int = 15_000) -> bool:
    """Each change is made to the plan that the one before has left."""
    plan, met = _plan(size), True
    project = create_project(lead, team, ProjectSettings(name="Large"))
    other = enrol(
        "rival@example.com", team="Rivals", role=Role.LEAD, password="a generated project", admin=False
    )
    rival = Actor.person(other.user)
    theirs = _approved(rival, other.team, 200)
    file = Upload("plan.json", export_plan(plan, "json")["plan.json"].encode())
    ticked = [task.id for task in plan.tasks if task.place.phase == 2][-50:]
    revised = replace(plan, tasks=tuple(_revised(at, task) for at, task in enumerate(plan.tasks)))

    def skip_ticked() -> object:
        return for_each_task(project, ticked, partial(skip_task, lead, project))

    changes: dict[str, Callable[[], object]] = {
        FIRST_IMPORT: lambda: import_plan(lead, project, [file]),
        "approve it": lambda: approve_plan(lead, project),
        "reword a task": lambda: _reword(lead, project, 0),
        "report one finding": lambda: _report(lead, project, 0),
        "start a run, which ends in a draft": lambda: _run_to(lead, project, revised),
        "approve that draft, which rewords a tenth of the tasks": lambda: approve_plan(lead, project),
        "restore the first revision": lambda: restore_revision(lead, project, 1),
        "answer a question, with a follow-up": lambda: _answer(lead, project),
        "skip 50 ticked tasks": lambda: reassessed(lead, project, ticked, skip_ticked),
        "add a task that delays all later waves": lambda: edits.add_task(
            lead, project, "P2.V", {"title": "Check again", "depends_on": ("P2.V.1",)}
        ),
        "add a phase, which renumbers all but the first": lambda: edits.add_phase(
            lead, project, "Soon", ["P1.T.1"], 1
        ),
    }
    for name, change in changes.items():
        project.refresh_from_db()
        with _claiming(rival, theirs) as longest:
            cost = _cost(change)
        print(
            f"{size:,} tasks, {name}: {cost.seconds:.2f} s ({cost.cpu:.2f} s of CPU), "
            f"of which {cost.locked:.2f} s ({cost.locked_cpu:.2f} s of CPU) under the lock. "
            f"Another team's slowest claim or release took {longest.value:.2f} s",
            flush=True,
        )
        met &= longest.value < LONGEST_WAIT or name == FIRST_IMPORT
    return met


@contextmanager
def _claiming(rival: Actor, project: Project) -> Iterator[Any]:
    """Works in another process until the block ends. The value that it yields is then its longest call, in seconds."""
    processes = multiprocessing.get_context("fork")
    longest, started, stop = processes.Value("d"), processes.Event(), processes.Event()

    def timed(call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = call()
        longest.value = max(longest.value, time.perf_counter() - start)
        return result

    def work() -> None:
        started.set()
        while not stop.wait(0.05):
            task = timed(partial(claim_next, rival, project, "rival"))
            timed(partial(release_task, rival, project, task.key, task.claim))

    connection.close()  # A connection must not cross a fork.
    process = processes.Process(target=work)
    process.start()
    try:
        started.wait()
        yield longest
    finally:
        stop.set()
        process.join()
    if process.exitcode:  # It gave up waiting for the lock.
        longest.value = float("inf")


def planning_again(lead: Actor, team: Team) -> bool:
    elements = generated_plan(2_000).elements
    reasons = " A clerk must be able to see the result on the next page, in the buyer's own currency." * 5
    design = "\n".join(
        f"\n## Part {at}\n" * (at % 10 == 0) + f"- {e.id}: {e.text}{reasons}" for at, e in enumerate(elements)
    )
    project, sizes = create_project(lead, team, ProjectSettings(name="Again")), [_bytes_in_use()]
    for _ in range(2):
        upload_documents(lead, project, [Upload("design.md", design.encode())])
        queued = start_run(lead, project)
        work_run(queued.pk)
        assert project.runs.get(pk=queued.pk).status == Run.Status.SUCCEEDED
        sizes.append(_bytes_in_use())
    first, again = sizes[1] - sizes[0], sizes[2] - sizes[1]
    print(
        f"A design of {len(design) / 1e6:.1f} MB stores {first / 1e6:.1f} MB, and {again / 1e3:.0f} kB the second time"
    )
    return again < MOST_STORED_AGAIN


def _plan(size: int) -> Plan:
    plan = generated_plan(size)
    groups = groups_of(plan)
    phases = (
        replace(
            phase, groups=groups_in_order(g for g in groups.values() if g.id.startswith(f"P{phase.number}."))
        )
        for phase in plan.phases
    )
    question = Question(id="Q1", text="Which currency?", assumption="Euros.", elements=("FR-0",))
    return replace(plan, phases=tuple(phases), questions=(question,))


def _revised(at: int, task: Task) -> Task:
    return replace(task, objective=f"{task.objective} Log it.") if at % 10 == 9 else task


def _approved(lead: Actor, team: Team, size: int) -> Project:
    project = create_project(lead, team, ProjectSettings(name=f"{size} tasks"))
    with changing_project(lead, project) as change:
        store_plan(change, _plan(size))
        change.nothing_changed()
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


def _reword(lead: Actor, project: Project, number: int) -> None:
    edits.change_task(lead, project, "P1.2.3", {"title": f"Track each kind, in wording {number}"})


def _report(lead: Actor, project: Project, number: int) -> None:
    review = (
        f"## Findings\n\n### HIGH: Kind {number} is paid twice\n`shop/kind_{number}.py:12` takes no lock.\n"
    )
    received = submit_report(lead, project, Upload("review.md", review.encode()))
    assert len(received.created_tasks) == 1


def _run_to(lead: Actor, project: Project, plan: Plan) -> None:
    """As a worker does, without the pipeline between."""
    run = claim_run(start_revision(lead, project, "Log more.", Engine.RELAY).pk)
    assert run
    succeed_run(run, plan)
    assert pending_draft(project)


def _answer(lead: Actor, project: Project) -> None:
    done = complete_task(lead, project, "P1.1.1").task
    answer_question(lead, project, "Q1", "Pounds.")
    assert done.follow_ups.exists()


def _cost(change: Callable[[], object]) -> Cost:
    holds = [(0.0, 0.0)]

    def watch(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if sql == "BEGIN IMMEDIATE":
            begun.append(_clocks())
        elif begun:
            connection.on_commit(partial(lambda start: holds.append(_since(start)), begun.pop()))
        return execute(sql, *arguments)

    begun: list[tuple[float, float]] = []
    start = _clocks()
    with connection.execute_wrapper(watch):
        change()
    return Cost(*_since(start), *max(holds))


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def _since(start: tuple[float, float]) -> tuple[float, float]:
    return time.perf_counter() - start[0], time.process_time() - start[1]


def _bytes_in_use() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return int(cursor.fetchone()[0])
