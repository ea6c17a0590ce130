"""Whole copies of a plan, each stored once."""

import hashlib
import json
from typing import NamedTuple

from django.db.models import JSONField, Value
from django.db.models.functions import Cast

from plans.domain.plan import Plan
from plans.formats.plan_json import plan_to_data
from plans.models import PlanCopy, Project


class Packed(NamedTuple):
    digest: str
    json: str


def packed(plan: Plan) -> Packed:
    """The slow part of a copy. It makes no query, so it can run before the lock is taken."""
    text = json.dumps(plan_to_data(plan), sort_keys=True)
    return Packed(hashlib.sha256(text.encode()).hexdigest(), text)


def copy_of(project: Project, plan: Packed) -> PlanCopy:
    copies, data = PlanCopy.objects.defer("data"), Cast(Value(plan.json), JSONField())
    found = copies.filter(project=project, digest=plan.digest).first()
    return found or copies.get(pk=copies.create(project=project, digest=plan.digest, data=data).pk)


def drop_unused_copies(project: Project) -> None:
    unused = {relation.name: None for relation in PlanCopy._meta.get_fields() if relation.one_to_many}
    project.plan_copies.filter(**unused).defer("data").delete()
