"""Whatever is done to a project, in whatever order, its promises hold.

STATEFUL_EXAMPLES=300 runs it for longer, on fresh seeds.
"""

import os
from contextlib import suppress
from dataclasses import replace
from random import Random

from django.db import transaction
from hypothesis import Phase as Stage
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from plans.actions import claims, edits, findings, progress
from plans.actions.approval import approve_plan
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import reject_draft
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.review import waive_check
from plans.actions.revisions import restore_revision
from plans.actions.runs import start_run
from plans.domain.checks import check
from plans.domain.design import Kind
from plans.domain.errors import PlannerError
from plans.domain.plan import Status
from plans.models import Dependency, Finding, Link, Project, Run, Task, TaskFile, Wait
from plans.queries.drafts import plan_in_view
from plans.queries.history import chains, first_break
from plans.queries.plan_values import load_plan
from tests.cast import work_queued_runs
from tests.scenes import CLEAN, review, send

AREAS = {
    "Orders": ["record each order in `shop/orders.py`", "refuse an order with no lines"],
    "Payments": ["charge the card once in `shop/payments.py`", "retry a charge that timed out"],
    "Receipts": ["email a receipt from `shop/receipts.py`"],
}
MORE = ["export a ledger each night", "show the stock on a page", "lock an account after five tries"]
FAULTS = [
    f"`shop/{name}.py:7` {fault}"
    for name, fault in [
        ("orders", "Totals are rounded twice"),
        ("payments", "The key is logged"),
        ("other", "A timeout is swallowed"),
    ]
]


def design(areas):
    sections = (
        f"## {area}\n\n" + "".join(f"- The shop must {what}.\n" for what in wanted)
        for area, wanted in areas.items()
    )
    return Upload("design.md", ("# Shop\n\n" + "\n".join(sections)).encode())


