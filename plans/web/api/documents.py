from datetime import datetime

from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from plans.actions.documents import remove_document, upload_documents
from plans.queries.documents import current_versions
from plans.web.api.requests import Page, Request, Versioned, Window, project_of
from plans.web.files import uploads_from

router = Router(tags=["Documents"])


class DocumentOut(Schema):
    name: str = Field(alias="document.name")
    version: int = Field(alias="number")
    size: int
    uploaded_at: datetime


class UploadOut(Page[DocumentOut]):
    notices: list[str]


@router.get("/projects/{slug:slug}/documents", response=Page[DocumentOut])
def list_documents(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(current_versions(project_of(request, slug)).defer("text"))


@router.post("/projects/{slug:slug}/documents", response={201: UploadOut})
def add_documents(
    request: Request, slug: str, file: File[list[UploadedFile]], seen: Form[Versioned]
) -> object:
    """A file's name may hold folders. A known name makes a new version. If one file is refused, none is stored."""
    project = project_of(request, slug)
    uploaded = upload_documents(request.auth, project, uploads_from(file), seen.version)
    return Status(
        201, {"items": uploaded.versions, "count": len(uploaded.versions), "notices": uploaded.notices}
    )


@router.delete("/projects/{slug:slug}/documents/{path:name}", response={204: None})
def drop_document(request: Request, slug: str, name: str, seen: Query[Versioned]) -> object:
    """Leaves the document out of later runs. Its versions are kept."""
    remove_document(request.auth, project_of(request, slug), name, seen.version)
    return Status(204, None)
