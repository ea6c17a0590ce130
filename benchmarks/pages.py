"""Times every page of a project with 5,000 tasks and 100,000 events: `python -m benchmarks.pages [WORD...]`.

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
SECONDS_A_PAGE = 8  # A page that has used these up is far too slow, and is timed on the requests so far.
# An address with no leading slash is within the project. A test holds that no page of the portal is left out.
PAGES = """
    / /projects/new/ /projects/new/import/ /settings/ /settings/teams/ /settings/tokens/ /settings/model/
    /settings/receivers/ /settings/receivers/shop/new/ /settings/receivers/shop/{receiver}/
    /settings/outbox/ /settings/outbox/{email}/ /settings/outbox/{email}/html/ /settings/patterns/
    /settings/patterns/shop/new/ /settings/patterns/shop/{pattern}/ /accounts/password/change/ /accounts/logout/
    /settings/sign-in/ /accounts/confirm/
    . ?page=90 ?q=refund+ledger ?q=kind_4321 ?status=todo&phase=7 tasks/P1.1.1/ tasks/P9.30.5/ tasks/P9.30.5/?q=refund
    tasks/P1.V.1/ tasks/P9.30.5/brief/ tasks/new/ tasks/P9.30.5/edit/ tasks/P9.30.5/reshape/ overview/ revise/
    phases/new/ phases/9/ import/ ticks/ problems/ search/?q=refund search/?q=kind+4321
    design/ design/?element=FR-4321 design/trace/ design/trace/?stage=open&page=90 design/trace/?stage=built
    design/element/?element=FR-4321 documents/ review/ board/ findings/ findings/?state=any&q=refund
    findings/?report={report} findings/send/ findings/{finding}/pattern/
    graph/ graph/?phase=9 graph/?phase=9&group=P9.30
    files/ files/?page=150 files/?q=kind_43 files/?file=shop/kind_4321.py blueprint/ schema/ schema/{schema}/
    interfaces/ interfaces/new/ interfaces/edit/?name=Kind0 review/standard-tasks/ changes/1/restore/
    changes/ changes/compare/?old=1 changes/compare/?old=1&new=2 changes/compare/?document=design.md&old=1
    runs/ runs/{run}/ runs/{run}/calls/{call}/ history/ history/?before=500 history/?task=P1.1.1
    history/?kind=finding history/?kind=task history/?actor=nobody settings/ settings/pull-requests/
"""
SIGNED_OUT = """
    /accounts/login/ /accounts/password/reset/ /accounts/password/reset/done/ /accounts/password/1-used/
    /invitations/{invitation}/
"""
WITH_A_DRAFT = "changes/ review/ ."


class Timing(NamedTuple):
    wall: float
    cpu: float
    """Both are 95th percentiles, in milliseconds."""
    size: int
    first: float
    """The first request. A page that reads the whole plan is slow once after each change of its shape."""

    @property
    def is_within(self) -> bool:
        return self.wall < MOST_MS and self.size < MOST_BYTES


def timing_of(client: Client, address: str, requests: int) -> Timing:
    wall, cpu = [], []
    for _ in range(WARM_UP + requests):
        started = time.perf_counter(), time.process_time()
        response = client.get(address)
        wall.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
        assert response.status_code == 200, f"{address} answered {response.status_code}"
        if len(wall) >= WARM_UP + 2 and sum(wall[WARM_UP:]) > SECONDS_A_PAGE:
            break
    p95 = (statistics.quantiles(each[WARM_UP:], n=20, method="inclusive")[-1] * 1000 for each in (wall, cpu))
    return Timing(next(p95), next(p95), len(response.content), wall[0] * 1000)


def address_of(page: str) -> str:
    return page if page.startswith("/") else f"/projects/large/{page.removeprefix('.')}"


def measure(words: Sequence[str], requests: int) -> bool:
    # These need Django to be set up.
    from benchmarks.large_project import ids_in, large_project, pending_draft
    from plans.management.web_server import warm_up
    from plans.queries.access import Actor

    warm_up()  # As the web server does when it starts.
    project = large_project()
    lead, ids = project.team.memberships.earliest("pk").user, ids_in(project)
    client, timings = Client(headers={"host": "127.0.0.1"}), []

    def chosen(pages: str) -> list[str]:
        return [page for page in pages.split() if not words or any(word in page for word in words)]

    def time_each(pages: str, note: str = "") -> None:
        for page in chosen(pages):
            timings.append(timing := timing_of(client, address_of(page.format_map(ids)), requests))
            figures = f"{timing.wall:8.0f} {timing.cpu:7.0f} {timing.size / 1000:5.0f} {timing.first:8.0f}"
            print(f"{figures}  {page}{note}{'' if timing.is_within else '  OVER'}", flush=True)

    print(
        f"{project.tasks.count():,} tasks, {project.chain.length:,} events, {project.findings.count()} findings"
    )
    print(f"p95 of {requests} requests\n{'wall ms':>8} {'CPU ms':>7} {'KB':>5} {'first ms':>8}")
    time_each(SIGNED_OUT)
    client.force_login(lead)
    time_each(PAGES)
    if chosen(WITH_A_DRAFT):
        with pending_draft(Actor.person(lead), project):
            time_each(WITH_A_DRAFT, ", with a draft")
    return all(timing.is_within for timing in timings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Only the addresses that hold one of these, such as design/")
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
        sys.exit(not measure(options.words, options.requests))


if __name__ == "__main__":
    main()
