"""Times every page of a project with 5,000 tasks and 100,000 events: `python -m benchmarks.pages [PAGE...]`.

Requests go through the whole of Django, on SQLite, in this process. `--data-dir` keeps the project for another run,
or for `planner serve`. It exits 1 if a page is too slow or too large.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple

import django
from django.core.management import call_command
from django.test import Client

MOST_MS, MOST_BYTES = 100, 300_000
WARM_UP = 2
SITE_PAGES = [
    "/",
    "/projects/new/",
    "/settings/",
    "/settings/teams/",
    "/settings/tokens/",
    "/settings/outbox/",
]
PROJECT_PAGES = """
    . ?page=90 ?q=refund+ledger ?q=kind_4321 ?status=todo&phase=7 tasks/P1.1.1/ tasks/P9.30.5/ tasks/P9.30.5/?q=refund
    search/?q=refund search/?q=kind+4321 design/ design/?element=FR-4321 design/trace/ design/trace/?stage=open&page=90
    design/trace/?stage=built design/element/?element=FR-4321 documents/ review/ problems/ board/ findings/
    findings/?state=any&q=refund changes/ runs/ history/ history/?before=500 history/?task=P1.1.1
    history/?kind=finding history/?actor=nobody tasks/new/ tasks/P9.30.5/edit/ tasks/P9.30.5/reshape/ overview/
    phases/9/ settings/ graph/ graph/?phase=9 files/ files/?q=kind_43 files/?file=shop/kind_4321.py blueprint/ schema/
    changes/compare/?old=1
"""


class Timing(NamedTuple):
    wall: float
    cpu: float
    """Both are 95th percentiles, in milliseconds."""
    size: int
    first: float
    """The first request. A page that reads the whole plan is slow once after each change."""


def timing_of(client: Client, address: str, requests: int) -> Timing:
    wall, cpu = [], []
    for _ in range(WARM_UP + requests):
        started = time.perf_counter(), time.process_time()
        response = client.get(address)
        wall.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
        assert response.status_code == 200, f"{address} answered {response.status_code}"
    p95 = (statistics.quantiles(each[WARM_UP:], n=20, method="inclusive")[-1] * 1000 for each in (wall, cpu))
    return Timing(next(p95), next(p95), len(response.content), wall[0] * 1000)


def measure(only: Sequence[str], requests: int) -> bool:
    from benchmarks.large_project import large_project  # Its models need Django to be set up.

    project = large_project()
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(project.team.memberships.earliest("pk").user)
    pages = [project.get_absolute_url() + page.removeprefix(".") for page in only or PROJECT_PAGES.split()]
    print(
        f"{project.tasks.count():,} tasks, {project.chain.length:,} events, {project.findings.count()} findings"
    )
    print(f"p95 of {requests} requests\n{'wall ms':>8} {'CPU ms':>7} {'KB':>5} {'first ms':>8}")
    all_within = True
    for address in pages if only else [*SITE_PAGES, *pages]:
        wall, cpu, size, first = timing_of(client, address, requests)
        within = wall < MOST_MS and size < MOST_BYTES
        all_within &= within
        figures = f"{wall:8.0f} {cpu:7.0f} {size / 1000:5.0f} {first:8.0f}"
        print(f"{figures}  {address}{'' if within else '  OVER'}", flush=True)
    return all_within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="Addresses within the project, such as design/")
    parser.add_argument("--requests", type=int, default=40)
    parser.add_argument("--data-dir")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            PLANNER_DATA_DIR=options.data_dir or scratch,
            DATABASE_URL="",
            CELERY_BROKER_URL="",
            EMAIL_URL="",
            DJANGO_SETTINGS_MODULE="planner_site.settings",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        call_command("createcachetable", verbosity=0)
        sys.exit(not measure(options.pages, options.requests))


if __name__ == "__main__":
    main()
