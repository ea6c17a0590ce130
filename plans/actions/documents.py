from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.conf import settings
from django.utils.text import Truncator

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.names import one_line
from plans.actions.schema_safety import report_schema_change
from plans.domain import design
from plans.domain.errors import BadInput, NotFound
from plans.domain.paths import is_safe
from plans.formats.contracts import contracts_in
from plans.formats.documents import read_design, read_files
from plans.models import Document, DocumentVersion, EventType, Project, Role
from plans.queries.access import Actor, require_role
from plans.queries.documents import current_versions


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class Reading:
    """Uploads that were read without fault, together with the rest of their design."""

    files: Sequence[tuple[bytes, design.Document]]
    design: design.Design
    notices: Sequence[str]

    @property
    def suggested_name(self) -> str:
        first = PurePosixPath(self.files[0][1].name)
        name = self.design.title or (first.parts[0] if first.parent.name else first.stem)
        return Truncator(" ".join(name.split())).chars(200)


@dataclass(frozen=True)
class Uploaded:
    versions: Sequence[DocumentVersion]
    notices: Sequence[str]


def upload_documents(actor: Actor, project: Project, uploads: Sequence[Upload]) -> Uploaded:
    """A known name makes a new version. If any file is refused, none is stored."""
    require_role(actor, project.team_id, Role.MEMBER)
    old = [version.as_value() for version in current_versions(project)]
    reading = read_uploads(uploads, beside=old)
    # Until there is a plan, a design is still being gathered, and there is no schema to change.
    designs = [read_design(old, settings.LIMITS), reading.design] if old and project.has_plan else []
    tables = [contracts_in(each).tables for each in designs]
    with changing_project(actor, project) as change:
        versions = store_documents(change, reading)
        if tables:
            report_schema_change(change, tables[0], tables[1], ", ".join(map(str, versions)))
    return Uploaded(versions, reading.notices)


def read_uploads(uploads: Sequence[Upload], beside: Sequence[design.Document] = ()) -> Reading:
    """Reads before any lock is taken, so that a slow file holds up nobody."""
    if not uploads:
        raise BadInput("There is no design to read. Send at least one file.")
    readings = [read_files(upload.name.strip(), upload.content, settings.LIMITS) for upload in uploads]
    files = [file for reading in readings for file in reading.files]
    for _, document in files:
        _require_fit_name(document.name)
    names = Counter(document.name for _, document in files)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise BadInput(f"Two files are called {repeated[0]}. Rename one, or send them with their folders.")
    whole = [document for document in beside if document.name not in names] + [
        document for _, document in files
    ]
    read = read_design(whole, settings.LIMITS)
    return Reading(
        files, read, [*(notice for reading in readings for notice in reading.notices), *read.notices]
    )


def store_documents(change: ProjectChange, reading: Reading) -> list[DocumentVersion]:
    """Part of an action."""
    versions = []
    for content, read in reading.files:
        document, _ = Document.objects.get_or_create(project=change.project, name=read.name)
        document.current = version = document.versions.create(
            number=document.versions.count() + 1,
            content=content,
            size=len(content),
            text=read.text,
            uploaded_by=change.actor.user,
        )
        document.save(update_fields=["current"])
        details = {"version": version.number, "bytes": version.size}
        change.record(EventType.DOCUMENT_UPLOADED, document.name, after=details)
        versions.append(version)
    return versions


def remove_document(actor: Actor, project: Project, name: str) -> None:
    """Leaves it out of later runs. Its versions are kept, since plans point into them."""
    with changing_project(actor, project) as change:
        if not project.documents.filter(name=name).exclude(current=None).update(current=None):
            raise NotFound(f"The design has no document called {name!r}.")
        change.record(EventType.DOCUMENT_REMOVED, name)


def _require_fit_name(name: str) -> None:
    one_line(f"The file name {name[:40]!r}", name, limit=255)
    if not is_safe(name):
        raise BadInput(
            f"The file name {name!r} is absolute or leaves its folder. Send it by a relative name."
        )
