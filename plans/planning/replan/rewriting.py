"""Keeps what a task says in step with the passages that it covers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from plans.domain.design import Design, Element
from plans.domain.edits.labels import once
from plans.domain.matching import with_citations
from plans.domain.plan import Task
from plans.planning.builtin import sketch_area
from plans.planning.builtin.titles import step_for
from plans.planning.grounding import Codebase
from plans.planning.phrases import Phrases
from plans.planning.replan.version import Version

_QUOTING = ("acceptance", "edge_cases", "tests")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?= )|(?<=。)")
_SHORTEST_QUOTE = 20


class Reading(NamedTuple):
    """All that rules make of some passages, as one task."""

    task: Task
    steps: tuple[str, ...] = ()


def reading_of(design: Design, elements: Sequence[Element], codebase: Codebase | None) -> Reading:
    work = tuple(replace(element, needs_work=True, same_as=None) for element in elements if element.text)
    sketches = (
        sketch_area(replace(design, documents=(), elements=work), "", "", work, codebase).tasks
        if work
        else ()
    )
    if not sketches:
        return Reading(Task(id="", title=""))
    lists: dict[str, Any] = {
        name: once(line for sketch in sketches for line in getattr(sketch.task, name))
        for name in (*_QUOTING, "files")
    }
    steps = once(step for sketch in sketches for step in sketch.steps)
    return Reading(replace(sketches[0].task, depends_on=(), references=(), **lists), steps)


def title_for(elements: Sequence[Element], read: Task, say: Phrases) -> str:
    """Rules title a task by its section, which says too little of one passage in it."""
    return (step_for(elements[0], say) if len(elements) == 1 else "") or read.title


class Rewriting:
    """The difference between what rules make of a task's old passages and of its new ones is its change.

    So whatever a person or a model wrote stays, unless it quotes words that are gone.
    """

    def __init__(self, version: Version, old: Sequence[Element], new: Sequence[Element]) -> None:
        self._before = reading_of(version.old_design, old, version.codebase)
        self._after = reading_of(version.design, new, version.codebase)
        self._old_text, self._new_text = (_words(e.text for e in elements) for elements in (old, new))
        say = version.say
        was, now = title_for(old, self._before.task, say), title_for(new, self._after.task, say)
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
            for name in _QUOTING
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


def renumbered(version: Version, task: Task) -> Task:
    """The task's text names its elements by the ids that they have now."""
    new_ids = version.moved_labels
    lists: dict[str, Any] = {
        name: tuple(with_citations(line, new_ids) for line in getattr(task, name)) for name in _QUOTING
    }
    return replace(
        task,
        title=with_citations(task.title, new_ids),
        objective=with_citations(task.objective, new_ids),
        **lists,
    )


def _words(texts: Iterable[str]) -> str:
    return " | ".join(" ".join(re.findall(r"[^\W_]+", text.casefold())) for text in texts)
