"""Whatever is done to a project, in whatever order, its promises hold.

Each seed is one sequence of steps. The quick tests try a few, and STATEFUL_SEQUENCES=200 tries that many.
"""

import os
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random

import pytest

from plans.actions import edits, findings
from plans.actions import tasks as task_actions
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import accept_draft, approve_plan, import_plan, reject_draft, restore_revision
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.review import waive_check
from plans.actions.runs import start_run
from plans.domain.checks import check
from plans.domain.design import Kind
from plans.domain.merge.editing import Seen
from plans.domain.plan import Status
from plans.errors import PlannerError
from plans.models import Dependency, EventType, Finding, Link, Project, Run, Task, TaskFile, Wait
from plans.queries.drafts import plan_in_view
from plans.queries.history import chains, first_break
from plans.store.loading import load_plan
from tests.cast import work_queued_runs
from tests.scenes import CLEAN, plan_file, review, send

AREAS = {
    "Orders": ["record each order in `shop/orders.py`", "refuse an order with no lines"],
    "Payments": ["charge the card once in `shop/payments.py`", "retry a charge that timed out"],
    "Receipts": ["email a receipt from `shop/receipts.py`"],
}
MORE = ["export a ledger each night", "show the stock on a page", "lock an account after five tries"]
FAULTS = [
    f"`shop/{name}.py:7` {fault}"
    for name, fault in [
        ("orders", "SQL injection in the login query"),
        ("orders", "SQL injection in the search query"),
        ("payments", "The key is logged"),
        ("other", "A timeout is swallowed"),
    ]
]
TESTS = ["test_total", "test_charge"]
SEQUENCES = int(os.environ.get("STATEFUL_SEQUENCES", 6))
STEPS = 12


def junit(failing):
    cases = (f'<testcase name="{name}">{"<failure/>" * (name in failing)}</testcase>' for name in TESTS)
    return f"<testsuite>{''.join(cases)}</testsuite>"


def design(areas):
    sections = (
        f"## {area}\n\n" + "".join(f"- The shop must {what}.\n" for what in wanted)
        for area, wanted in areas.items()
    )
    return Upload("design.md", ("# Shop\n\n" + "\n".join(sections)).encode())


