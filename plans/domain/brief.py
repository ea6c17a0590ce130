"""Briefs: what a builder needs to do one task, and what a reviewer needs to judge one phase.

Code assembles both from the plan and quotes the design, so nothing is paraphrased.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from plans.domain.design import Element, Kind, source_of
from plans.domain.paths import file_key
from plans.domain.patterns import Pattern, implied_by
from plans.domain.plan import Interface, Origin, Plan, Question, Status, Task
from plans.domain.repository import Repository, marked_file
from plans.text.markdown import blocks, bullets, code, fenced, inline, prose_with_code, quote, section
from plans.text.secrets import mask, masked_copy

T = TypeVar("T")
_LONGEST_NOTE = 4000


@dataclass(frozen=True)
class Delivery:
    """What a finished task's builder left."""

    task: str
    commit: str
    note: str


@dataclass(frozen=True)
class Remark:
    """A comment or, with `question`, the answer to what a builder asked."""

    author: str
    text: str
    question: str = ""


@dataclass(frozen=True, kw_only=True)
class ChangeRequest:
    """What a reviewer, or a report for the pull request's branch, has said."""

    author: str
    text: str
    is_comment: bool
    is_answered: bool

    @property
    def verb(self) -> str:
        return (
            "commented" if self.is_comment else "asked for changes"
        ) + " in an earlier round" * self.is_answered


@dataclass(frozen=True)
class UnderReview:
    """The task's open pull request."""

    url: str
    branch: str
    requests: tuple[ChangeRequest, ...]


@dataclass(frozen=True, kw_only=True)
class Handover:
    """Notes, comments and failures that were added to a brief during the build.

    They ask for nothing new, so a change to them never makes work out of date.
    """

    deliveries: tuple[Delivery, ...] = ()
    remarks: tuple[Remark, ...] = ()
    review: UnderReview | None = None
    last_failure: str = ""
    note: str = ""
    """Why the task was last released, held or retried."""


@dataclass(frozen=True, kw_only=True)
class Brief:
    """Everything that a builder is told about one task. The lists include those of its sub-tasks."""

    task: Task
    goal: str
    """The goal of the whole plan."""
    objective: str
    design: tuple[Element, ...]
    references: tuple[Element, ...]
    constraints: tuple[Element, ...]
    makes: tuple[Interface, ...] = ()
    uses: tuple[Interface, ...] = ()
    dependencies: tuple[Task, ...]
    """The tasks that it builds on. Their titles, objectives and files say what they deliver."""
    files: tuple[str, ...]
    steps: tuple[Task, ...]
    edge_cases: tuple[str, ...]
    tests: tuple[str, ...]
    criteria: tuple[str, ...]
    gates: tuple[str, ...]
    questions: tuple[Question, ...]
    patterns: tuple[Pattern, ...] = ()
    repository: Repository | None = None
    branch: str = ""
    handover: Handover = Handover()

    def markdown(self) -> str:
        handover = self.handover
        # A fix's objective quotes tracebacks. In any other, a fence is only what someone typed.
        written = prose_with_code if self.task.origin is Origin.FINDING else inline
        left = {delivery.task: delivery for delivery in handover.deliveries}
        text = blocks(
            f"# {self.task.id} {inline(self.task.title)}",
            self.goal and f"Goal of the plan: {inline(self.goal)}",
            self.branch and f"Finished work goes on the branch {code(self.branch)}.",
            section("Objective", written(self.objective)),
            section("What the design says", *map(_quoted_element, self.design)),
            section("Constraints in force", *map(_quoted_element, self.constraints)),
            section("Interfaces to make", *map(_made, self.makes)),
            section("Interfaces to use", *map(_used, self.uses)),
            section("Background", *map(_quoted_element, self.references)),
            section("Patterns to follow", bullets(map(_pattern, self.patterns))),
            section("Questions", bullets(map(_question, self.questions))),
            section("Builds on", bullets(_delivery(each, left.get(each.id)) for each in self.dependencies)),
            section("Files to write", bullets(marked_file(path, self.repository) for path in self.files)),
            section("Steps", bullets(map(_step, self.steps))),
            section("Errors and edge cases", bullets(map(inline, self.edge_cases))),
            section("Tests", bullets(map(inline, self.tests))),
            section("Done when", bullets(map(inline, self.criteria))),
            section("Commands that must exit 0", bullets(map(code, self.gates))),
            _under_review(handover.review) if handover.review else "",
            section("Comments and answers", *map(_remark, handover.remarks)),
            section("Before you", quote(handover.last_failure), quote(handover.note)),
        )
        return f"{text}\n"


def brief_for(plan: Plan, task: Task) -> Brief:
    """The brief of one task, with secrets masked.

    `plan` may be a slice that holds only the task, its sub-tasks, their dependencies and the elements they cite.
    """
    return _Index(plan).brief(masked_copy(task))