class Building(RuleBasedStateMachine):
    def __init__(self, lead, member, project):
        super().__init__()
        self.lead, self.member, self.project = lead, member, project
        self.savepoint = transaction.savepoint()
        self.areas = {area: list(wanted) for area, wanted in AREAS.items()}
        self.rows_by_id, self.retired, self.done = {}, set(), {}
        self.last = None
        self.look()

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def look(self):
        self.project = Project.objects.select_related("chain").get(pk=self.project.pk)
        self.plan = load_plan(self.project)

    def do(self, action, *args, by=None, **kwargs):
        """A refusal is an answer. Any other exception fails the test."""
        result = None
        with suppress(PlannerError):
            result = action(by or self.lead, self.project, *args, **kwargs)
        self.look()
        return result

    def any_id(self):
        """Mostly of a task in the plan, but old ids come back too, as from a stale page."""
        stale = self.rows_by_id and self.rng.random() < 0.1
        return self.rng.choice(sorted(self.rows_by_id if stale else self.plan.tasks_by_id))

    def any_group(self):
        return self.rng.choice([group.id for phase in self.plan.phases for group in phase.groups])

    @initialize(seed=st.integers(0, 2**32))
    def begin(self, seed):
        # Hypothesis orders the rules, and this picks their details: drawn ones repeat too often in a short run.
        self.rng = Random(seed)
        if self.rng.random() > 0.2:
            self.do(approve_plan)
            assert self.project.is_approved

    @rule()
    def edit_and_work(self):
        """Hypothesis leaves some rules out of each run, and these two matter most together."""
        for _ in range(3):
            self.rng.choice([self.edit_a_task, self.edit_a_task, self.work])()

    @rule()
    def edit_a_task(self):
        rng = self.rng
        one, other, name = self.any_id(), self.any_id(), f"Work {rng.getrandbits(24)}"
        new = {"title": name, "acceptance": ("It works",), "depends_on": rng.choice([(), (other,)])}
        element = rng.choice(self.plan.elements).id
        action, *args = rng.choice(
            [
                (edits.add_task, self.any_group(), new),
                (edits.add_task, one, new),
                (edits.change_task, one, {"title": name, "manual": rng.random() < 0.2}),
                (edits.change_task, one, {"depends_on": (other,)}),
                (edits.change_task, one, {"files": ("shop/orders.py",), "covers": (element,)}),
                (edits.move_task, one, self.any_group()),
                (edits.remove_task, one),
                (edits.split_task, one, [{"title": name}, new]),
                (edits.merge_tasks, [one, other]),
            ]
        )
        self.do(action, *args, by=rng.choice([self.lead, self.lead, self.member]))

    @rule()
    def edit_the_frame(self):
        rng = self.rng
        phase, to = (each.number for each in rng.choices(self.plan.phases, k=2))
        group, name = self.any_group(), f"Part {rng.getrandbits(24)}"
        element = rng.choice(self.plan.elements).id
        rng.choice(
            [
                lambda: self.do(edits.add_group, phase, name),
                lambda: self.do(edits.rename_group, group, name),
                lambda: self.do(edits.remove_group, group),
                lambda: self.do(edits.add_phase, name, [rng.choice([group, self.any_id()])], phase),
                lambda: self.do(edits.change_phase, phase, {"title": name}, to=to),
                lambda: self.do(edits.remove_phase, phase),
                lambda: self.do(edits.change_overview, {"goal": name, "risks": (name,)}),
                lambda: self.do(edits.reclass_element, element, kind=rng.choice(list(Kind))),
                lambda: self.do(edits.set_link, self.any_id(), element, linked=rng.random() < 0.5),
            ]
        )()

    @rule()
    def work(self):
        rng = self.rng
        for _ in range(rng.randint(1, 4)):
            task = self.do(claims.claim_next, "agent")
            end = rng.choice([*[progress.complete_task] * 5, claims.fail_task, claims.release_task, None])
            if task and end:
                self.do(end, task.key, claim=task.claim)

    @rule()
    def step_in(self):
        rng = self.rng
        key = self.any_id()
        action = rng.choice(
            [
                progress.complete_task,
                progress.skip_task,
                progress.retry_task,
                progress.reopen_task,
                claims.claim_task,
                lambda *args: progress.block_task(*args, "It waits for a key."),
            ]
        )
        if (task := self.do(action, key)) and action is progress.reopen_task:
            self.done = {id_: t for id_, t in self.done.items() if not f"{id_}.".startswith(f"{task.key}.")}

    @rule()
    def report(self):
        rng = self.rng
        faults = rng.sample(FAULTS, rng.randint(0, 2))
        self.do(send, review(*faults, severity=rng.choice(["High", "Low"])) if faults else CLEAN)
        if (known := list(self.project.findings.all())) and rng.random() < 0.5:
            finding = rng.choice(known).pk
            rng.choice(
                [
                    lambda: self.do(findings.promote_finding, finding),
                    lambda: self.do(findings.dismiss_finding, finding, "Meant."),
                ]
            )()

    @rule()
    def change_the_design(self):
        rng = self.rng
        wanted = self.areas.setdefault(rng.choice([*AREAS, "Reports"]), [])
        at, how = rng.randrange(len(wanted) or 1), rng.choice(["add", "reword", "remove"])
        if how == "add" or not wanted:
            wanted.insert(at, rng.choice(MORE))
        elif how == "reword":
            wanted[at] += f" within {rng.randint(2, 9)} seconds"
        else:
            del wanted[at]
        self.do(upload_documents, [design(self.areas)])
        self.do(start_run, afresh=rng.random() < 0.2)
        if rng.random() < 0.3:
            self.edit_a_task()
        work_queued_runs()
        assert not list(self.project.runs.filter(status=Run.Status.FAILED).values_list("error", flat=True))
        self.look()
        if rng.random() < 0.4:
            self.approve()

    @rule()
    def approve(self):
        with suppress(PlannerError):
            for error in check(plan_in_view(self.project, draft=True)).errors:
                self.do(waive_check, error.code, error.subject, "We can live with it.")
        self.do(approve_plan)

    @rule()
    def go_back(self):
        rng = self.rng
        if rng.random() < 0.25:
            self.do(reject_draft)
        else:
            self.do(restore_revision, rng.randint(1, self.project.revisions.count()))

    @invariant()
    def no_task_is_lost_and_no_id_is_reused(self):
        if not self.project.is_approved:
            return
        leads_to = dict(self.project.former_ids.values_list("key", "task"))
        live = dict(self.project.tasks.values_list("key", "pk"))
        assert not live.keys() & leads_to.keys()
        leads_to |= live
        assert self.rows_by_id.keys() <= leads_to.keys()
        assert not self.retired & live.keys()
        # A row is a task's identity: a move keeps it. Only a merge or a restore lets an old id lead elsewhere.
        assert {id_: row for id_, row in live.items() if self.rows_by_id.get(id_, row) != row} == {}
        self.rows_by_id = leads_to
        self.retired |= leads_to.keys() - live.keys()

    @invariant()
    def finished_work_never_changes(self):
        # What it cites follows the design's numbering. What it waited for may move, so that goes by row.
        rows = dict(self.project.tasks.values_list("key", "pk"))
        done = {
            task.id: replace(
                task, covers=(), references=(), depends_on={rows[id_] for id_ in task.depends_on}
            )
            for task in self.plan.tasks
            if task.status is Status.DONE
        }
        assert {id_: done.get(id_) for id_ in self.done} == self.done
        self.done = done

    @invariant()
    def the_plan_is_sound_and_its_waits_are_stored(self):
        report = check(self.plan, exempt_files=self.project.exempt_files)
        if self.project.is_approved:
            assert [error.message for error in report.errors if not error.waivable] == []
        waits = {(t.id, on) for t in self.plan.top_level_tasks for on in report.graph.depends_on(t.id)}
        assert set(Wait.objects.values_list("task__key", "on__key")) == waits

    @invariant()
    def nothing_changes_without_an_event(self):
        tables = [Task, Dependency, Link, TaskFile, Finding]
        rows = [self.plan, list(self.project.phases.values()), *(list(t.objects.values()) for t in tables)]
        if self.last and self.last[0] == self.project.chain.length:
            assert rows == self.last[1]
        self.last = self.project.chain.length, rows

    @invariant()
    def the_chains_are_whole(self):
        assert [fault for _, chain in chains() if (fault := first_break(chain))] == []


def test_no_order_of_actions_breaks_a_promise(lead, member, team):
    project = plan_new_project(lead, team, ProjectSettings(name="Shop", retries=1), [design(AREAS)]).project
    work_queued_runs()
    longer = int(os.environ.get("STATEFUL_EXAMPLES", 0))
    run_state_machine_as_test(
        lambda: Building(lead, member, project),
        settings=settings(
            max_examples=longer or 5,
            stateful_step_count=25,
            derandomize=not longer,
            phases=[Stage.generate],  # Shrinking takes minutes, and 25 steps can be read as they are.
        ),
    )
