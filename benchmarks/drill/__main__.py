"""Kills Planner's processes under 16 clients, and checks that nothing was lost. Exits 1 if something was."""

import sys
from argparse import ArgumentParser
from collections import Counter

from benchmarks.drill.faults import faults_of
from benchmarks.drill.running import SETTINGS, Outcome, drill
from benchmarks.sites import STACKS, running_site


def show(outcome: Outcome) -> None:
    ledger, events = outcome.ledger, Counter(event.action for event in outcome.stored.events)
    figures = {
        **outcome.faults,
        "writes acknowledged": len(ledger.writes),
        "requests that met a fault": len(ledger.unanswered),
        "tasks completed": events["task.completed"],
        "claims that ran out": events["task.claim_expired"],
        "defects reported": len(set(ledger.defects)),
        "runs succeeded": events["run.succeeded"],
        "runs given up": events["run.failed"],
        "times a run lost its worker": events["run.interrupted"],
    }
    for name, figure in figures.items():
        print(f"{figure:>8,}  {name}")
    for promise, breaches in outcome.breaches.items():
        print(f"{'BROKEN' if breaches else 'kept':>8}  {promise}", *breaches, sep="\n" + " " * 12)


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
    parser.add_argument("--stack", choices=STACKS, help="(default: both)")
    parser.add_argument("--faults", type=int, default=50, help="on each stack (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    options, broken = parser.parse_args(), False
    for stack in [options.stack] if options.stack else STACKS:
        print(f"{stack}: {options.faults} faults", flush=True)
        with running_site(stack, settings=SETTINGS) as site:
            outcome = drill(site, faults_of(site), options.faults, options.seed)
            show(outcome)
            if any(outcome.breaches.values()):
                broken = True
                site.keep_logs()
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