def briefs_of(plan: Plan, ids: Iterable[str] | None = None) -> Iterator[Brief]:
    """The briefs of these tasks, or of every top-level one, with the plan masked and searched only once."""
    index = _Index(plan)
    tasks = index.plan.top_level_tasks if ids is None else (index.plan.tasks_by_id[id_] for id_ in ids)
    return map(index.brief, tasks)


def review_brief(plan: Plan, number: int, title: str, exit_criteria: Sequence[str]) -> str:
    """The brief for the reviewer of one phase, as Markdown. `plan` may be a slice that holds only that phase."""
    briefs = [brief for brief in briefs_of(plan) if brief.task.place.phase == number]
    built = [brief for brief in briefs if brief.task.status is not Status.SKIPPED]
    skipped = [brief.task for brief in briefs if brief.task.status is Status.SKIPPED]
    design = {element.id: element for brief in built for element in brief.design}
    constraints = {element.id: element for brief in built for element in brief.constraints}
    answers = {
        f"{inline(question.text)} {inline(said)}": None
        for brief in built
        for question in brief.questions
        if (said := question.answer or question.assumption)
    }
    text = blocks(
        f"# Review of phase {number}" + (f": {inline(mask(title))}" if title else ""),
        plan.goal and f"Goal of the plan: {inline(mask(plan.goal))}",
        section("The phase is done when", bullets(inline(mask(line)) for line in exit_criteria)),
        section("Tasks", *map(_reviewed_task, built)),
        section("Skipped, so not expected", bullets(f"{task.id} {inline(task.title)}" for task in skipped)),
        section("What the design says", *map(_quoted_element, design.values())),
        section("Constraints in force", *map(_quoted_element, constraints.values())),
        section("Questions, as answered or assumed", bullets(answers)),
    )
    return f"{text}\n"


class _Index:
    """Lookups over one plan, built once and shared by all of its briefs."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan = masked_copy(plan)
        self.constraints: dict[str, list[str]] = defaultdict(list)
        self.repeats: dict[str, list[str]] = defaultdict(list)
        self.questions: dict[str, list[int]] = defaultdict(list)
        for element in plan.elements:
            if element.same_as:
                self.repeats[element.same_as].append(element.id)
            if element.applies_to and element.kind is Kind.CONSTRAINT:
                for scope in ["all"] if element.applies_to == "all" else element.applies_to:
                    self.constraints[scope].append(element.id)
        self.made: dict[str, list[Interface]] = defaultdict(list)
        for interface in plan.interfaces:
            self.made[interface.made_by].append(interface)
        self.writers: dict[str, list[Task]] = defaultdict(list)
        for task in plan.tasks if plan.repository else ():
            for path in task.files if task.status is not Status.SKIPPED else ():
                self.writers[file_key(path)].append(task)
        for position, question in enumerate(plan.questions):
            for element_id in question.elements:
                self.questions[element_id].append(position)

    def brief(self, task: Task) -> Brief:
        family = self.plan.subtasks_of(self.plan.tasks_by_id.get(task.place.top_id, task))
        steps = [
            sub for sub in family if sub.id.startswith(f"{task.id}.") and sub.status is not Status.SKIPPED
        ]
        parts = [task, *steps]
        quoted: set[str] = set()
        design = self._elements(_merged(part.covers for part in parts), quoted)
        constraints = self._elements(self.constraints["all"] + self.constraints[task.place.group_id], quoted)
        references = self._elements(_merged(part.references for part in parts), quoted)
        asked = {position for element_id in quoted for position in self.questions.get(element_id, ())}
        makes = _merged(self.made.get(part.id, ()) for part in parts)
        used = map(self.plan.interfaces_by_name.get, _merged(part.uses for part in parts))
        files, dependencies = _merged(part.files for part in parts), self._dependencies(parts)
        return Brief(
            task=task,
            goal=self.plan.goal,
            objective=task.objective,
            design=design,
            references=references,
            constraints=constraints,
            makes=makes,
            uses=tuple(interface for interface in used if interface and interface not in makes),
            dependencies=dependencies,
            files=files,
            steps=tuple(steps),
            edge_cases=_merged(part.edge_cases for part in parts),
            tests=_merged(part.tests for part in parts),
            criteria=_merged(part.acceptance for part in parts)
            or ((task.title,) if task.is_validation else ()),
            gates=_merged(part.gates for part in parts) or self._default_gates(task),
            questions=tuple(self.plan.questions[position] for position in sorted(asked)),
            patterns=self._patterns(parts, design),
            repository=self._repository(task, files, dependencies),
            branch=self.plan.branch,
        )

    def _repository(
        self, task: Task, files: Iterable[str], dependencies: Iterable[Task]
    ) -> Repository | None:
        """The repository as this task will find it, with the files that earlier tasks write marked as existing."""
        if not self.plan.repository:
            return None
        awaited = {each.place.top_id for each in dependencies}
        return self.plan.repository.with_made(
            path
            for path in files
            for writer in self.writers.get(file_key(path), ())
            if writer.place.top_id != task.place.top_id
            and (writer.place.top_id in awaited or writer.place.phase < task.place.phase)
        )

    def _patterns(self, parts: list[Task], design: Iterable[Element]) -> tuple[Pattern, ...]:
        """The team's patterns whose keywords appear in the task. Manual, test and validation tasks get none."""
        task = parts[0]
        if not self.plan.patterns or task.manual or task.is_test or task.is_validation:
            return ()
        files = _merged(part.files for part in parts)
        own = (text for part in parts for text in (part.title, part.objective, *part.acceptance))
        implied = implied_by(task.owner_type, files, self.plan.overview.stack)
        text = "\n".join([*own, *files, *implied, *(element.text for element in design)])
        return tuple(pattern for pattern in self.plan.patterns if pattern.is_about(text))

    def _elements(self, element_ids: Iterable[str], quoted: set[str]) -> tuple[Element, ...]:
        """The elements that are not quoted yet, each followed by those that repeat it and may add a detail."""
        found = []
        waiting = list(element_ids)[::-1]
        while waiting:
            element = self.plan.elements_by_id.get(waiting.pop())
            if element and element.id not in quoted:
                quoted.add(element.id)
                found.append(element)
                waiting += self.repeats.get(element.id, [])[::-1]
        return tuple(found)

    def _dependencies(self, parts: list[Task]) -> tuple[Task, ...]:
        known, own = self.plan.tasks_by_id, {part.id for part in parts}
        named = _merged(part.depends_on for part in parts)
        return tuple(known[task_id] for task_id in named if task_id in known and task_id not in own)

    def _default_gates(self, task: Task) -> tuple[str, ...]:
        command = self.plan.overview.test_command
        return (command,) if command and not task.manual else ()


