"""One drill, from a new site to its verdict."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice

import httpx

from benchmarks.drill.checks import CHECKS
from benchmarks.drill.clients import Client, Work
from benchmarks.drill.faults import Fault
from benchmarks.drill.ledger import Ledger
from benchmarks.drill.stored import UNFINISHED, Stored, read_stored, runs_of
from benchmarks.servers import comes_true
from benchmarks.sites import Site

CLIENTS = 16
DESIGNS = 3
WRITES_BETWEEN_FAULTS = 30
SETTINGS = {"PLANNER_JOB_LEASE_SECONDS": "3"}


@dataclass(frozen=True)
class Outcome:
    faults: Counter[str]
    ledger: Ledger
    stored: Stored
    breaches: dict[str, list[str]]
    """For each promise, the times that it was broken."""


def drill(site: Site, faults: Sequence[Fault], times: int, seed: int = 1) -> Outcome:
    chance, work = random.Random(seed), Work()
    order = list(islice(cycle(faults), times))
    chance.shuffle(order)
    with site.api() as api:
        with _clients(site, work, chance):
            for fault in order:
                _await_work(work)
                time.sleep(chance.random())
                if fault.needs_a_run:
                    comes_true(lambda: "running" in _run_statuses(api, work), 10)
                fault.strike()
            _await_work(work)
        comes_true(lambda: not UNFINISHED & _run_statuses(api, work), 120)
        stored = read_stored(api)
    breaches = {promise: list(check(work.ledger, stored)) for promise, check in CHECKS.items()}
    verified = site.planner("verify")
    breaches["planner verify passes"] = [verified.stdout + verified.stderr] if verified.returncode else []
    return Outcome(Counter(fault.name for fault in order), work.ledger, stored, breaches)


@contextmanager
def _clients(site: Site, work: Work, chance: random.Random) -> Iterator[None]:
    with ExitStack() as doors:
        clients = [
            Client(doors.enter_context(site.api()), work, chance.getrandbits(32)) for _ in range(CLIENTS)
        ]
        clients[0].replace_plan("")
        for _ in range(DESIGNS):
            clients[0].add_design()
        threads = [threading.Thread(target=client.run, daemon=True) for client in clients]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            work.stop.set()
        for thread in threads:
            thread.join()


def _await_work(work: Work) -> None:
    """Every fault meets a site that is busy again."""
    wanted = len(work.ledger.writes) + WRITES_BETWEEN_FAULTS
    if not comes_true(lambda: len(work.ledger.writes) >= wanted, 120):
        raise RuntimeError(f"The work has stalled. {work.ledger.surprises[-3:]}")


def _run_statuses(api: httpx.Client, work: Work) -> set[str]:
    return {run.status for run in runs_of(api, work.designs)}
