"""The Celery worker that the supervisor starts. It ends with the supervisor, even one that was killed."""

import os
import signal
import sys
import threading
import warnings

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging
from django.conf import settings

from plans.broker import app


def _end_with_supervisor(pipe: int) -> None:
    os.read(pipe, 1)  # Nothing is ever written: this returns when the other end closes.
    os.killpg(os.getpid(), signal.SIGKILL)


@setup_logging.connect
def _keep_logging(**_: object) -> None:
    """With a receiver here, Celery leaves the logging as the settings made it."""


def main() -> None:
    threading.Thread(target=_end_with_supervisor, args=[os.dup(sys.stdin.fileno())], daemon=True).start()
    pool = ["--pool=prefork", f"--concurrency={settings.WORKER_PROCESSES}"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # That warning is about pickled messages, and these are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    # Django's checks would import every view, and a worker serves none.
    app.worker_main(["--quiet", "--skip-checks", "worker", *pool, *alone])


if __name__ == "__main__":
    main()
