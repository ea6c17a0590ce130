"""Measures the idle default stack, then 50 clients on PostgreSQL. Exits 1 on any error, or over 400 MB at rest."""

import os
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import httpx

from benchmarks.drill.clients import Client as DrillClient
from benchmarks.drill.clients import Work
from benchmarks.drill.stored import runs_of
from benchmarks.load.clients import Client, Timing
from benchmarks.load.memory import MB, Memory, memory_of
from benchmarks.load.seeding import count_tasks, seed
from benchmarks.servers import comes_true
from benchmarks.sites import Site, running_site

MOST_AT_REST = 400 * MB
SETTLING_SECONDS = 15


def rests_within_bounds() -> bool:
    with running_site("sqlite") as site, site.api() as api:
        time.sleep(SETTLING_SECONDS)
        print(f"planner serve, new and idle: {memory_of(site.servers['serve'])}")
        client = DrillClient(api, Work(), seed=1)
        client.add_design()
        client.start_run()
        if not comes_true(lambda: runs_of(api, client.work.designs)[0].status == "succeeded", 120):
            raise RuntimeError("The sample design was not planned.")
        with site.portal() as portal:
            portal.get(f"/projects/{client.work.designs[0]}/").raise_for_status()
        used = memory_of(site.servers["serve"])
        print(f"planner serve, idle after planning the sample: {used}", flush=True)
    return used.pss < MOST_AT_REST


def bears_load(projects: int, clients: int, seconds: int) -> bool:
    with running_site("postgres") as site:
        slugs = seed(site, projects)
        print(
            f"{len(slugs):,} projects, {count_tasks(site):,} tasks, {clients} clients, {seconds} s",
            flush=True,
        )
        before, started = os.getloadavg()[0], time.monotonic()
        timings, peaks = _load(site, slugs, clients, seconds)
        print(f"{len(timings) / (time.monotonic() - started):.0f} requests a second")
        print(f"Load on {os.cpu_count()} cores: {before:.1f} before, {os.getloadavg()[0]:.1f} at the end")
    for kind in sorted({timing.kind for timing in timings}):
        _show(kind, [timing for timing in timings if timing.kind == kind])
    _show("all", timings)
    for name, peak in peaks.items():
        print(f"Peak of {name}: {peak}")
    errors = [timing.error for timing in timings if timing.error]
    print(f"{len(errors)} errors", *errors[:20], sep="\n")
    return not errors


def _load(site: Site, slugs: list[str], clients: int, seconds: int) -> tuple[list[Timing], dict[str, Memory]]:
    with ExitStack() as doors, ThreadPoolExecutor(clients) as threads:
        portal: httpx.Client = doors.enter_context(site.portal())
        crowd = [Client(doors.enter_context(site.api()), portal, slugs, number) for number in range(clients)]
        deadline = time.monotonic() + seconds
        working = [threads.submit(client.run_until, deadline) for client in crowd]
        peaks = {name: memory_of(server) for name, server in site.servers.items()}
        while wait(working, timeout=5).not_done:
            peaks = {name: max(peaks[name], memory_of(server)) for name, server in site.servers.items()}
    return [timing for done in working for timing in done.result()], peaks


def _show(kind: str, timings: list[Timing]) -> None:
    ms = sorted(1000 * timing.seconds for timing in timings)
    print(
        f"{kind:>12} {len(ms):>7,}  p50 {ms[len(ms) // 2]:>6,.0f} ms  p95 {ms[len(ms) * 95 // 100]:>6,.0f} ms"
    )


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--only", choices=["idle", "load"])
    for name, default in {"projects": 1000, "clients": 50, "seconds": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="(default: %(default)s)")
    options = parser.parse_args()
    rests = options.only == "load" or rests_within_bounds()
    bears = options.only == "idle" or bears_load(options.projects, options.clients, options.seconds)
    return int(not (rests and bears))


if __name__ == "__main__":
    sys.exit(main())
