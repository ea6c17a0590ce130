"""Celery's tasks. Each is told only a row's id."""

from celery import shared_task

from plans.actions.waking import WORK_RUN
from plans.jobs.runs import work_run


@shared_task(name=WORK_RUN)
def run(run_id: int) -> None:
    work_run(run_id)