class Building:
    def __init__(self, lead, member, project, seed):
        self.lead, self.member, self.project, self.rng = lead, member, project, Random(seed)
        self.areas = {area: list(wanted) for area, wanted in AREAS.items()}
        self.rows_by_id, self.retired, self.done, self.last = {}, set(), {}, None
        self.typed = set()
        """The words that people have put into the plan."""
        self.commits, self.red = 0, {}
        """For each source and test that is failing, the commit at which it last failed."""
        self.pages = []
        self.look()

    def step(self):
        steps = {
            self.edit_a_task: 4,
            self.edit_the_frame: 2,
            self.save_a_stale_form: 2,
            self.change_the_design: 2,
            self.plan_afresh: 1,
            self.import_a_plan: 2,
            self.go_back: 1,
            self.approve: 2,
        }
        if self.project.is_approved:
            steps |= {
                self.work: 3,
                self.finish_the_phase: 3,
                self.step_in: 2,
                self.review: 3,
                self.run_tests: 4,
            }
        [step] = self.rng.choices(list(steps), steps.values())
        print(step.__name__)
        self.pages.append((str(self.project.chain.length), self.plan))
        step()
        self.no_task_is_lost_and_no_id_is_reused()
        self.finished_work_never_changes()
        self.the_plan_is_sound_and_its_waits_are_stored()
        self.nothing_changes_without_an_event()

    def look(self):
        self.project = Project.objects.select_related("chain").get(pk=self.project.pk)
        self.plan = load_plan(self.project)

    def do(self, action, *args, by=None, closes=lambda finding: False, **kwargs):
        """A refusal is an answer. Any other exception fails the test. `closes` says which findings may end."""
        result, grave, seen = None, self.grave_findings(), self.project.chain.length
        with suppress(PlannerError):
            result = action(by or self.lead, self.project, *args, **kwargs)
        if self.project.chain.events.filter(number__gt=seen).exists():
            self.look()
        for pk in grave.keys() - self.grave_findings().keys():
            finding = Finding.objects.get(pk=pk)
            is_mended = not finding.test and finding.task and finding.task.status == Status.DONE
            assert is_mended or closes(finding), f"{finding} vanished"
        if self.project.chain.events.filter(number__gt=seen, action=EventType.PHASE_COMPLETED).exists():
            assert self.red == {}, "A phase closed over a failing test"
        return result

    def grave_findings(self):
        return self.project.findings.filter(state="open", severity__in=["high", "medium"]).in_bulk()

    @contextmanager
    def keeping_edits(self):
        """Round all that replaces a plan. Only a person's own edit, or a restore, may take out what was typed."""

        def typed():
            words = (self.plan.goal, *(text for t in self.plan.tasks for text in (t.title, *t.edge_cases)))
            return self.typed.intersection(words)

        self.typed = typed()
        yield
        assert typed() == self.typed

    def new_words(self, noun):
        self.typed.add(words := f"{noun} {self.rng.getrandbits(24)}")
        return words

    def any_id(self):
        """Mostly of a task in the plan, but old ids come back too, as from a stale page."""
        stale = self.rows_by_id and self.rng.random() < 0.1
        return self.rng.choice(sorted(self.rows_by_id if stale else self.plan.tasks_by_id))

    def any_group(self):
        return self.rng.choice([group.id for phase in self.plan.phases for group in phase.groups])

    def edit_a_task(self):
        rng = self.rng
        one, other, name = self.any_id(), self.any_id(), self.new_words("Work")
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

    def edit_the_frame(self):
        rng = self.rng
        phase, to = (each.number for each in rng.choices(self.plan.phases, k=2))
        group, name = self.any_group(), self.new_words("Part")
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

    def save_a_stale_form(self):
        """Two people add a line to one task, each from a page that they opened earlier."""
        version, plan = self.rng.choice(self.pages)
        task = self.rng.choice(plan.tasks)
        for editor in (self.lead, self.member):
            with self.keeping_edits():
                line = f"Case {self.rng.getrandbits(24)}"
                fields, shown = {"edge_cases": (*task.edge_cases, line)}, {"edge_cases": task.edge_cases}
                saved = self.do(edits.change_task, task.id, fields, seen=Seen(version, shown), by=editor)
            if saved:
                assert line in self.plan.tasks_by_id[saved].edge_cases
                self.typed.add(line)

    def finish_the_phase(self):
        while task := self.do(task_actions.claim_next, "agent"):
            self.do(task_actions.complete_task, task.key, claim=task.claim)
        self.rng.choice([self.run_tests, lambda: self.do(send, CLEAN)])()

    def work(self):
        rng = self.rng
        for _ in range(rng.randint(1, 4)):
            task = self.do(task_actions.claim_next, "agent")
            end = rng.choice(
                [*[task_actions.complete_task] * 5, task_actions.fail_task, task_actions.release_task, None]
            )
            if task and end:
                self.do(end, task.key, claim=task.claim)

    def step_in(self):
        rng = self.rng
        key = self.any_id()
        action = rng.choice(
            [
                task_actions.complete_task,
                task_actions.skip_task,
                task_actions.retry_task,
                task_actions.reopen_task,
                task_actions.claim_task,
                lambda *args: task_actions.block_task(*args, "It waits for a key."),
            ]
        )
        if (task := self.do(action, key)) and action is task_actions.reopen_task:
            self.done = {id_: t for id_, t in self.done.items() if not f"{id_}.".startswith(f"{task.key}.")}

    def review(self):
        rng = self.rng
        faults, severity = rng.sample(FAULTS, rng.randint(0, 2)), rng.choice(["High", "High", "Low"])
        self.do(send, review(*faults, severity=severity) if faults else CLEAN)
        standing = self.project.findings.filter(state__in=["open", "dismissed"])
        for fault in faults:
            assert standing.filter(title=fault.partition(" ")[2]).exists(), f"{fault} was lost"
        if (known := list(self.project.findings.filter(test=""))) and rng.random() < 0.5:
            pk = rng.choice(known).pk
            rng.choice(
                [
                    lambda: self.do(findings.promote_finding, pk),
                    lambda: self.do(
                        findings.dismiss_finding, pk, "Meant.", closes=lambda each: each.pk == pk
                    ),
                ]
            )()

    def run_tests(self):
        """From one of two sources. Some runs repeat a commit, and some are for another branch."""
        rng = self.rng
        source, branch = rng.choice(["linux", "linux", "windows"]), rng.choice(["", "main", "main", "other"])
        failing = {name for name in TESTS if rng.random() < 0.25}
        self.commits += bool(failing) or rng.random() < 0.7
        if branch != "other":
            self.red = {
                (by, name): at for (by, name), at in self.red.items() if by != source or at == self.commits
            } | {(source, name): self.commits for name in failing}
        about = {"source": source, "branch": branch, "commit": f"{branch == 'other':d}{self.commits:07}"}
        self.do(send, junit(failing), **about, closes=lambda each: (each.source, each.test) not in self.red)
        failures = self.project.findings.filter(state="open").exclude(test="")
        assert set(failures.values_list("source", "test")) == self.red.keys()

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
        self.plan_again(afresh=rng.random() < 0.2)

    def plan_afresh(self):
        self.plan_again(afresh=True)

    def plan_again(self, afresh):
        self.do(start_run, afresh=afresh)
        if self.rng.random() < 0.3:
            self.edit_a_task()
        with self.keeping_edits():
            self.do(lambda *_: work_queued_runs())
        assert not list(self.project.runs.filter(status=Run.Status.FAILED).values_list("error", flat=True))
        if self.rng.random() < 0.6:
            self.decide_on_the_draft()

    def import_a_plan(self):
        """An earlier state of the plan, or the present one with a task ticked or left out."""
        plan = self.rng.choice(self.pages)[1]
        first, *rest = plan.tasks
        tasks = self.rng.choice([plan.tasks, (replace(first, status=Status.DONE), *rest), plan.tasks[:-1]])
        with self.keeping_edits():
            self.do(import_plan, [plan_file(replace(plan, tasks=tasks))])
        if self.rng.random() < 0.6:
            self.decide_on_the_draft()

    def decide_on_the_draft(self):
        if self.project.is_approved:
            self.approve()
        else:
            with self.keeping_edits():
                self.do(accept_draft)

    def approve(self):
        with suppress(PlannerError):
            for error in check(plan_in_view(self.project, draft=True)).errors:
                self.do(waive_check, error.code, error.subject, "We can live with it.")
        with self.keeping_edits():
            self.do(approve_plan)

    def go_back(self):
        rng = self.rng
        if rng.random() < 0.25:
            self.do(reject_draft)
        else:
            self.do(restore_revision, rng.randint(1, self.project.revisions.count()))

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

    def the_plan_is_sound_and_its_waits_are_stored(self):
        report = check(self.plan, exempt_files=self.project.exempt_files)
        if self.project.is_approved:
            assert [error.message for error in report.errors if not error.waivable] == []
        waits = {(t.id, on) for t in self.plan.top_level_tasks for on in report.graph.depends_on(t.id)}
        assert set(Wait.objects.values_list("task__key", "on__key")) == waits

    def nothing_changes_without_an_event(self):
        tables = [Task, Dependency, Link, TaskFile, Finding]
        rows = [self.plan, list(self.project.phases.values()), *(list(t.objects.values()) for t in tables)]
        if self.last and self.last[0] == self.project.chain.length:
            assert rows == self.last[1]
        self.last = self.project.chain.length, rows


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_no_order_of_actions_breaks_a_promise(lead, member, team, seed):
    settings = ProjectSettings(name="Shop", retries=1, require_review=seed % 5 > 0, standard_tasks=False)
    project = plan_new_project(lead, team, settings, [design(AREAS)]).project
    work_queued_runs()
    building = Building(lead, member, project, seed)
    if seed % 3:
        building.approve()
        assert building.project.is_approved
    for _ in range(STEPS):
        building.step()
    assert [fault for _, chain in chains() if (fault := first_break(chain))] == []
