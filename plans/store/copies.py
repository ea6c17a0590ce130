"""Whole copies of a plan, each stored once."""

import hashlib
import json
from typing import NamedTuple

from plans.domain.plan import Plan
from plans.formats.plan_json import plan_to_data
from plans.models import PlanCopy, Project


class Packed(NamedTuple):
    digest: str
    data: object


def packed(plan: Plan) -> Packed:
    """The slow part of a copy. It makes no query, so it can run before the lock is taken."""
    data = plan_to_data(plan)
    return Packed(hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest(), data)


def copy_of(project: Project, plan: Plan | Packed) -> PlanCopy:
    digest, data = plan if isinstance(plan, Packed) else packed(plan)
    copies = PlanCopy.objects.defer("data")
    return copies.get_or_create(project=project, digest=digest, defaults={"data": data})[0]


def drop_unused_copies(project: Project) -> None:
    unused = {relation.name: None for relation in PlanCopy._meta.get_fields() if relation.one_to_many}
    project.plan_copies.filter(**unused).defer("data").delete()
