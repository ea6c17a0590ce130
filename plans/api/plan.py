from django.http import HttpResponse
from ninja import Router

from plans.api.auth import Request, project_of
from plans.downloads import plan_download
from plans.queries.plan_values import load_plan

router = Router(tags=["Plan"])


@router.get("/projects/{slug:slug}/plan")
def read_plan(request: Request, slug: str, format: str = "json") -> HttpResponse:  # noqa: A002
    """The plan in the `json` format, or in another. A format of several files comes as a zip."""
    project = project_of(request, slug)
    return plan_download(load_plan(project), format, name=project.slug)
