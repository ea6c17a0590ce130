from django.db.models import F, QuerySet

from plans.models import DocumentVersion, Project


def current_versions(project: Project) -> QuerySet[DocumentVersion]:
    """The design as the next run would read it."""
    versions = DocumentVersion.objects.filter(document__project=project, document__current=F("pk"))
    return versions.select_related("document").defer("content").order_by("document__name")
