"""What each role answers."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import Field

from plans.domain.plan import Plan
from plans.domain.review import Audit
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.patches import Patch
from plans.planning.shapes import Shape


class Turn(Shape):
    summary: str = ""
    """One sentence on what you did."""
    pass_forward: str = ""
    """What the next role must know and is said nowhere else. Usually empty."""


class ObjectionAnswer(Shape):
    text: str = Field(min_length=1)
    """The fault, its evidence and its cost, in two or three sentences."""
    audit: Audit
    tasks: list[str] = []
    """Ids of the tasks at fault. Name at least one task or element."""
    elements: list[str] = []


class Objections(Shape):
    objections: list[ObjectionAnswer]


class Dismissal(Shape):
    objection: str
    """Its id."""
    reason: str = Field(min_length=1)


class Dismissals(Shape):
    dismissals: list[Dismissal]


class Decision(StrEnum):
    ACCEPT = "accept"
    DISMISS = "dismiss"


class RulingAnswer(Shape):
    objection: str
    """Its id."""
    decision: Decision
    reason: str = Field(min_length=1)
    """A sentence for the lead: what you changed, or why nothing should change."""
    patch: Patch = Patch()
    """Empty for a dismissal."""


class Rulings(Shape):
    rulings: list[RulingAnswer]


# A turn's fields come last, so that a model sums up after it has done the work.
class ReviewAnswer(Turn, Objections):
    pass


class TriageAnswer(Turn, Dismissals):
    pass


class RecheckAnswer(Turn, Objections, Dismissals):
    pass


class SettlingAnswer(Turn, Rulings):
    pass


def vet_objections(objections: Iterable[ObjectionAnswer], plan: Plan) -> None:
    for at, objection in enumerate(objections):
        if not objection.tasks and not objection.elements:
            raise Unreadable(f"`objections[{at}]` names nothing. Give ids in `tasks` or `elements`.")
        for name, known in [("tasks", plan.tasks_by_id.keys()), ("elements", plan.elements_by_id.keys())]:
            if unknown := [id_ for id_ in getattr(objection, name) if id_ not in known]:
                raise Unreadable(
                    f"`objections[{at}].{name}` names `{unknown[0]}`, which is none of the {name}."
                )
