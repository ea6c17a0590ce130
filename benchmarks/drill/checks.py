"""The promises. Each check gives a sentence for each time that its promise was broken."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from benchmarks.drill.ledger import Defect, Ledger
from benchmarks.drill.stored import Stored

_LETTING_GO = {"task.completed", "task.released", "task.claim_expired"}
_ENDINGS = {"run.succeeded", "run.failed"}


def lost_writes(ledger: Ledger, stored: Stored) -> Iterator[str]:
    events = set(stored.events)
    done = {(task.project, task.id): task.commit for task in stored.tasks if task.status == "done"}
    for write in ledger.writes:
        if write not in events:
            yield f"The history lacks {write}."
        if write.action == "task.completed" and done.get((write.project, write.target)) != write.mark:
            yield f"The task does not show {write}."


def double_holds(ledger: Ledger, stored: Stored) -> Iterator[str]:
    for first, second in pairwise(sorted(ledger.holds)):
        if (first.project, first.task) == (second.project, second.task) and second.start < first.end:
            yield f"Two clients held {first.task} of {first.project} at {second.start}."
    held = set()
    for event in stored.events:
        task = (event.project, event.target)
        if event.action == "task.claimed":
            if task in held:
                yield f"The history gives out {event.target} of {event.project} while it is held."
            held.add(task)
        elif event.action in _LETTING_GO:
            held.discard(task)


def wrong_fixes(ledger: Ledger, stored: Stored) -> Iterator[str]:
    fixes = Counter(Defect(task.project, file) for task in stored.tasks for file in task.files)
    for defect in sorted(set(ledger.defects)):
        if fixes[defect] != 1:
            yield f"{defect} has {fixes[defect]} fix tasks."


def unended_runs(ledger: Ledger, stored: Stored) -> Iterator[str]:
    endings = Counter(event.target for event in stored.events if event.action in _ENDINGS)
    for run in stored.runs:
        # Planner gives up on a run that loses five workers, since the run may be what kills them.
        if run.status != "succeeded" and not run.error.startswith("Its worker stopped"):
            yield f"Run {run.id} is {run.status}. {run.error}"
        elif endings[run.id] != 1:
            yield f"Run {run.id} ended {endings[run.id]} times."


def surprises(ledger: Ledger, stored: Stored) -> Iterator[str]:
    yield from ledger.surprises


CHECKS: dict[str, Callable[[Ledger, Stored], Iterator[str]]] = {
    "No acknowledged write is lost": lost_writes,
    "No task is held twice": double_holds,
    "Each defect has one fix task": wrong_fixes,
    "Every run ends, once": unended_runs,
    "No client gets a 500": surprises,
}
