"""Finds places in a plan that still hold a value, such as a limit, which the design has changed.

A place is updated only if it is clearly about the same thing. If it only might be, the lead is asked.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple, TypeVar

from plans.domain import task_fields
from plans.domain.diff import OVERVIEW_FIELDS, PHASE_FIELDS
from plans.domain.edits import BuildState
from plans.domain.edits.state import finished_ids
from plans.domain.ids import next_label
from plans.domain.matching import wording
from plans.domain.plan import Origin, Plan, Question, Status
from plans.planning.replan.version import DesignVersion
from plans.text.phrases import excerpt, listing
from plans.text.words import subjects

T = TypeVar("T")

_SPELLED = dict(
    enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 2)
)
_NUMBERS = {word: str(number) for number, word in _SPELLED.items()}
_VALUE = re.compile(
    r"(?<![A-Za-z0-9_.])(?<![A-Za-z]-)(?:"
    rf"(?P<currency>[$€£¥]?)(?P<number>[0-9]++(?>[.,][0-9]++)*+|(?i:{'|'.join(_NUMBERS)})\b)"
    r"(?=[ -]?(?P<unit>[%％]|[A-Za-z]+|[^\W\d_])|)"
    # A name: an identifier, or a capitalised word within a sentence.
    r"|(?P<name>[A-Za-z][A-Za-z0-9]*+(?>_[A-Za-z0-9]++)++|[A-Za-z][a-z]*+[A-Z][A-Za-z0-9]*+(?!-[0-9])"
    r"|(?<=[a-z,] )[A-Z][a-z]++|(?<=`)[A-Za-z][\w./-]*+(?=`)))"
)
_NO_UNITS = {"a", "and", "are", "at", "by", "for", "if", "in", "is", "of", "on", "or", "the", "to", "when"}
_PLAINLY_THE_SAME = 2
"""How many words of its subject a line must share with a passage."""
_TASK_TEXTS = ("title", "objective", *task_fields.SENTENCES, "gates")


def with_new_values(version: DesignVersion, plan: Plan, state: BuildState) -> tuple[Plan, Sequence[Question]]:
    """Updates old values in the plan's open parts. Returns the plan, and the questions added for doubtful places."""
    search = _Search(version)
    if not search.changed:
        return plan, ()
    # A new task was written to the new design, and may well say what has changed.
    still_open = version.current.tasks_by_id.keys() - finished_ids(plan)
    mended = replace(
        search.through("the goal", plan, ["goal"]),
        overview=search.through("the overview", plan.overview, OVERVIEW_FIELDS),
        interfaces=tuple(
            search.through(f"the interface “{i.name}”", i, ["definition"]) for i in plan.interfaces
        ),
        phases=tuple(
            each
            if each.number in state.complete
            else search.through(f"phase {each.number}", each, PHASE_FIELDS)
            for each in plan.phases
        ),
        tasks=tuple(
            search.through(
                task.id, task, _TASK_TEXTS, may_mend=task.origin not in {Origin.PERSON, Origin.FINDING}
            )
            if task.id in still_open and task.status is not Status.SKIPPED
            else task
            for task in plan.tasks
        ),
    )
    for each in plan.questions:
        if each.elements:
            search.through(
                f"question {each.id}", each, ["answer" if each.answer else "assumption"], may_mend=False
            )
    questions = list(plan.questions)
    for changed, places in search.doubts.items():
        question = _question(next_label("Q", (each.id for each in questions)), changed, places, version)
        if all(question.text != each.text for each in questions):
            questions.append(question)
    return replace(mended, questions=tuple(questions)), questions[len(plan.questions) :]


class _Value(NamedTuple):
    said: str
    unit: str
    """Empty for a bare number, and `name` for what is no number."""


def _value(found: re.Match[str]) -> _Value:
    if found["name"]:
        return _Value(found["name"], "name")
    unit = found["currency"] or (found["unit"] or "").lower()
    unit = "%" if unit in {"％", "percent"} else "" if unit in _NO_UNITS else unit.removesuffix("s") or unit
    return _Value(_NUMBERS.get(found["number"].lower(), found["number"].replace(",", "")), unit)


def _values(text: str) -> list[_Value]:
    return [_value(found) for found in _VALUE.finditer(text)]


