"""Times whole `planner validate` processes on generated plans: `python benchmarks/validate.py [TASKS...]`."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from plans.domain.design import Element
from plans.domain.plan import Origin, Phase, Plan, Task
from plans.exports import export_plan

MANAGE = Path(__file__).parents[1] / "manage.py"
AS_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
"""An installed package has its bytecode, and does not compile itself at each start."""
NOUNS = ["refund", "order", "clerk", "buyer", "receipt", "ledger", "stock", "price", "voucher", "invoice"]
TASKS_IN_A_PHASE = 500
RUNS = 5


def generated_plan(size: int) -> Plan:
    """Each task has one element, two files, two criteria and up to three dependencies."""
    chance = random.Random(1)
    tasks: list[Task] = []
    elements = []
    for number in range(size):
        phase, place = divmod(number, TASKS_IN_A_PHASE)
        thing, other, page = chance.sample(NOUNS, 3)
        text = f"WHEN a {thing} of kind {number} changes THEN the system SHALL update its {other} and {page}."
        elements.append(Element(id=f"FR-{number}", text=text, document="design.md", lines=(number, number)))
        tasks.append(
            Task(
                id=f"P{phase + 1}.{place // 10 + 1}.{place % 10 + 1}",
                title=f"Track each {thing} of kind {number}",
                objective=f"Update the {other} and the {page} in `shop/kind_{number}.py`.",
                covers=(f"FR-{number}",),
                depends_on=tuple(task.id for task in chance.sample(tasks[-30:], min(3, number))),
                files=(f"shop/kind_{number}.py", f"tests/test_kind_{number}.py"),
                acceptance=(f"`pytest tests/test_kind_{number}.py` exits 0", f"The {page} shows the {other}"),
            )
        )
    phases = range(1, tasks[-1].place.phase + 1)
    tasks += [
        Task(id=f"P{n}.{group}.1", title="Run the tests", acceptance=("All pass",), origin=Origin.STANDARD)
        for n in phases
        for group in "TV"
    ]
    return Plan(elements=tuple(elements), phases=tuple(Phase(number=n) for n in phases), tasks=tuple(tasks))


def seconds_to_validate(file: Path) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    command = [sys.executable, str(MANAGE), "validate", str(file), "--json"]
    start = os.times()
    subprocess.run(command, check=True, capture_output=True, env=AS_INSTALLED)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plan.json")
        for size in map(int, sys.argv[1:] or ["50", "5000", "15000"]):
            file.write_text(export_plan(generated_plan(size), "json")["plan.json"], encoding="utf-8")
            best = min(seconds_to_validate(file) for _ in range(RUNS))
            print(
                f"{size:>7,} tasks  {file.stat().st_size / 1e6:5.1f} MB  {best:.2f} s of CPU (best of {RUNS})"
            )


if __name__ == "__main__":
    main()
