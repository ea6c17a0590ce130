"""The test task and the validation task that end a phase whose engine wrote none."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.plan import Complexity, Origin, Overview, Task
from plans.planning.conventions import main_language, suite_file
from plans.planning.phrases import Phrases
from plans.planning.sketch import PhaseSketch, TaskSketch

_MOST_CRITERIA = 12
_ROOM = 72
"""Characters of a title that are left for what is tested."""


def with_closing_tasks(phases: Sequence[PhaseSketch], overview: Overview, say: Phrases) -> list[PhaseSketch]:
    files = (file for phase in phases for task in _work(phase) for file in task.files)
    language = main_language(files, overview.stack)
    gates = (overview.test_command,) if overview.test_command else ()
    passes = say("command_passes", command=overview.test_command) if gates else say("suite_passes")
    closed = []
    for number, phase in enumerate(phases, 1):
        phase = replace(phase, exit_criteria=phase.exit_criteria or (passes,))
        phase = replace(phase, tests=phase.tests or (_test(number, phase, language, gates, say),))
        validation = _validation(number, phase, passes, gates, say)
        closed.append(replace(phase, validations=phase.validations or (validation,)))
    return closed


def _work(phase: PhaseSketch) -> list[Task]:
    return [sketch.task for area in phase.areas for sketch in area.tasks]


def _test(number: int, phase: PhaseSketch, language: str, gates: tuple[str, ...], say: Phrases) -> TaskSketch:
    # Waiting for a manual task would let it hold the phase open.
    work = [task for task in _work(phase) if not task.manual]
    built = [task.title for task in work if task.origin is not Origin.STANDARD]
    subjects = (
        built if 0 < len(built) <= _MOST_CRITERIA else [area.title for area in phase.areas] or [phase.title]
    )
    return TaskSketch(
        task=Task(
            id=f"tests of phase {number}",
            title=say("test_title", subjects=_listed(built, say) or say("quoted", text=phase.title)),
            objective=say("test_objective"),
            depends_on=tuple(task.id for task in work),
            files=(suite_file(f"phase {number} integration", language),),
            acceptance=tuple(say("test_criterion", subject=subject) for subject in subjects),
            gates=gates,
            owner_type="qa",
            origin=Origin.STANDARD,
        )
    )


def _listed(titles: Sequence[str], say: Phrases) -> str:
    names = dict.fromkeys(_thing_in(title, say) for title in titles)
    # Short, plain names say more in the room than quoted orders do.
    quote = say("quoted", text="")[0]
    return say.some(sorted(names, key=lambda name: (len(name) > _ROOM - 12, name.startswith(quote))), _ROOM)


def _thing_in(title: str, say: Phrases) -> str:
    """`LoanService`, for "Build LoanService: renew a loan". Any other order is quoted."""
    order = re.split(r"[:;] |[：；]", title.removeprefix(say("implement_that", text="")))[0]
    for verb in ("build", "define", "implement", "update", "address"):
        before, _, after = say.templates[verb].partition("{name}")
        if order.startswith(before) and order.endswith(after):
            return order.removeprefix(before).removesuffix(after)
    return say("quoted", text=order)


def _validation(
    number: int, phase: PhaseSketch, passes: str, gates: tuple[str, ...], say: Phrases
) -> TaskSketch:
    return TaskSketch(
        task=Task(
            id=f"validation of phase {number}",
            title=say("validate_title", number=number, title=phase.title),
            objective=say("validate_objective"),
            depends_on=tuple(sketch.task.id for sketch in phase.tests if not sketch.task.manual),
            acceptance=tuple(dict.fromkeys((passes, *phase.exit_criteria))),
            gates=gates,
            owner_type="qa",
            complexity=Complexity.LOW,
            origin=Origin.STANDARD,
        )
    )
