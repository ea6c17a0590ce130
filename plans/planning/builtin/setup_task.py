"""The task that sets up a test framework, for a design that shows none."""

from dataclasses import replace

from plans.domain.plan import Complexity, Origin, Task
from plans.planning.builtin.stack import Stack
from plans.planning.conventions import suite_file
from plans.planning.phrases import Phrases
from plans.planning.sketch import AreaSketch, PhaseSketch, TaskSketch

_SETUP = "test framework"


def with_setup(phase: PhaseSketch, stack: Stack, language: str, say: Phrases) -> PhaseSketch:
    """The phase with the test framework first, since every task brings its own tests."""
    command = stack.test_command
    setup = Task(
        id=_SETUP,
        title=say("setup_title"),
        objective=say("setup_objective"),
        files=tuple(filter(None, [stack.manifest, suite_file("smoke", language)])),
        acceptance=(
            say("setup_runs", command=command) if command else say("setup_chosen"),
            say("setup_fails"),
        ),
        gates=(command,) if command else (),
        owner_type="qa",
        complexity=Complexity.LOW,
        origin=Origin.STANDARD,
    )
    keys = {sketch.task.id for area in phase.areas for sketch in area.tasks}

    def after_setup(sketch: TaskSketch) -> TaskSketch:
        task = sketch.task
        return (
            replace(sketch, task=replace(task, depends_on=(_SETUP,)))
            if keys.isdisjoint(task.depends_on)
            else sketch
        )

    areas = (replace(area, tasks=tuple(map(after_setup, area.tasks))) for area in phase.areas)
    first = AreaSketch(key=_SETUP, title=say("area_setup"), tasks=(TaskSketch(task=setup),))
    return replace(phase, areas=(first, *areas))
