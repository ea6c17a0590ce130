"""A generated project in the middle of its build, with a design, objections, findings and a long history."""

from dataclasses import replace

from django.utils import timezone

from benchmarks.validate import generated_plan
from plans.actions.accounts import enrol
from plans.actions.approval import approve_plan
from plans.actions.changes import changing_project
from plans.actions.claims import claim_next
from plans.actions.documents import Upload
from plans.actions.progress import complete_task
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.reports import submit_report
from plans.actions.run_results import succeed
from plans.actions.run_work import claim_run
from plans.domain.plan import Engine, Group, Plan, Question
from plans.domain.review import Audit, Change, FieldChange, Objection, Operation, Reviewer, Ruling, Subject
from plans.models import Event, EventType, Project, Role
from plans.queries.access import Actor

TASKS, EVENTS, FINDINGS, OBJECTIONS, QUESTIONS, DONE, HELD = 5000, 100_000, 500, 200, 50, 200, 5


def large_project() -> Project:
    if made := Project.objects.filter(slug="large").first():
        return made
    lead = Actor.person(
        enrol("lead@example.com", team="Shop", role=Role.LEAD, password=None, admin=False).user
    )
    assert lead.user
    plan = _reviewed(generated_plan(TASKS))
    design = Upload("design.md", "\n".join(f"- {each.id}: {each.text}" for each in plan.elements).encode())
    team = lead.user.memberships.get().team
    queued = plan_new_project(lead, team, ProjectSettings(name="Large"), [design], Engine.BUILTIN)
    run = claim_run(queued.pk)
    assert run
    succeed(run, plan)
    project = Project.objects.get(slug="large")
    approve_plan(lead, project)
    project.refresh_from_db()
    for number in range(DONE + HELD):
        if (task := claim_next(lead, project, f"agent {number}")) and number < DONE:
            complete_task(lead, project, task.key, claim=task.claim)
    submit_report(lead, project, Upload("review.md", _review().encode()))
    _fill_history(lead, project)
    return Project.objects.get(slug="large")


def _reviewed(plan: Plan) -> Plan:
    field = FieldChange(field="acceptance", before=(), after=("A failure halfway is rolled back",))
    objections = (
        Objection(
            id=f"O{number}",
            raised_by=Reviewer.CONTRARIAN,
            audit=Audit.COVERAGE,
            text=f"Nothing undoes {task.id} if it fails halfway.",
            tasks=(task.id,),
            elements=task.covers,
            verdict=Ruling.ACCEPTED,
            decided_by="architect",
            reason="Money would be lost.",
            patch=(Change(operation=Operation.CHANGE, subject=Subject.TASK, id=task.id, fields=(field,)),),
        )
        for number, task in enumerate(plan.tasks[:OBJECTIONS], 1)
    )
    questions = (
        Question(id=f"Q{number}", text=f"Who may see {each.id}?", assumption="Clerks.", elements=(each.id,))
        for number, each in enumerate(plan.elements[:QUESTIONS], 1)
    )
    elements = (replace(each, own_id=True, lines=(at, at)) for at, each in enumerate(plan.elements, 1))
    groups = dict.fromkeys((task.place.phase, task.place.group_id) for task in plan.tasks)
    phases = (
        replace(
            phase,
            title="Track more kinds",
            groups=tuple(Group(id=key, title="Kinds") for at, key in groups if at == phase.number),
        )
        for phase in plan.phases
    )
    return replace(
        plan,
        phases=tuple(phases),
        elements=tuple(elements),
        objections=tuple(objections),
        questions=tuple(questions),
    )


def _review() -> str:
    """One finding in ten makes a task."""
    return "## Findings\n\n" + "".join(
        f"### {'LOW' if n % 10 else 'HIGH'}: A refund of kind {n} is paid twice\n"
        f"`shop/kind_{n}.py:12` takes no lock.\n\n"
        for n in range(FINDINGS)
    )


def _fill_history(lead: Actor, project: Project) -> None:
    """Comments, sealed as any event is, but stored in one go."""
    tasks = list(project.tasks.only("key", "project"))
    with changing_project(lead, project) as change:
        chain, events = change.chain, []
        while chain.length < EVENTS:
            task = tasks[chain.length % len(tasks)]
            event = Event(
                chain=chain,
                number=chain.length + 1,
                at=timezone.now(),
                actor=lead.name,
                user=lead.user,
                via=lead.via,
                action=EventType.TASK_COMMENTED,
                target=task.key,
                task=task,
                reason=f"Looked at **{task.key}** again, for the {chain.length}th time.",
                previous_hash=chain.head,
            )
            event.hash = event.seal()
            chain.length, chain.head = event.number, event.hash
            events.append(event)
        Event.objects.bulk_create(events, batch_size=2000)
        chain.save()
        change.nothing_changed()
