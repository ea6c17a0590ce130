"""Revisions that a person asks a model for: working in answers, following an instruction, or splitting a task.

Each one either applies in full or raises NotRevised.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from pydantic import Field

from plans.domain.coverage import touched_tasks
from plans.domain.edits.state import open_task
from plans.domain.plan import Plan, Question, Status, Task
from plans.errors import PlannerError, WrongState
from plans.planning.llm.asking import Ask, Asker, S, Unusable, work_through
from plans.planning.llm.quoting import quoted
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.model.patches import NewTask, Patch, Split, mended
from plans.planning.model.plan_text import PlanText, open_tasks, session_on
from plans.planning.model.session import Session
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.words import subjects


class NotRevised(PlannerError):
    """The model could not make the change. The plan is as it was."""


class Revision(Patch):
    note: str = ""
    """For the team: what you could not do, and why. Usually empty."""


class Parts(Shape):
    parts: list[NewTask] = Field(min_length=2)
    """In the order of building. The first keeps the task's id and its sub-tasks."""


def with_answers(plan: Plan, questions: Sequence[Question], guidance: str, asker: Asker) -> Plan:
    touched = {task.place.top_id for question in questions for task in touched_tasks(plan, question)}
    items = [task.id for task in open_tasks(plan) if task.id in touched]
    if done := [t.id for t in plan.top_level_tasks if t.id in touched and t.status is Status.DONE]:
        asker.progress.noted(f"Done already, and so left as built: {', '.join(done)}.")
    work = _Answers(session_on(plan, guidance, asker), plan, questions, items, done)
    work_through([work], asker)
    worked = {question.id for question in questions}
    marked = (replace(q, worked_in=q.answer) if q.id in worked else q for q in work.plan.questions)
    return replace(work.plan, questions=tuple(marked))


def revised(plan: Plan, instruction: str, guidance: str, asker: Asker) -> Plan:
    plan_text = PlanText(session_on(plan, _guided(guidance, instruction), asker), plan)
    focus = _closest(plan_text, instruction, asker.room // 3)
    answer = _answer(
        asker,
        Ask(
            name="revise", step=Step.REVISE, prompt="", shape=Revision, vet=lambda patch: mended(plan, patch)
        ),
        lambda spare: prompt("revise", patching=prompt("patching"), plan_text=plan_text.on(focus, spare)),
    )
    after = mended(plan, answer)
    if after == plan:
        raise NotRevised(f"The model changed nothing. {answer.note or 'Say more exactly what to change.'}")
    if answer.note:
        asker.progress.noted(answer.note)
    return after


def split(plan: Plan, task_id: str, instruction: str, guidance: str, asker: Asker) -> Plan:
    task = open_task(plan, task_id)
    if task.status is Status.SKIPPED:
        raise WrongState(f"{task.id} is skipped, so it holds no work to split.")
    plan_text = PlanText(session_on(plan, _guided(guidance, instruction), asker), plan)

    def made(answer: Parts) -> Plan:
        return mended(plan, Patch(split=[Split(task=task.id, parts=answer.parts)]))

    ask = Ask(name=f"split-{task.id}", step=Step.SPLIT, prompt="", shape=Parts, vet=made)
    return made(
        _answer(asker, ask, lambda spare: prompt("split", id=task.id, plan_text=plan_text.on([task], spare)))
    )


@dataclass
class _Answers:
    session: Session
    plan: Plan
    questions: Sequence[Question]
    items: Sequence[str]
    done: Sequence[str]

    def ask(self, items: Sequence[str], spare: int) -> Ask[Revision]:
        lines = [f"- {q.text}\n  Assumed: {q.followed}\n  Answer: {q.answer}" for q in self.questions]
        if self.done:
            lines.append(f"Done: {', '.join(self.done)}. Planner follows these up, so add no task for them.")
        tasks = [task for task in self.plan.tasks if task.id in items]
        about = [id_ for question in self.questions for id_ in question.elements]
        text = prompt(
            "answers",
            ids=f"only {', '.join(items)}" if items else "no task",
            patching=prompt("patching"),
            questions=quoted("questions", "\n".join(lines)),
            plan_text=PlanText(self.session, self.plan).on(tasks, spare, about),
        )
        return Ask(
            name="answers", step=Step.ANSWERS, prompt=text, shape=Revision, vet=lambda p: self._made(items, p)
        )

    def keep(self, items: Sequence[str], answer: Revision) -> None:
        self.plan = self._made(items, answer)
        if answer.note:
            self.session.asker.progress.noted(answer.note)

    def give_up(self, items: Sequence[str], name: str, reason: str) -> None:
        _fail(name, reason)

    def _made(self, items: Sequence[str], patch: Patch) -> Plan:
        allowed = {task.id for task in self.plan.tasks if task.place.top_id in items}
        if outside := [id_ for id_ in patch.named_tasks if id_ not in allowed]:
            raise Unreadable(f"These questions do not touch `{outside[0]}`. Leave it as it is.")
        return mended(self.plan, patch)


def _answer(asker: Asker, ask: Ask[S], written: Callable[[int], str]) -> S:
    """Asks one question. `written` builds the prompt, given how many tokens are free for optional context."""
    spare = max(0, asker.spare(replace(ask, prompt=written(0))))
    answer = asker.ask(replace(ask, prompt=written(spare)))
    if isinstance(answer, Unusable):
        _fail(ask.name, answer.reason)
    return answer


def _fail(call: str, reason: str) -> NoReturn:
    raise NotRevised(
        f"The model gave no usable answer to {call}, so the plan is as it was. {reason} "
        "Ask in other words, or edit the plan yourself."
    )


def _guided(guidance: str, instruction: str) -> str:
    return f"{guidance}\n\n{' '.join(instruction.split())}".strip()


def _closest(plan_text: PlanText, instruction: str, tokens: int) -> list[Task]:
    """The open tasks that fit: first those that the instruction names, then those that share its words."""
    wanted, taken = subjects(instruction), []

    def closeness(task: Task) -> tuple[bool, int]:
        return task.id in instruction, len(wanted & subjects(f"{task.title} {task.objective}"))

    for task in sorted(open_tasks(plan_text.plan), key=closeness, reverse=True):
        if (tokens := tokens - plan_text.size_of(task)) < 0:
            break
        taken.append(task)
    return taken