def _merged(lists: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))


def _quoted_element(element: Element) -> str:
    source = ", ".join(filter(None, [code(source_of(element)), *map(inline, element.section[-1:])]))
    return blocks(f"**{inline(element.id)}**" + (f" ({source})" if source else ""), quote(element.text))


def _made(interface: Interface) -> str:
    return _defined(interface, "other tasks count on exactly this shape")


def _used(interface: Interface) -> str:
    return _defined(interface, f"made by {interface.made_by or 'no task yet'}")


def _defined(interface: Interface, note: str) -> str:
    assumed = "; assumed" * interface.assumed
    heading = f"**{inline(interface.name)}** ({inline(note)}{assumed})"
    return blocks(heading, fenced(interface.definition))


def _pattern(pattern: Pattern) -> str:
    return f"**{inline(pattern.name)}**: {inline(pattern.text)}"


def _question(question: Question) -> str:
    if question.answer:
        outcome = f"Answer: {inline(question.answer)}"
        if question.worked_in or question.awaits_work:
            outcome += (
                "\n  This answer overrules any criterion, test or step of this task that disagrees with it."
            )
    elif question.assumption:
        outcome = f"Not answered yet. Assume: {inline(question.assumption)}"
    else:
        outcome = "Not answered yet. Ask before you decide."
    return f"{inline(question.text)}\n  {outcome}"


def _delivery(task: Task, left: Delivery | None) -> str:
    lines = [f"{task.id} {inline(task.title)}"]
    if task.status is Status.SKIPPED:
        lines.append("It was skipped, so do not count on its work.")
    else:
        files = ", ".join(map(code, task.files))
        lines += [inline(task.objective), files and f"Delivers: {files}"]
    if left and left.commit:
        lines.append(f"Done in commit {code(left.commit)}.")
    if left and left.note:
        lines += ["Its builder's note:", *quote(left.note[:_LONGEST_NOTE]).splitlines()]
    return "\n  ".join(filter(None, lines))


def _remark(remark: Remark) -> str:
    author = f"**{inline(remark.author)}**"
    if remark.question:
        return blocks("A builder asked:", quote(remark.question), f"{author} answered:", quote(remark.text))
    return blocks(f"{author} commented:", quote(remark.text))


def _under_review(review: UnderReview) -> str:
    where = f"This task has a pull request, {code(review.url)}. Go on from its branch, {code(review.branch)}."
    return blocks(
        section("Pull request", where), section("Requested changes", *map(_request, review.requests))
    )


def _request(request: ChangeRequest) -> str:
    return blocks(
        f"**{inline(request.author)}** {request.verb}{':' if request.text else '.'}", quote(request.text)
    )


def _step(task: Task) -> str:
    mark = "x" if task.status is Status.DONE else " "
    return "\n  ".join(filter(None, [f"[{mark}] {task.id} {inline(task.title)}", inline(task.objective)]))


def _reviewed_task(brief: Brief) -> str:
    covers = ", ".join(inline(element.id) for element in brief.design)
    return blocks(
        f"### {brief.task.id} {inline(brief.task.title)}",
        "A person does this one." * brief.task.manual,
        covers and f"Covers: {covers}",
        f"Files: {', '.join(map(code, brief.files))}" if brief.files else "",
        bullets(map(inline, [*brief.criteria, *brief.edge_cases])),
    )
