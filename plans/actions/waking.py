"""Wakes a worker. The message carries no truth, so losing it costs only time: the sweeper sends another."""

import logging
from functools import partial

from django.db import transaction

from planner_site.celery import app

logger = logging.getLogger(__name__)

WORK_RUN = "planner.work_run"


def wake_on_commit(job: str, row_id: int) -> None:
    transaction.on_commit(partial(_send, job, row_id))


def _send(job: str, row_id: int) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(job, [row_id], connection=connection, retry=False, ignore_result=True)
    except Exception as error:  # Whatever is wrong with the broker, the change is committed and stands.
        logger.warning("Could not reach the broker, so %s %s waits for the sweeper: %s", job, row_id, error)
