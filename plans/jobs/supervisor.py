"""Keeps a Celery worker alive, and sweeps, until it is told to stop."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from plans.jobs.sweeper import start_sweeping

logger = logging.getLogger(__name__)


def supervise() -> None:
    """Returns on Ctrl-C or SIGTERM."""
    stop = stop_signal()
    worker, sweepers = _start_worker(), start_sweeping(stop)
    try:
        while not stop.wait(1):
            if worker.poll() is not None:
                logger.warning("The worker ended with status %s. Starting another.", worker.returncode)
                _end(worker)
                worker = _start_worker()
    finally:
        _end(worker)
    for sweeper in sweepers:
        sweeper.join(5)  # So that an email on its way is marked as sent.


def stop_signal() -> threading.Event:
    stop = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stop.set())
    return stop


def _start_worker() -> "subprocess.Popen[bytes]":
    # -P: the working folder may be any repository, whose modules must not stand in for Planner's.
    command = [sys.executable, "-P", "-m", "plans.jobs.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _end(worker: "subprocess.Popen[bytes]") -> None:
    """At once, and its pool too. A job may die at any moment, so there is nothing to wait minutes for."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)
    worker.communicate()
