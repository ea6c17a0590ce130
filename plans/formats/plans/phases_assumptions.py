"""Joins a plan's questions to the tasks that they touch, for the `phases` format."""

import re
from collections import defaultdict
from collections.abc import Iterator

from plans.domain.markdown import blocks, bullets, inline
from plans.domain.phrases import count
from plans.domain.plan import Plan, Task, in_order
from plans.formats.plans.label_lists import short_citations
from plans.formats.plans.markdown_values import atom, id_list, labelled
from plans.formats.plans.open_points import question_item

QUESTIONS_LEGEND = "The design leaves these open, so the tasks follow the assumptions until someone answers."
_MOST_NAMED = 12
_MARKS = re.compile(r"\((Q[0-9]+(?:, Q[0-9]+)*+)\)")


class Assumptions:
    """A question touches a task that covers a passage that it is about, or that marks it, as in "(Q2)"."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._about: dict[str, list[int]] = defaultdict(list)
        self._named = {question.id: at for at, question in enumerate(plan.questions)}
        for at, question in enumerate(plan.questions):
            for element_id in question.elements:
                self._about[element_id].append(at)

    def of(self, task: Task) -> Iterator[str]:
        """The answers that overturn an assumption. The task's own text already follows the rest."""
        for question in (self._plan.questions[at] for at in self._touching(task)):
            if question.answer and question.answer != question.assumption:
                yield f"{atom(question.id)} {inline(question.text)} Answered: {inline(question.answer)}"

    def questions(self) -> str:
        touched = defaultdict(list)
        for task in in_order(self._plan.tasks):
            for at in self._touching(task):
                touched[at].append(task.id)
        items = bullets(
            question_item(question, *labelled("Affects", _affected(touched[at])))
            for at, question in enumerate(self._plan.questions)
        )
        return blocks(QUESTIONS_LEGEND, items) if items else ""

    def sources(self) -> str:
        plan = self._plan
        return bullets(
            f"{atom(each.id)}: {short_citations(plan, each.elements)}"
            for each in plan.questions
            if each.elements
        )

    def _touching(self, task: Task) -> list[int]:
        text = " ".join([task.objective, *task.acceptance, *task.edge_cases, *task.tests])
        marked = (id_ for marks in _MARKS.findall(text) for id_ in marks.split(", "))
        about = {at for element_id in task.covers for at in self._about.get(element_id, ())}
        return sorted(about | {self._named[id_] for id_ in marked if id_ in self._named})


def _affected(task_ids: list[str]) -> str:
    return id_list(task_ids) if len(task_ids) <= _MOST_NAMED else count(len(task_ids), "task")
