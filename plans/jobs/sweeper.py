"""Finds work that nobody is doing. Any number of sweepers may run at once."""

import logging

from django.db import close_old_connections

from plans.actions.run_work import sweep_runs

logger = logging.getLogger(__name__)

SWEEPS = [sweep_runs]


def sweep() -> None:
    for one in SWEEPS:
        try:
            one()
        except Exception:  # The sweeper is what recovers from faults, so it must outlive them.
            logger.exception("%s failed, and will be tried again", one.__name__)
        finally:
            close_old_connections()
