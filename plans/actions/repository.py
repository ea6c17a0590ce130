"""The project's snapshot of its repository. Later runs plan against it."""

from django.conf import settings

from plans.actions.changes import changing_project
from plans.actions.documents import Upload
from plans.actions.names import one_line
from plans.domain.errors import NotFound
from plans.formats.repository import read_snapshot
from plans.models import EventType, Project, Role, Snapshot
from plans.queries.access import Actor, require_role


def upload_snapshot(actor: Actor, project: Project, upload: Upload) -> Snapshot:
    """Only what is kept is stored, so a secret in the zip never reaches the database."""
    require_role(actor, project.team_id, Role.MEMBER)
    name = one_line("The snapshot's name", upload.name, limit=255)
    read = read_snapshot(name, upload.content, settings.LIMITS)
    content = read.packed()
    with changing_project(actor, project) as change:
        Snapshot.objects.filter(project=project).delete()
        snapshot = Snapshot.objects.create(
            project=project, name=name, content=content, notices=list(read.notices)
        )
        change.record(EventType.SNAPSHOT_UPLOADED, name, after={"files": len(read.files)})
    return snapshot


def remove_snapshot(actor: Actor, project: Project) -> None:
    with changing_project(actor, project) as change:
        snapshot = Snapshot.objects.filter(project=project).defer("content").first()
        if snapshot is None:
            raise NotFound(f"{project} has no snapshot of its repository.")
        change.record(EventType.SNAPSHOT_REMOVED, snapshot.name)
        snapshot.delete()
