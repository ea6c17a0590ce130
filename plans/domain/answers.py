"""Reopens the answers whose changes a merge could not apply."""

from collections.abc import Collection
from dataclasses import replace

from plans.domain.coverage import touched_tasks
from plans.domain.plan import Plan, Question


def with_answers_left_open(merged: Plan, live: Plan, clashed: Collection[str]) -> Plan:
    """Marks an answer as not worked in if a clash kept its change out of an open task."""
    waiting = {question.text: question for question in live.questions if question.awaits_work}

    def judged(question: Question) -> Question:
        old = waiting.get(question.text)
        if old and any(t.id in clashed and not t.status.settled for t in touched_tasks(merged, question)):
            return replace(question, worked_in=old.worked_in)
        return question

    return replace(merged, questions=tuple(map(judged, merged.questions))) if waiting and clashed else merged
