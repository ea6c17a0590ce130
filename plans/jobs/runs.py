"""Takes a queued run through the pipeline."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from plans.actions import run_work
from plans.actions.run_work import LeaseLost
from plans.domain.plan import Engine, Plan
from plans.errors import ModelUnavailable, PlannerError
from plans.models import Run, Snapshot
from plans.planning import pipeline
from plans.planning.call_folder import FolderLog
from plans.planning.job import Planning
from plans.planning.llm.calls import Answer, Model, Request, Waiting
from plans.planning.llm.providers import connect
from plans.planning.progress import Step
from plans.planning.replan import replan
from plans.queries.edits import build_state
from plans.queries.projects import RECORDING
from plans.queries.runs import configured_model, configured_review_model
from plans.repository import read_snapshot

logger = logging.getLogger(__name__)


def work_run(run_id: int) -> None:
    run = run_work.claim_run(run_id)
    if run is None:
        return
    with suppress(LeaseLost), _keeping_lease(run):
        try:
            run_work.succeed_run(run, _result_of(run))
        except Waiting as waiting:
            run_work.wait_for_answers(run, waiting.requests)
        except (LeaseLost, OperationalError, InterfaceError):
            raise  # If the database is away, the lease runs out and the sweeper queues the run again.
        except PlannerError as error:
            run_work.fail_run(run, str(error))
        except Exception as error:
            logger.exception("%s failed", run)
            run_work.fail_run(
                run,
                f"Planner met a fault of its own ({type(error).__name__}). The worker's log has the details.",
            )


def _result_of(run: Run) -> Plan:
    job = _planning(run)
    if run.recorded:
        FolderLog(RECORDING).bind(job)
    if run.start is None:
        return pipeline.make_plan(job)
    plan = run.start.as_value()
    match Run.Kind(run.kind):
        case Run.Kind.PLAN:
            return replan(job, plan, build_state(run.project))
        case Run.Kind.CHALLENGE:
            return pipeline.challenge_plan(job, plan)
        case Run.Kind.ANSWERS:
            return pipeline.apply_answers(job, plan, run.subjects)
        case Run.Kind.REVISE:
            return pipeline.revise_plan(job, plan, run.instruction)
        case Run.Kind.SPLIT:
            return pipeline.split_task(job, plan, run.subjects[0], run.instruction)


def _planning(run: Run) -> Planning:
    record, asks = RunRecord(run), run.engine == Engine.MODEL
    snapshot = Snapshot.objects.filter(project=run.project).first()
    reviewer = configured_review_model() if asks else None
    return Planning(
        documents=[
            version.as_value()
            for version in run.sources.select_related("document").defer("content").order_by("document__name")
        ],
        title=run.project.name,
        guidance=run.guidance,
        branch=run.project.branch,
        engine=Engine(run.engine),
        model=_model() if asks else None,
        review_model=connect(reviewer) if reviewer else None,
        blueprint=run.project.blueprint,
        exempt_files=run.project.exempt_files,
        standard_tasks=run.project.standard_tasks,
        patterns=[pattern.as_value() for pattern in run.project.team.patterns.all()],
        repository=read_snapshot(snapshot.name, bytes(snapshot.content), settings.LIMITS)
        if snapshot
        else None,
        log=record,
        progress=record,
        limits=settings.LIMITS,
    )


def _model() -> Model:
    if model := configured_model():
        return connect(model)
    raise ModelUnavailable("The worker has no model. Set PLANNER_MODEL where it runs, then resume the run.")


@dataclass(frozen=True)
class RunRecord:
    """The pipeline's CallLog and Progress, kept in the database."""

    run: Run

    def replay(self, request: Request) -> Answer | None:
        return run_work.replay_call(self.run, request)

    def asked(self, request: Request) -> None:
        run_work.store_request(self.run, request)

    def answered(self, request: Request, answer: Answer) -> None:
        run_work.store_answer(self.run, request, answer)

    def rejected(self, request: Request, reason: str) -> None:
        run_work.store_rejection(self.run, request, reason)

    def began(self, step: Step) -> None:
        run_work.begin_step(self.run, step)

    def ended(self, step: Step, summary: str) -> None:
        run_work.end_step(self.run, step, summary)

    def noted(self, message: str) -> None:
        run_work.add_notice(self.run, message)

    def waiting(self, message: str) -> None:
        run_work.renew_lease(self.run, activity=message)


@contextmanager
def _keeping_lease(run: Run) -> Iterator[None]:
    """Renews the lease from a thread, since one call to a model can outlast it many times."""
    if connection.in_atomic_block:
        yield  # Nobody else can see the run yet, and a thread would only wait for this transaction's lock.
        return
    done = threading.Event()

    def renew() -> None:
        with suppress(LeaseLost):
            while not done.wait(settings.LEASE_SECONDS / 4):
                try:
                    run_work.renew_lease(run)
                except (OperationalError, InterfaceError) as error:
                    logger.warning("Could not renew the lease on %s: %s", run, error)
                finally:
                    connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