def _about(text: str) -> frozenset[str]:
    return subjects(_VALUE.sub(lambda found: found["name"] or " ", text))


@dataclass(frozen=True)
class _Changed:
    element: str
    old: _Value
    new: re.Match[str] | None
    """None where no one value of the same unit took its place."""
    about: frozenset[str]


def _changed_values(version: DesignVersion) -> Iterator[_Changed]:
    for id_, was in version.reworded.items():
        before, now = wording(was), wording(version.relinked.elements_by_id[id_])
        old, new, found = _values(before), _values(now), list(_VALUE.finditer(now))
        for operation, start, end, at, until in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            for offset, value in enumerate(old[start:end] if operation != "equal" else ()):
                if value.unit != "name" and value.said in {each.said for each in new[at:until]}:
                    continue  # Only the word after it is another.
                is_paired = end - start == until - at and new[at + offset].unit == value.unit
                about = _about(before) - subjects(value.unit if value.unit != "name" else value.said)
                yield _Changed(id_, value, found[at + offset] if is_paired else None, about)


class _Search:
    def __init__(self, version: DesignVersion) -> None:
        self._standing: dict[_Value, list[frozenset[str]]] = defaultdict(list)
        """For each value that the design has now, the subjects of the passages that have it."""
        changed = list(_changed_values(version))
        for element in version.design.elements if changed else ():
            for value in _values(wording(element)):
                self._standing[value].append(_about(element.text))
        # A name that the design still uses has not changed.
        self.changed = [each for each in changed if each.old.unit != "name" or each.old not in self._standing]
        self.doubts: dict[_Changed, list[str]] = defaultdict(list)

    def through(self, place: str, thing: T, names: Sequence[str], *, may_mend: bool = True) -> T:
        def mended(text: str) -> str:
            return "\n".join(self._line(place, line, may_mend=may_mend) for line in text.split("\n"))

        values: dict[str, Any] = {name: getattr(thing, name) for name in names}
        values = {n: mended(v) if isinstance(v, str) else tuple(map(mended, v)) for n, v in values.items()}
        return replace(thing, **values)  # type: ignore[type-var]

    def _line(self, place: str, line: str, *, may_mend: bool) -> str:
        def mended(found: re.Match[str]) -> str:
            value = _value(found)
            if not (alike := [each for each in self.changed if _may_be(value, each.old)]):
                return found[0]
            about = _about(line)
            best = max(alike, key=lambda each: (each.old == value, len(each.about & about)))
            shared = len(best.about & about)
            # The design may still have this value, for something else.
            rival = max((len(each & about) for each in self._standing.get(value, ())), default=-1)
            is_exact = value == best.old and bool(value.unit)
            if rival > shared or (not is_exact and shared < _PLAINLY_THE_SAME):
                return found[0]
            is_sure = is_exact and rival < 0 and shared >= _PLAINLY_THE_SAME and value.unit != "name"
            is_alone = sum(each.old == value for each in alike) == 1
            if may_mend and is_sure and is_alone and best.new and _value(best.new) not in _values(line):
                return best.new[0]
            self.doubts[best].append(place)
            return found[0]

        return _VALUE.sub(mended, line)


def _may_be(value: _Value, old: _Value) -> bool:
    """Whether a value may stand for the old one: it is the same, or differs by one, as in a test of a limit."""
    if value.said == old.said:
        return True
    is_whole = all(each.said.isdecimal() and len(each.said) < 20 for each in (value, old))
    return (
        is_whole and bool(value.unit) and value.unit == old.unit and abs(int(value.said) - int(old.said)) == 1
    )


def _question(id_: str, changed: _Changed, places: Sequence[str], version: DesignVersion) -> Question:
    said, unit = changed.old
    old = said + "%" * (unit == "%")
    now = excerpt(wording(version.relinked.elements_by_id[changed.element]), 200)
    named = list(dict.fromkeys(places))
    return Question(
        id=id_,
        text=(
            f"The design no longer says {old} in “{now}”, and the old value may still be in "
            f"{listing(named, len(named))}. Edit each place that means the same thing. Does any?"
        ),
        assumption="They are about something else, and stay as they are.",
        blocking=True,
    )
