"""Questions, objections and waivers. Read them in the plan's JSON."""

from ninja import Field, Router, Schema, Status

from plans.actions import review
from plans.api.auth import Request, project_of
from plans.api.bodies import Reason
from plans.domain.plan import Question, Waiver
from plans.domain.review import Objection

router = Router(tags=["Review"])
PROJECT = "/projects/{slug:slug}"


class Answer(Schema):
    answer: str = Field(default="", description="Empty accepts the assumption.")


class Waived(Reason):
    code: str
    subject: str = Field(description="The problem's own `subject`.")


@router.post(f"{PROJECT}/questions/{{question_id}}/answer", response=Question)
def answer(request: Request, slug: str, question_id: str, body: Answer = Answer()) -> object:
    return review.answer_question(request.auth, project_of(request, slug), question_id, body.answer)


@router.post(f"{PROJECT}/objections/{{objection_id}}/dismiss", response=Objection)
def dismiss(request: Request, slug: str, objection_id: str, body: Reason) -> object:
    return review.rule_on_objection(request.auth, project_of(request, slug), objection_id, body.reason)


@router.post(f"{PROJECT}/objections/{{objection_id}}/mended", response=Objection)
def mark_mended(request: Request, slug: str, objection_id: str, body: Reason) -> object:
    return review.rule_on_objection(
        request.auth, project_of(request, slug), objection_id, body.reason, mended=True
    )


@router.post(f"{PROJECT}/waivers", response={201: Waiver})
def waive(request: Request, slug: str, body: Waived) -> object:
    return Status(
        201, review.waive_check(request.auth, project_of(request, slug), body.code, body.subject, body.reason)
    )


@router.post(f"{PROJECT}/waivers/withdraw", response={204: None})
def withdraw(request: Request, slug: str, body: Waived) -> object:
    review.withdraw_waiver(request.auth, project_of(request, slug), body.code, body.subject, body.reason)
    return Status(204, None)
