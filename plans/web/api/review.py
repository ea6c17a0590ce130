"""Questions, objections and waivers, which are read in the plan's JSON, and the offer of standard tasks."""

from ninja import Field, Router, Schema, Status

from plans.actions import review
from plans.actions.standard_tasks import add_standard_tasks
from plans.domain.plan import Engine, Question, Waiver
from plans.domain.review import Objection
from plans.queries.standard_tasks import offered_tasks
from plans.web.api.plan import Decision
from plans.web.api.requests import Edit, Page, Reason, Request, Version, project_of
from plans.web.api.runs import RunOut

router = Router(tags=["Review"])
PROJECT = "/projects/{slug:slug}"


class Seen(Schema):
    text: str | None = Field(
        default=None,
        description="Its `text` as you read it. If the id names another by now, the answer is 409.",
    )

    def seen(self) -> review.Seen:
        return {} if self.text is None else {"text": self.text}


class Reasoned(Seen, Reason):
    pass


class SeenQuestion(Seen):
    version: Version = ""


class Handled(SeenQuestion, Reason):
    pass


class Retry(SeenQuestion):
    engine: Engine | None = None


class Answer(SeenQuestion):
    answer: str = Field(default="", description="Empty accepts the assumption.")


class Assumed(Schema):
    id: str
    text: str
    assumption: str


class Assumptions(Schema):
    questions: list[Assumed] = Field(description="As you read them in the plan's `questions`.")


class Waived(Reason):
    code: str
    subject: str = Field(description="The problem's own `subject`.")


class NewWaiver(Waived, Decision):
    pass


@router.post(f"{PROJECT}/questions/{{question_id}}/answer", response=Question)
def answer(request: Request, slug: str, question_id: str, body: Answer = Answer()) -> object:
    project = project_of(request, slug)
    return review.answer_question(
        request.auth, project, question_id, body.answer, seen=body.seen(), version=body.version
    )


@router.post(f"{PROJECT}/questions/accept", response=Page[Question])
def accept_assumptions(request: Request, slug: str, body: Assumptions) -> object:
    """Lists those that it accepted. One that has an answer keeps it. If any reads otherwise now, it is 409."""
    seen = {question.id: question.dict(exclude={"id"}) for question in body.questions}
    accepted = review.accept_assumptions(request.auth, project_of(request, slug), seen)
    return {"items": accepted, "count": len(accepted)}


@router.post(f"{PROJECT}/questions/{{question_id}}/work-in", response={202: RunOut})
def work_in(request: Request, slug: str, question_id: str, body: Retry = Retry()) -> object:
    """Starts a run for an answer that differs from the question's `worked_in`."""
    project = project_of(request, slug)
    run = review.work_in_answer(
        request.auth, project, question_id, body.engine, seen=body.seen(), version=body.version
    )
    return Status(202, run)


@router.post(f"{PROJECT}/questions/{{question_id}}/handled", response=Question)
def mark_handled(request: Request, slug: str, question_id: str, body: Handled = Handled()) -> object:
    """Says that the tasks agree with the answer, by an edit or as they stand."""
    project = project_of(request, slug)
    return review.mark_answer_handled(
        request.auth, project, question_id, body.reason, seen=body.seen(), version=body.version
    )


@router.post(f"{PROJECT}/objections/{{objection_id}}/dismiss", response=Objection)
def dismiss(request: Request, slug: str, objection_id: str, body: Reasoned) -> object:
    return review.rule_on_objection(
        request.auth, project_of(request, slug), objection_id, body.reason, seen=body.seen()
    )


@router.post(f"{PROJECT}/objections/{{objection_id}}/mended", response=Objection)
def mark_mended(request: Request, slug: str, objection_id: str, body: Reasoned) -> object:
    return review.rule_on_objection(
        request.auth, project_of(request, slug), objection_id, body.reason, mended=True, seen=body.seen()
    )


@router.post(f"{PROJECT}/waivers", response={201: Waiver})
def waive(request: Request, slug: str, body: NewWaiver) -> object:
    project = project_of(request, slug)
    return Status(
        201, review.waive_check(request.auth, project, body.code, body.subject, body.reason, body.digest)
    )


@router.post(f"{PROJECT}/waivers/withdraw", response={204: None})
def withdraw(request: Request, slug: str, body: Waived) -> object:
    review.withdraw_waiver(request.auth, project_of(request, slug), body.code, body.subject, body.reason)
    return Status(204, None)


class OfferedTask(Schema):
    id: str
    title: str
    files: list[str]
    acceptance: list[str]


@router.get(f"{PROJECT}/standard-tasks", response=Page[OfferedTask])
def list_standard_tasks(request: Request, slug: str) -> object:
    """Those that fit the project, and that its plan lacks."""
    offered = offered_tasks(project_of(request, slug))
    return {"items": offered, "count": len(offered)}


@router.post(f"{PROJECT}/standard-tasks", response={201: dict[str, list[str]]})
def take_standard_tasks(request: Request, slug: str, body: Edit = Edit()) -> object:
    added = add_standard_tasks(request.auth, project_of(request, slug), body.reason, body.seen)
    return Status(201, {"tasks": added})
