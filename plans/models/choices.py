"""The domain's enumerations as column choices, so that each is spelled once."""

from collections.abc import Iterable
from enum import StrEnum

from django.db import models


def choices_of(members: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(member.value, member.value.replace("_", " ").capitalize()) for member in members]


def one_of(column: str, members: Iterable[str], *, name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=models.Q(**{f"{column}__in": [str(m) for m in members]}), name=name
    )
