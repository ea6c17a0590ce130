"""The version of an admin page. One page can span projects, so it is the id of the newest event of any."""

from django.http import HttpRequest

from plans.models import Event, Project, Team
from plans.queries.edits import VERSION


def page_version(request: HttpRequest) -> str:
    """A page that comes back with a refusal keeps the version that its typing was made from."""
    if "version" in request.POST:
        return request.POST["version"]
    return str(Event.objects.order_by("-pk").values_list("pk", flat=True).first() or 0)


def version_of(owner: Project | Team, request: HttpRequest) -> str:
    """The version that a project or a team had when the page that sent this request was made."""
    sent = request.POST.get("version", "")
    if not VERSION.fullmatch(sent):
        return ""
    earlier = Event.objects.filter(chain=owner.chain_id, pk__lte=int(sent))
    return str(earlier.values_list("number", flat=True).first() or 0)
