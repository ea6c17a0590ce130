"""A generated project in the middle of its build, with a design, objections, findings and a long history."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from benchmarks.validate import generated_plan
from plans.actions.accounts import enrol, invite
from plans.actions.changes import changing_project
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import PlanSource, apply_offer, approve_plan, offer_of_changes, reject_draft
from plans.actions.outbox import queue_emails
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.reports import submit_report
from plans.actions.run_work import claim_run, store_answer, store_request, succeed_run
from plans.actions.tasks import claim_next, complete_task
from plans.actions.teams import add_pattern
from plans.blueprint.contracts import contracts_in
from plans.designs import read_design
from plans.domain.design import Document
from plans.domain.plan import Engine, Group, Interface, Plan, Question
from plans.domain.review import Audit, Change, FieldChange, Objection, Operation, Reviewer, Ruling, Subject
from plans.models import Email, Event, EventType, Finding, Post, Project, Receiver, Revision, Role, Run, Team
from plans.planning.llm.calls import Answer, Request
from plans.queries.access import Actor
from plans.queries.accounts import invitation_link
from plans.queries.phases import phase_summary
from plans.store.loading import load_plan

TASKS, EVENTS, FINDINGS, OBJECTIONS, QUESTIONS, DONE, HELD = 5000, 100_000, 500, 200, 50, 200, 5
CALLS, TABLES, REDRAFTED = 200, 200, 100
PASSWORD = "a generated project"


def large_project() -> Project:
    """It has something for every page to show."""
    if made := Project.objects.filter(slug="large").first():
        return made
    member = enrol("lead@example.com", team="Shop", role=Role.LEAD, password=PASSWORD, admin=True)
    lead, team = Actor.person(member.user), member.user.memberships.get().team
    project = _planned(lead, team)
    approve_plan(lead, project)
    project.refresh_from_db()
    _work(lead, project, DONE)
    submit_report(lead, project, Upload("review.md", _review().encode()))
    _work(lead, project, 1)
    for number in range(HELD):
        claim_next(lead, project, f"agent {number}")
    _change_design(lead, project)
    add_pattern(lead, team, name="Lock rows", keywords=["postgres"], text="Lock a row before paying from it.")
    invite(lead, team, "new@example.com", Role.MEMBER)
    queue_emails(
        Email.Kind.PHASE,
        [member.user.email],
        occasion="benchmark",
        subject="Large: phase 1 is complete",
        facts=phase_summary(project.phases.get(number=1)),
        team=team,
        project=project,
    )
    receiver = team.receivers.create(
        name="#builds", kind=Receiver.Kind.SLACK
    )  # With no address, nothing is sent.
    Post.objects.bulk_create(
        Post(
            receiver=receiver,
            project=project,
            subject="Large: P1.1.1 failed",
            facts={},
            status=Post.Status.SENT,
        )
        for _ in range(5000)
    )
    _fill_history(lead, project)
    return Project.objects.get(slug="large")


def ids_in(project: Project) -> dict[str, object]:
    """One row of each kind that an address names."""
    run = project.runs.earliest("pk")
    rows: dict[str, Model] = {
        "run": run,
        "call": run.calls.earliest("pk"),
        "email": project.emails.earliest("pk"),
        "receiver": project.team.receivers.earliest("pk"),
        "pattern": project.team.patterns.earliest("pk"),
        "report": project.reports.earliest("pk"),
        "finding": project.findings.filter(state=Finding.State.FIXED).earliest("pk"),
        "schema": project.schema_reports.latest("pk"),
    }
    link = invitation_link(project.team.invitations.earliest("pk").pk)
    return {name: row.pk for name, row in rows.items()} | {"invitation": link.split("/")[-2]}


@contextmanager
def pending_draft(lead: Actor, project: Project) -> Iterator[None]:
    """It rewords the last tasks of the plan."""
    with changing_project(lead, project) as change:
        live = load_plan(change.project)
        reworded = (replace(task, title=f"{task.title}, and log it") for task in live.tasks[-REDRAFTED:])
        plan = replace(live, tasks=(*live.tasks[:-REDRAFTED], *reworded))
        versions = list(project.sources.values_list("pk", flat=True))
        source = PlanSource(Revision.Cause.RUN, "Log every change", versions)
        apply_offer(change, offer_of_changes(lead, change.project, live, plan, source, ask=True))
    try:
        yield
    finally:
        reject_draft(lead, project)


def _planned(lead: Actor, team: Team) -> Project:
    tables = Document(name="tables.sql", text=_tables("id int, note text"))
    contracts = contracts_in(read_design([tables], settings.LIMITS))
    plan = replace(_reviewed(generated_plan(TASKS)), contracts=contracts)
    design = "\n".join(f"- {each.id}: {each.text}" for each in plan.elements)
    uploads = [Upload("design.md", design.encode()), Upload(tables.name, tables.text.encode())]
    queued = plan_new_project(lead, team, ProjectSettings(name="Large"), uploads, Engine.BUILTIN)
    run = claim_run(queued.pk)
    assert run
    _store_calls(run, design[:50_000])
    succeed_run(run, plan)
    return Project.objects.get(slug="large")


def _store_calls(run: Run, text: str) -> None:
    for number in range(CALLS):
        name = f"draft-{number}"
        request = Request(name=name, step="draft", system=name, prompt=text, schema={}, model="generated")
        store_request(run, request)
        store_answer(run, request, Answer(text=text, input_tokens=12_000, output_tokens=12_000))


def _work(lead: Actor, project: Project, tasks: int) -> None:
    for _ in range(tasks):
        task = claim_next(lead, project, "builder")
        assert task
        complete_task(lead, project, task.key, claim=task.claim)


def _change_design(lead: Actor, project: Project) -> None:
    """One requirement in a hundred is reworded, and every table loses a column."""
    design = project.sources.get(document__name="design.md").text.replace("99 changes", "99 is saved")
    uploads = [Upload("design.md", design.encode()), Upload("tables.sql", _tables("id int").encode())]
    upload_documents(lead, project, uploads)


def _tables(columns: str) -> str:
    return "\n".join(f"CREATE TABLE ledger_{number} ({columns});" for number in range(TABLES))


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
        interfaces=tuple(
            Interface(name=f"Kind{n}", definition=f"class Kind{n}:\n    cents: int", made_by=task.id)
            for n, task in enumerate(plan.top_level_tasks[::20])
        ),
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
