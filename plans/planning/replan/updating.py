"""Brings the open tasks of a plan up to date with their passages, and removes those that have none left."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from plans.domain import task_fields
from plans.domain.design import Design, Document, Element
from plans.domain.edits import BuildState, add_task, remove_group, remove_task
from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.edits.state import family, finished_ids
from plans.domain.matching import with_citations
from plans.domain.merge.fields import merged_fields, names_of
from plans.domain.plan import Origin, Overview, Plan, Question, Status, Task
from plans.planning.grounding import Codebase
from plans.planning.missing_documents import with_missing_documents
from plans.planning.outline import overview_of, sketch_area
from plans.planning.outline.overview import questions_of
from plans.planning.outline.tasks import title_of_passage
from plans.planning.replan.version import DesignVersion

_SENTENCE_END = re.compile(r"(?<=[.!?])(?= )|(?<=。)")
_SHORTEST_QUOTE = 20


class TaskByRules(NamedTuple):
    """All that rules make of some passages, as one task."""

    task: Task
    steps: tuple[str, ...] = ()


def updated(
    version: DesignVersion, plan: Plan, joining: Mapping[str, Sequence[str]], state: BuildState
) -> Plan:
    """`joining` holds the new elements that each task is to cover."""
    finished, new_ids = finished_ids(plan), version.changes.new_ids
    withdrawn = {new_ids.get(id_) for id_ in version.dropped}
    tasks, rewritings = [], {}
    for was in version.current.tasks:
        if was.id in finished or was.status is Status.SKIPPED:
            continue
        task = plan.tasks_by_id[was.id]
        gone = withdrawn | _needless(version, was, task, state)
        covers = tuple(id_ for id_ in task.covers if id_ not in gone)
        for id_ in joining.get(task.id, ()):
            covers = _with_element(covers, id_, plan)
        old, new = _elements(version.current, was.covers), _elements(plan, covers)
        task = _renumbered(version, replace(task, covers=covers))
        if joining.get(task.id) or len(new) != len(old) or any(id_ in version.reworded for id_ in covers):
            rewritings[task.id] = TaskRewriter(version, old, new)
            task = rewritings[task.id].task(task)
        tasks.append(task)
    plan = with_tasks(plan, tasks)
    for task_id, rewriting in rewritings.items():
        if task_id in plan.tasks_by_id:
            task = plan.tasks_by_id[task_id]
            is_empty = not any(part.covers for part in family(plan, task))
            plan = _emptied(plan, task, state) if is_empty else _with_steps(plan, task, rewriting, state)
    return plan


class TaskRewriter:
    """Updates a task whose passages have changed.

    It plans the old passages and the new ones by rules, and applies only the difference. So what a person or a
    model wrote stays, unless it quotes words that are gone.
    """

    def __init__(self, version: DesignVersion, old: Sequence[Element], new: Sequence[Element]) -> None:
        self._before = task_by_rules(version.old_design, old, version.codebase)
        self._after = task_by_rules(version.design, new, version.codebase)
        self._old_text, self._new_text = (_words(e.text for e in elements) for elements in (old, new))
        say = version.say
        was, now = title_for(old, self._before.task), title_for(new, self._after.task)
        self._titles = {
            was: now,
            say("follow_up_title", title=was): now and say("follow_up_title", title=now),
            self._before.task.title: self._after.task.title,
        }
        """For each title that rules could have given the task, the one that they would give it now."""

    def task(self, task: Task) -> Task:
        before, after = self._before.task, self._after.task
        lists: dict[str, Any] = {
            name: self._followed(getattr(task, name), getattr(before, name), getattr(after, name))
            for name in task_fields.SENTENCES
        }
        lists["acceptance"] = lists["acceptance"] or after.acceptance or task.acceptance
        gone = set(before.files) - set(after.files)
        files = (
            *(f for f in task.files if f not in gone),
            *(f for f in after.files if f not in before.files),
        )
        title = self._titles.get(task.title) or (after.title if self._is_stale(task.title) else "")
        return replace(
            task,
            title=title or task.title,
            objective=self._objective(task.objective),
            files=once(files) or task.files,
            **lists,
        )

    def steps(self, titles: Sequence[str]) -> tuple[str, ...]:
        """Only a task whose sub-tasks came from the design gets more."""
        before, after = self._before.steps, self._after.steps
        return self._followed(titles, before, after) if set(titles) & set(before) and after else tuple(titles)

    def _followed(self, lines: Sequence[str], before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
        """A new line takes the place of a stale one."""
        fresh = iter([line for line in after if line not in before])
        stale = set(before) - set(after)
        kept = [next(fresh, "") if line in stale or self._is_stale(line) else line for line in lines]
        return once(filter(None, (*kept, *fresh)))

    def _objective(self, objective: str) -> str:
        sentences = _SENTENCE_END.split(objective)
        if not any(map(self._is_stale, sentences)):
            return objective
        old = _SENTENCE_END.split(self._before.task.objective)
        fresh = iter([s for s in _SENTENCE_END.split(self._after.task.objective)[:1] if s not in old])
        return "".join(next(fresh, "") if self._is_stale(s) else s for s in sentences).strip()

    def _is_stale(self, line: str) -> bool:
        quote = _words([line])
        return len(quote) >= _SHORTEST_QUOTE and quote in self._old_text and quote not in self._new_text


def task_by_rules(design: Design, elements: Sequence[Element], codebase: Codebase | None) -> TaskByRules:
    work = tuple(replace(element, needs_work=True, same_as=None) for element in elements if element.text)
    sketches = (
        sketch_area(replace(design, documents=(), elements=work), "", "", work, codebase).tasks
        if work
        else ()
    )
    if not sketches:
        return TaskByRules(Task(id="", title=""))
    lists: dict[str, Any] = {
        name: once(line for sketch in sketches for line in getattr(sketch.task, name))
        for name in (*task_fields.SENTENCES, "files")
    }
    steps = once(step for sketch in sketches for step in sketch.steps)
    return TaskByRules(replace(sketches[0].task, depends_on=(), references=(), **lists), steps)


def title_for(elements: Sequence[Element], read: Task) -> str:
    """The title for a task with these elements. A single passage gives a better title than its section does."""
    return (title_of_passage(elements[0]) if len(elements) == 1 else "") or read.title


def with_new_overview(plan: Plan, version: DesignVersion) -> Plan:
    """Updates the goal, overview and questions where rules wrote them. What a person or a model wrote stays."""
    if not version.touched:
        return plan
    old_goal, old = overview_of(version.old_design) if version.old_design.elements else ("", Overview())
    goal, new = overview_of(replace(version.design, documents=()))
    return replace(
        plan,
        goal=goal if plan.goal == old_goal else plan.goal,
        overview=merged_fields(old, new, plan.overview, names_of(Overview), "", []),
        questions=_questions(plan, version),
    )


def _needless(version: DesignVersion, was: Task, task: Task, state: BuildState) -> frozenset[str]:
    """What a follow-up no longer has to cover, if nobody has begun it or given it criteria of their own."""
    reverted = version.reverted.intersection(task.covers)
    if not reverted or state.had_work(was):
        return frozenset()
    why = version.say("follow_up_objective", ids=version.say.series(was.depends_on))
    by_rules = task_by_rules(
        version.old_design, _elements(version.current, was.covers), version.codebase
    ).task
    is_untouched = was.objective.startswith(why) and was.acceptance == by_rules.acceptance
    return reverted if is_untouched else frozenset()


def _with_element(covers: tuple[str, ...], element_id: str, plan: Plan) -> tuple[str, ...]:
    """Inserts an element into `covers`, in the order of its document."""
    new = plan.elements_by_id[element_id]
    for other in _elements(plan, covers):
        if other.document == new.document and other.lines and new.lines and other.lines > new.lines:
            at = covers.index(other.id)
            return (*covers[:at], element_id, *covers[at:])
    return (*covers, element_id)


def _elements(plan: Plan, ids: Sequence[str]) -> list[Element]:
    return [plan.elements_by_id[id_] for id_ in ids if id_ in plan.elements_by_id]


def _emptied(plan: Plan, task: Task, state: BuildState) -> Plan:
    """Removes a task that covers nothing any more. People's tasks, fix tasks and a phase's last T or V task stay."""
    if task.origin in {Origin.PERSON, Origin.FINDING}:
        return plan
    group_id = task.place.group_id
    is_last = [other.id for other in plan.top_level_tasks if other.place.group_id == group_id] == [task.id]
    if is_last and (task.is_test or task.is_validation):
        return with_tasks(plan, [replace(task, origin=Origin.STANDARD)])
    plan = remove_task(plan, task.id, state)
    binds = any(e.applies_to == (group_id,) for e in plan.elements)
    return remove_group(plan, group_id) if is_last and task.id not in plan.tasks_by_id and not binds else plan


def _with_steps(plan: Plan, task: Task, rewriting: TaskRewriter, state: BuildState) -> Plan:
    steps = {sub.title: sub for sub in plan.subtasks_of(task) if sub.place.parent_id == task.id}
    titles = rewriting.steps(list(steps))
    fresh = [title for title in titles if title not in steps]
    stale = [s for s in steps.values() if s.title not in titles and not s.status.settled and not s.covers]
    plan = with_tasks(plan, (replace(step, title=title) for step, title in zip(stale, fresh, strict=False)))
    for step in stale[len(fresh) :]:
        plan = remove_task(plan, step.id, state)
    for title in fresh[len(stale) :]:
        plan, _ = add_task(plan, task.id, Task(id="", title=title, owner_type=task.owner_type))
    return plan


def _renumbered(version: DesignVersion, task: Task) -> Task:
    """Updates the element ids that a task's text mentions."""
    new_ids = version.moved_labels
    lists: dict[str, Any] = {
        name: tuple(with_citations(line, new_ids) for line in getattr(task, name))
        for name in task_fields.SENTENCES
    }
    return replace(
        task,
        title=with_citations(task.title, new_ids),
        objective=with_citations(task.objective, new_ids),
        **lists,
    )


def _words(texts: Iterable[str]) -> str:
    return " | ".join(" ".join(re.findall(r"[^\W_]+", text.casefold())) for text in texts)


def _questions(plan: Plan, version: DesignVersion) -> tuple[Question, ...]:
    """Adds the questions that the new design raises, and drops unanswered ones that it settles."""
    names = tuple(Document(name=name, text="") for name in version.current.documents)
    was, marked = (
        with_missing_documents(questions_of(design.elements, version.say), design)
        for design in (replace(version.old_design, documents=names), version.design)
    )
    was_marked = {question.text for question in was}
    settled = was_marked - {question.text for question in marked}
    settled |= {
        question.text
        for question in version.current.questions
        if question.elements and all(id_ in version.dropped for id_ in question.elements)
    }
    kept = [question for question in plan.questions if question.answer or question.text not in settled]
    asked = was_marked | {question.text for question in kept}
    used = {question.id for question in plan.questions}
    ids = (f"Q{number}" for number in count(len(used) + 1) if f"Q{number}" not in used)
    return (*kept, *(replace(question, id=next(ids)) for question in marked if question.text not in asked))
