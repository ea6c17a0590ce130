"""Times the `builtin` engine on generated designs: `python -m benchmarks.planning`.

Exits 1 if 100 KB takes over 2 s or 200 MB, or if ten times the design takes over twelve times as long. With
`--against DIR`, a checkout of 0.1.0, it also exits 1 if 1 MB takes over half of the time that it takes there.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.validate import AS_INSTALLED

SMALL, LARGE = 100_000, 1_000_000
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 2, 200, 12
MOST_OF_OTHER = 0.5
RUNS = 5

HERE = Path(__file__).parents[1]
COMMAND = ["plan", "--engine", "builtin", "--format", "json"]
# A fresh process for each run, so that no cache is warm. It prints the time that it spent after its imports.
ENGINE = """
import sys, time
from pathlib import Path
from plans.domain.checks import check
from plans.designs import load_paths, read_design
from plans.planning.outline import plan_design
wall, cpu = time.perf_counter(), time.process_time()
assert check(plan_design(read_design(load_paths([Path(sys.argv[1])])[0]))).ok
print(time.perf_counter() - wall, time.process_time() - cpu)
"""

SYLLABLES = [
    "ba",
    "cor",
    "den",
    "fi",
    "gal",
    "hu",
    "jor",
    "ka",
    "lim",
    "mo",
    "nup",
    "pra",
    "quo",
    "rit",
    "sul",
]
VERBS = ["store", "validate", "export", "display", "archive", "approve", "publish", "import"]
REQUIREMENT = """
### Requirement {number}: {Thing} {other} handling

**User Story:** As a clerk, I want to {verb} each {thing}, so that its {other} stays correct.

#### Acceptance Criteria

1. WHEN a clerk submits a {thing} THEN the system SHALL {verb} it with its {other} and its {third}
2. IF the {other} of a {thing} is invalid THEN the system SHALL reject it with status 422
3. THE system SHALL keep the {third} of each {thing} for {number} days
4. WHEN a {thing} is removed THEN the system SHALL record who removed it and when
"""
COMPONENT = """
### {Thing}Service

Location: `app/{other}/{thing}_service.py`

**Responsibilities:**
- Validate each {thing} against its {other}
- Ask {Before}Service for the {third}

```python
class {Thing}Service:
    def {verb}_{thing}(self, {other}_id: int) -> {Thing}Record: ...
```

### {Thing}Record Table

| Column | Type |
|---|---|
| {other}_id | integer |
| {third} | text |

### POST /api/{thing}

Calls {Thing}Service, and answers 201 with the {thing}.
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def write_design(folder: Path, size: int) -> None:
    """Requirements and the components that serve them. Some words are everywhere, and most are rare."""
    chance = random.Random(1)
    requirements, components = ["# Requirements\n\n## Requirements\n"], ["# Design\n\n## Components\n"]
    before, written = "Root", 0
    while written < size:
        thing, other, third = ("".join(chance.choices(SYLLABLES, k=length)) for length in (4, 2, 3))
        values = {"thing": thing, "Thing": thing.title(), "other": other, "third": third, "Before": before}
        verb = chance.choice(VERBS)
        requirements.append(REQUIREMENT.format(number=len(requirements), verb=verb, **values))
        components.append(COMPONENT.format(verb=verb, **values))
        before, written = thing.title(), written + len(requirements[-1]) + len(components[-1])
    (folder / "requirements.md").write_text("".join(requirements))
    (folder / "design.md").write_text("".join(components))


def run(arguments: Sequence[str], checkout: Path = HERE) -> tuple[Cost, bytes]:
    environment = AS_INSTALLED | {"PYTHONPATH": str(checkout)}
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Planning {arguments[-1]} failed.")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes), output


def whole_command(folder: str, checkout: Path = HERE) -> Cost:
    return run([str(checkout / "manage.py"), *COMMAND, folder], checkout)[0]


def in_process(folder: str) -> Cost:
    cost, output = run(["-c", ENGINE, folder])
    wall, cpu = map(float, output.split())
    return Cost(wall, cpu, cost.megabytes)


def share_of_other(folder: str, checkout: Path) -> float:
    """This checkout's CPU time over the other's, each at its best. They take turns, as the sizes do."""
    rounds = [(whole_command(folder).cpu, whole_command(folder, checkout).cpu) for _ in range(RUNS)]
    ours, theirs = min(here for here, _ in rounds), min(there for _, there in rounds)
    print(
        f"{LARGE // 1000} KB: {ours:.2f} s CPU, and {theirs:.2f} s in {checkout}: a ratio of {ours / theirs:.2f}"
    )
    return ours / theirs


def main() -> int:
    parser = argparse.ArgumentParser(description="Times planning by rules.")
    parser.add_argument("--against", metavar="DIR", type=Path, help="another checkout to compare with")
    other = parser.parse_args().against
    if other and not (other / "manage.py").is_file():
        parser.error(f"{other} is not a checkout of Planner: it has no manage.py.")
    missed = False
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        write_design(Path(small), SMALL)
        write_design(Path(large), LARGE)
        for measure in (whole_command, in_process):
            # The sizes take turns, so that a busy spell of the machine falls on both.
            rounds = [(measure(small), measure(large)) for _ in range(RUNS)]
            less, more = (Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
            for size, cost in ((SMALL, less), (LARGE, more)):
                print(
                    f"{measure.__name__:14}{size // 1000:6} KB {cost.wall:6.2f} s"
                    f"{cost.cpu:6.2f} s CPU {cost.megabytes:4.0f} MB"
                )
            print(f"{measure.__name__:14} ten times the design: {more.cpu / less.cpu:.1f} times the CPU time")
            missed |= (
                less.cpu > MOST_SECONDS
                or less.megabytes > MOST_MEGABYTES
                or more.cpu > less.cpu * MOST_GROWTH
            )
        if other:
            missed |= share_of_other(large, other.resolve()) > MOST_OF_OTHER
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
