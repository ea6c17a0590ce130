"""Sets a plan from elsewhere beside its design, so that the checks can say what it leaves out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plans.domain.citing import Citable, Citations, cites_everything
from plans.domain.coverage import uncovered
from plans.domain.design import Design, Element, Kind
from plans.domain.naming import look_alikes, plain_links
from plans.domain.phrases import count, excerpt, listing
from plans.domain.plan import Origin, Plan, Task
from plans.domain.rereading import against_design
from plans.formats.plans.reading import ReadPlan

INFERRED = "Linked by name, not cited"


def with_design(plan: Plan, design: Design) -> ReadPlan:
    """The plan with the design's elements, and notices that begin with what it leaves out.

    A plan that holds its own copy of the design is only compared with this one.
    """
    documents = plan.documents or tuple(document.name for document in design.documents)
    plan = replace(plan, title=plan.title or design.title, documents=documents)
    imported = [task for task in plan.tasks if task.origin is Origin.IMPORT]
    if any(element.needs_work for element in plan.elements) or not (imported or plan.elements):
        return ReadPlan(*against_design(plan, design.elements))
    has_scopes = any(element.applies_to for element in plan.elements)
    elements = tuple(_scoped(element, plan, everywhere=not has_scopes) for element in design.elements)
    citable = Citable(elements)
    cited = {task.id: citable.cited_in(_words(task)) for task in imported}
    covered = {id_ for task in plan.tasks for id_ in task.covers}
    open_work = [replace(each, needs_work=False) if each.id in covered else each for each in elements]
    inferred = plain_links(imported, open_work)
    tasks = (
        _linked(task, cited[task.id], inferred.get(task.id, [])) if task.id in cited else task
        for task in plan.tasks
    )
    traced = replace(plan, elements=elements, tasks=tuple(tasks))
    notices = [*_left_out(traced), *_doubts(imported, cited)]
    if linked := {id_ for ids in inferred.values() for id_ in ids}:
        notices.append(
            f"Linked {count(len(linked), 'passage')} with no id to tasks that name their file, route, type or "
            f"heading. Each such task lists them after “{INFERRED}”: {listing([*inferred], 10)}."
        )
    if scoped := [
        new.id for new, old in zip(elements, design.elements, strict=True) if not has_scopes and new != old
    ]:
        notices.append(f"Took {count(len(scoped), 'constraint')} to bind every task: {listing(scoped)}.")
    return ReadPlan(traced, tuple(notices))


def _scoped(element: Element, plan: Plan, *, everywhere: bool) -> Element:
    """Where the file does not say which tasks a constraint binds, all is the cautious reading."""
    known = plan.elements_by_id.get(element.id)
    if known and known.applies_to and not element.own_id:
        return replace(element, kind=Kind.CONSTRAINT, applies_to=known.applies_to)
    unscoped = element.kind is Kind.CONSTRAINT and element.needs_work and not element.applies_to
    return replace(element, applies_to="all") if unscoped and everywhere else element


def _words(task: Task) -> str:
    return "\n".join([task.title, task.objective, *task.acceptance, task.source_id or ""])


def _linked(task: Task, cited: Citations, inferred: Sequence[str]) -> Task:
    """An id that does not exist goes into `covers` too, so that the checks go on reporting it."""
    work = [each.id for each in cited.found if each.needs_work or each.kind is Kind.NON_GOAL]
    background = [each.id for each in cited.found if not each.needs_work and each.kind is not Kind.NON_GOAL]
    remark = f"{INFERRED}: {', '.join(inferred)}" if inferred else ""
    return replace(
        task,
        covers=tuple(dict.fromkeys([*task.covers, *work, *cited.unknown, *inferred])),
        references=tuple(dict.fromkeys([*task.references, *background])),
        objective="\n".join(filter(None, [task.objective, remark])),
    )


def _left_out(plan: Plan) -> Iterator[str]:
    gaps = uncovered(plan)
    needed = Counter(element.own_id for element in plan.elements if element.needs_work)
    requirements, passages = (
        f"the design's {count(needed[True], 'requirement')}",
        count(needed[False], "passage"),
    )
    uncited = [element for element in gaps if element.own_id]
    alike = look_alikes(plan.tasks, uncited)
    if missing := [element.id for element in uncited if element.id not in alike]:
        yield f"Left out: no task cites or resembles {len(missing):,} of {requirements}: {listing(missing, 30)}."
    if hints := [f"{element_id} (see {task_id})" for element_id, task_id in alike.items()]:
        yield f"Not cited, though a task resembles {len(hints):,} of {requirements}: {listing(hints, 30)}."
    if needed[True] and not uncited:
        yield f"Tasks cite all of {requirements}."
    if sections := Counter(excerpt(" ".join(e.section[-1:]) or e.document, 50) for e in gaps if not e.own_id):
        places = listing([f"{title} ({gap})" for title, gap in sections.most_common()], 10)
        yield f"Not linked to any task: {sections.total():,} of {passages} with no id, under: {places}."


def _doubts(tasks: Sequence[Task], cited: Mapping[str, Citations]) -> Iterator[str]:
    if unknown := [
        f"{label} ({id_})" for id_, each in cited.items() for label in dict.fromkeys(each.unknown)
    ]:
        yield f"Cited, but not in the design: {listing(unknown, 20)}."
    if foreign := {label: None for each in cited.values() for label in each.foreign}:
        yield f"The design has no ids like {listing([*foreign])}, which tasks cite. Is a document missing?"
    if blanket := [task.id for task in tasks if cites_everything(_words(task))]:
        yield f"Citing all requirements at once covers none of them: {listing(blanket)}."
