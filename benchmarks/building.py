"""What `planner build` itself costs, with agents that only sleep: `python -m benchmarks.building`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.claims import PLANNER, served

TASKS, JOBS, SLEEP = 40, 4, 5
MOST_RATIO, MOST_SECONDS_EACH = 1.3, 1.0


def _processor_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> int:
    tasks = [
        {
            "id": f"P1.1.{n}",
            "title": f"Task {n}",
            "origin": "import",
            "files": [f"P1.1.{n}"],
            "gates": ["true a"],
        }
        for n in range(1, TASKS + 1)
    ]
    with tempfile.TemporaryDirectory() as name, served(folder := Path(name)) as planner:
        plan, checkout = folder / "plan.json", folder / "checkout"
        plan.write_text(json.dumps({"format": 1, "phases": [{"number": 1}], "tasks": tasks}))
        planner.approve("sleep", plan)
        checkout.mkdir()
        (checkout / "planner.toml").write_text('test = "true"\n')
        for words in ("init -q", "add .", "-c user.name=B -c user.email=b@example.com commit -qm Start"):
            subprocess.run(["git", *words.split()], cwd=checkout, check=True)
        agent = (
            'sh -c \'if [ $PLANNER_TASK = review ]; then printf "## Findings\\nNone."; '
            f"else sleep {SLEEP}; touch $PLANNER_TASK; fi'"
        )
        token = planner.headers["Authorization"].split()[-1]
        started, before = time.perf_counter(), _processor_time()
        output = subprocess.run(
            [
                PLANNER,
                "build",
                "sleep",
                "--url",
                planner.url,
                "--agent",
                agent,
                "--jobs",
                str(JOBS),
                "--until-idle",
            ],
            cwd=checkout,
            env=os.environ | {"PLANNER_TOKEN": token},
            capture_output=True,
            text=True,
        )
        seconds, spent = time.perf_counter() - started, _processor_time() - before
    assert f"{TASKS} verified" in output.stdout, output.stdout + output.stderr
    ideal = TASKS * SLEEP / JOBS
    ratio, each = seconds / ideal, (seconds - ideal) * JOBS / TASKS
    print(
        f"{TASKS} tasks of {SLEEP} s at --jobs {JOBS}: {seconds:.1f} s, {ratio:.2f} times the ideal {ideal:.0f} s"
    )
    print(
        f"Planner's own cost: {each:.2f} s of a job's time for each task, with start-up and the phase's review"
    )
    print(f"Processor time of the builder and git: {spent / TASKS:.2f} s a task")
    return ratio > MOST_RATIO or each >= MOST_SECONDS_EACH


if __name__ == "__main__":
    sys.exit(main())
