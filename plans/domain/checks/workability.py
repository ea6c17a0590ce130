"""Checks that a task can be done in one pass, and shown to be done."""

import re
from collections.abc import Iterator
from functools import lru_cache

from plans.domain.checks.survey import Fault, Survey
from plans.domain.plan import Origin
from plans.text.phrases import count, excerpt
from plans.text.words import subjects

MOST_FILES = 10
MOST_CRITERIA = 12
MOST_ELEMENTS = 12
"""What rules give to one task. They cannot judge work, and write a criterion for each element."""

_PRAISE = (
    r"(?:acceptable|appropriate|clean|correct|easy to \w+|efficient|elegant|fast|fine|good|great"
    r"|high[- ]quality|intuitive|maintainable|nice|ok|okay|performant|polished|readable|reasonable|reliable"
    r"|robust|scalable|secure|smooth|user[- ]friendly|well[- ]\w+)"
)
_OPINION = re.compile(
    rf"\b(?:(?:is|are|be|looks?|feels?|seems?) (?:very |more |reasonably )?{_PRAISE}"
    r"(?=$|[.,;!]| and | enough)"
    rf"|{_PRAISE} (?:code|performance|quality|ux|user experience)|best practices|no (?:bugs|issues|problems)"
    r"|(?:works?|working|functions?|behaves?|performs?|runs?|handled|implemented|done)"
    r" (?:well|fine|correctly|properly|smoothly|gracefully|appropriately|as (?:expected|intended))"
    r"|(?:properly|correctly) (?:handled|implemented)|handles? \w+ (?:gracefully|properly|appropriately)"
    r"|^(?:(?:it|everything|the feature) (?:should )?)?(?:works?|(?:is )?(?:done|complete)|tbd|todo)\W*$)"
)
_EVIDENCE = re.compile(r"[`\"“\d=<>/_]")
_MOST_OTHER_SUBJECTS = 3


def no_acceptance(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work:
        task = work.task
        if not task.is_validation and not any(criterion.strip() for criterion in task.acceptance):
            message = f"{task.id} has no criterion. Add one that a command or an observation can settle."
            yield Fault(task.id, message, (task.id,), imported=task.origin is Origin.IMPORT)


def vague_acceptance(survey: Survey) -> Iterator[Fault]:
    for task in (part for work in survey.open_work for part in work.parts):
        for criterion in task.acceptance or ([task.title] if task.is_validation else []):
            if is_vague(criterion):
                message = (
                    f"{task.id} has a criterion that nobody can check: “{excerpt(criterion)}”. "
                    "Name a command and its result, or what a person will see."
                )
                yield Fault(task.id, message, (task.id,))


@lru_cache(maxsize=32_768)
def is_vague(criterion: str) -> bool:
    """Whether a criterion is only an opinion. One with a figure, a command or a detailed case is not."""
    if _EVIDENCE.search(criterion):
        return False
    rest, opinions = _OPINION.subn(" ", criterion.strip().lower())
    return opinions > 0 and len(subjects(rest)) <= _MOST_OTHER_SUBJECTS


def oversized_task(survey: Survey) -> Iterator[Fault]:
    """Judges size by files and criteria, and not by elements, since one file of types may cover many."""
    for work in survey.open_work:
        excess = []
        if len(work.files) > MOST_FILES:
            excess.append(f"writes {count(len(work.files), 'file')}")
        if len(work.task.acceptance) > MOST_CRITERIA:
            excess.append(f"has {len(work.task.acceptance):,} criteria")
        if excess:
            message = (
                f"{work.task.id} {' and '.join(excess)}, which is too much for one pass. "
                f"Split it into tasks of at most {MOST_FILES} files and {MOST_CRITERIA} criteria."
            )
            yield Fault(work.task.id, message, (work.task.id,))
