"""Uploads of a project's design, and of the snapshot of its repository."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.conf import settings
from django.utils.text import Truncator

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.schema import review_schema
from plans.designs import read_design, read_files, read_version
from plans.designs.files import FileReading
from plans.domain import design
from plans.domain.paths import is_safe
from plans.errors import BadInput, NotFound
from plans.models import Document, DocumentVersion, EventType, Project, Role, Snapshot
from plans.planning.outline import project_name
from plans.queries.access import Actor, require_role
from plans.queries.documents import current_versions
from plans.queries.edits import Since
from plans.repository import read_snapshot
from plans.text.cleaning import one_line


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class ReadUploads:
    """Uploads that were read without fault, together with the rest of their design."""

    files: Sequence[tuple[bytes, design.Document]]
    design: design.Design
    notices: Sequence[str]

    @property
    def suggested_name(self) -> str:
        first = PurePosixPath(self.files[0][1].name)
        places = [*first.parent.parts, first.stem]
        name = self.design.title or project_name(self.design.elements, places)
        return Truncator(" ".join(name.split())).chars(200)


@dataclass(frozen=True)
class Uploaded:
    versions: Sequence[DocumentVersion]
    notices: Sequence[str]


def upload_documents(actor: Actor, project: Project, uploads: Sequence[Upload], seen: str = "") -> Uploaded:
    """A known name makes a new version, unless the file is the same. If any file is refused, none is stored.

    `seen` is the version of the project that the sender read.
    """
    require_role(actor, project.team_id, Role.MEMBER)
    old = [version.as_value() for version in current_versions(project)]
    reading = read_uploads(uploads, beside=old)
    with changing_project(actor, project) as change:
        Since(change.project, seen).require_same_documents({read.name for _, read in reading.files})
        versions = store_documents(change, reading)
        review_schema(change)
    return Uploaded(versions, reading.notices)


def upload_version(actor: Actor, project: Project, name: str, upload: Upload, seen: str = "") -> Uploaded:
    """The next version of the document `name`, whatever the file is called and whatever its format."""
    require_role(actor, project.team_id, Role.MEMBER)
    read = read_version(name, upload.name.strip(), upload.content, settings.LIMITS)
    rest = [version.as_value() for version in current_versions(project).exclude(document__name=name)]
    reading = _together([read], rest)
    new_name = reading.files[0][1].name
    with changing_project(actor, project) as change:
        Since(change.project, seen).require_same_documents([name])
        current = set(current_versions(project).values_list("document__name", flat=True))
        if name not in current:
            raise NotFound(f"The design has no document called {name!r}.")
        if new_name != name:
            if new_name in current:
                raise BadInput(
                    f"The design already has {new_name}. Give the file as its new version instead."
                )
            _take_out(change, name)
        versions = store_documents(change, reading)
        review_schema(change)
    renamed = [f"{name} is now called {new_name}, since its format changed."] if new_name != name else []
    return Uploaded(versions, [*renamed, *reading.notices])


def read_uploads(uploads: Sequence[Upload], beside: Sequence[design.Document] = ()) -> ReadUploads:
    """Reads before any lock is taken, so that a slow file holds up nobody."""
    if not uploads:
        raise BadInput("There is no design to read. Send at least one file.")
    readings = [read_files(upload.name.strip(), upload.content, settings.LIMITS) for upload in uploads]
    return _together(readings, beside)


def _together(readings: Sequence[FileReading], beside: Sequence[design.Document]) -> ReadUploads:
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
    return ReadUploads(
        files, read, [*(notice for reading in readings for notice in reading.notices), *read.notices]
    )


def store_documents(change: ProjectChange, reading: ReadUploads) -> list[DocumentVersion]:
    """Part of an action."""
    versions = []
    for content, read in reading.files:
        document, _ = Document.objects.get_or_create(project=change.project, name=read.name)
        if same := document.versions.filter(
            pk=document.current_id or 0, content=content, text=read.text
        ).first():
            change.nothing_changed()
            versions.append(same)
            continue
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


def remove_document(actor: Actor, project: Project, name: str, seen: str = "") -> None:
    """Leaves it out of later runs. Its versions are kept, since plans point into them."""
    with changing_project(actor, project) as change:
        Since(change.project, seen).require_same_documents([name])
        _take_out(change, name)
        review_schema(change)


def _take_out(change: ProjectChange, name: str) -> None:
    if not change.project.documents.filter(name=name).exclude(current=None).update(current=None):
        raise NotFound(f"The design has no document called {name!r}.")
    change.record(EventType.DOCUMENT_REMOVED, name)


def _require_fit_name(name: str) -> None:
    one_line(f"The file name {name[:40]!r}", name, limit=255)
    if not is_safe(name):
        raise BadInput(
            f"The file name {name!r} is absolute or leaves its folder. Send it by a relative name."
        )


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
