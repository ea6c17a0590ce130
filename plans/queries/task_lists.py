"""Documents that turn out to be someone's plan, and are better imported than planned from."""

from datetime import datetime
from functools import lru_cache

from django.conf import settings

from plans.formats.documents import is_task_list
from plans.models import DocumentVersion, Project
from plans.queries.documents import current_versions


def task_lists_in(project: Project) -> list[DocumentVersion]:
    return [v for v in current_versions(project).defer("text") if _is_task_list(v.pk, v.uploaded_at)]


@lru_cache(maxsize=4096)
def _is_task_list(version_id: int, uploaded_at: datetime) -> bool:
    """A version never changes, so it is parsed once. The time tells apart two that were given one id."""
    versions = DocumentVersion.objects.select_related("document").defer("content")
    return is_task_list(versions.get(pk=version_id, uploaded_at=uploaded_at).as_value(), settings.LIMITS)
