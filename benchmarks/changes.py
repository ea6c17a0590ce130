"""Times edits, merges and matching on plans of growing size: `python benchmarks/changes.py`."""

import time
from collections.abc import Callable
from dataclasses import replace
from random import Random

from plans.domain import edits
from plans.domain.design import Element
from plans.domain.diff import diff
from plans.domain.matching import match_elements
from plans.domain.merge import aligned, merge
from plans.domain.plan import Group, Phase, Plan, Task

PHASES, GROUP = 5, 20


def plan_of(size: int) -> Plan:
    rng = Random(size)
    words = ["".join(rng.choices("bcdfghklmnprt", k=6)) for _ in range(2_000)]
    groups = size // PHASES // GROUP
    elements: list[Element] = []
    tasks = []
    for phase in range(1, PHASES + 1):
        for at in range(groups * GROUP):
            group, number = f"P{phase}.{at // GROUP + 1}", at % GROUP + 1
            text, cited = " ".join(rng.choices(words, k=12)), f"R{len(elements)}"
            elements.append(Element(id=cited, text=text, lines=(at + 1, at + 1)))
            waits = (f"{group}.{number - 1}",) if number > 1 else ()
            tasks.append(Task(id=f"{group}.{number}", title=text[:40], covers=(cited,), depends_on=waits))
    phases = (
        Phase(number=n, title=f"Part {n}", groups=tuple(Group(id=f"P{n}.{g + 1}") for g in range(groups)))
        for n in range(1, PHASES + 1)
    )
    return Plan(elements=tuple(elements), phases=tuple(phases), tasks=tuple(tasks))


def cases(plan: Plan) -> dict[str, Callable[[], object]]:
    reworded = [replace(e, id=f"N{at}", text=f"{e.text} soon") for at, e in enumerate(plan.elements)]
    proposed = replace(plan, tasks=tuple(replace(task, title=f"{task.title} now") for task in plan.tasks))
    live = edits.reorder_phase(plan, PHASES, PHASES - 1)
    return {
        "move a task": lambda: edits.move_task(plan, "P1.1.2", "P1.2"),
        "reorder phases": lambda: edits.reorder_phase(plan, PHASES, 1),
        "match, all reworded and renumbered": lambda: match_elements(plan.elements, reworded),
        "merge, all retitled": lambda: merge(plan, proposed, live),
        "align, all retitled": lambda: aligned(proposed, live),
        "diff, all retitled": lambda: diff(plan, proposed),
    }


def main() -> None:
    for size in (1_000, 5_000, 20_000):
        for name, run in cases(plan_of(size)).items():
            began = time.process_time()
            run()
            print(f"{size:>6,} tasks  {time.process_time() - began:6.2f} s  {name}")


if __name__ == "__main__":
    main()
