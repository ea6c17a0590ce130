"""The faults that each stack is put through."""

import signal
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from benchmarks.servers import Server
from benchmarks.sites import Site


class Fault(NamedTuple):
    name: str
    strike: Callable[[], None]
    needs_a_run: bool = False
    """It only bites while a run is under way, so the drill waits for one."""


def faults_of(site: Site) -> list[Fault]:
    if serve := site.servers.get("serve"):
        return [Fault("SIGKILL to planner serve", serve.restart), *_in_the_worker(serve)]
    postgres, redis, web, worker = (site.servers[name] for name in ["postgres", "redis", "web", "worker"])
    return [
        Fault("SIGKILL to planner web", web.restart),
        Fault("SIGKILL to planner worker", worker.restart, needs_a_run=True),
        Fault("SIGKILL to Redis", redis.restart),
        Fault("PostgreSQL restarted", lambda: postgres.restart(signal.SIGINT)),
        Fault("PostgreSQL crashed", lambda: postgres.restart(signal.SIGQUIT), needs_a_run=True),
        *_in_the_worker(worker),
    ]


def _in_the_worker(supervisor: Server) -> list[Fault]:
    """Planner has to replace these processes itself."""
    return [
        Fault("SIGKILL to Celery's pool", lambda: _kill(supervisor.family()[2:]), needs_a_run=True),
        Fault("SIGKILL to Celery's main process", lambda: _kill(supervisor.family()[1:2]), needs_a_run=True),
    ]


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
