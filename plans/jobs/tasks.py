"""Celery's tasks. A message carries only a row's id, and the task reads the rest from the database."""

from celery import shared_task

from plans.actions.runs import WORK_RUN
from plans.jobs.runs import work_run


@shared_task(name=WORK_RUN)
def run(run_id: int) -> None:
    work_run(run_id)
