"""The Design page: the design as it was written with the plan in its margin, its documents, and its elements."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import PurePosixPath
from textwrap import dedent

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_POST

from plans.actions.documents import Uploaded, remove_document, upload_documents, upload_version
from plans.actions.edits import reclass_element, set_link
from plans.designs.source import PreparedText, prepare
from plans.domain.design import LANGUAGES, Document, Kind
from plans.domain.plan import Status
from plans.errors import BadInput, NotFound
from plans.models import DocumentVersion, Element, Project
from plans.models.choices import choices_of
from plans.queries import documents
from plans.queries.documents import (
    Note,
    Stage,
    current_versions,
    get_element,
    has_newer_design,
    task_lists_in,
    traced_elements,
)
from plans.queries.search import elements_among
from plans.queries.tasks import first_rows
from plans.text.phrases import listing
from plans.web.files import uploads_from
from plans.web.portal.fields import EditForm, IdsField, reason_in, seen_in
from plans.web.portal.markup import markdown_html
from plans.web.portal.requests import Request, cleaned, form_page, project_context, project_form, project_view
from plans.web.portal.tags import element_url

MOST_UNCOVERED = 12
ROWS_A_PAGE = 40
STAGES = [
    ("", "All"),
    (Stage.UNCOVERED, "Uncovered"),
    (Stage.OPEN, "Not built yet"),
    (Stage.BUILT, "Built"),
    (Stage.VERIFIED, "Verified"),
]

# In characters of HTML, roughly.
PAGE_WEIGHT = 55_000
ELEMENT_WEIGHT = 1000
LINE_WEIGHT = 20
_ITEM = re.compile(r"( *)(?:[-*+]|\d{1,9}[.)]) ")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_MOST_TABLE_ROWS = 2000

MOST_TASKS = 50
MOST_SUGGESTED = 300


@project_form()
def element(request: Request, project: Project) -> HttpResponse:
    found = _element_in(request, project)
    form = ClassForm(initial={name: getattr(found, name) for name in ClassForm.base_fields})
    return render(request, "edit/element.html", _context(request, project, found, form))


class PlaceForm(forms.Form):
    document = forms.CharField(label="Document", required=False, strip=False)
    element = forms.CharField(label="Element", required=False, strip=False)


class StageForm(forms.Form):
    stage = forms.ChoiceField(label="Stage", required=False, choices=STAGES)


@project_view
def design(request: Request, project: Project) -> HttpResponse:
    versions = list(documents.planned_versions(project))
    if not versions:
        return redirect("documents", project.slug)
    place = cleaned(PlaceForm(request.GET))
    element = documents.get_element(project, place["element"]) if place["element"] else None
    version = _version_named(element.document if element else place["document"], versions)
    source = source_of(version.as_value())
    pages = pages_of(source, documents.element_starts(project, source.name))
    holding = (number for number, lines in enumerate(pages, 1) if element and element.first_line in lines)
    page = Paginator(pages, 1).get_page(next(holding, request.GET.get("page")))
    lines = page[0]
    context = {
        "versions": versions,
        "version": version,
        "page": page,
        "kept": [("document", version.document.name)],
        "lines": (lines[0], lines[-1], len(source.written)),
        "passages": list(passages_of(source, lines, documents.notes_on(project, source.name, lines))),
        "uncovered": first_rows(documents.uncovered_problems(project), MOST_UNCOVERED),
        "has_newer_design": documents.has_newer_design(project),
    }
    return render(request, "design.html", project_context(request, project, "design") | context)


@project_view
def trace(request: Request, project: Project) -> HttpResponse:
    stage = cleaned(StageForm(request.GET))["stage"]
    # A stage is worked out for every element, so it is asked once, and gives both the count and the page.
    pks = list(traced_elements(project, stage).values_list("pk", flat=True))
    page = Paginator(pks, ROWS_A_PAGE).get_page(request.GET.get("page"))
    notes = documents.notes_of(project, elements_among(list(page)))
    context = {"stages": STAGES, "stage": stage, "page": page, "notes": notes}
    return render(request, "trace.html", project_context(request, project, "trace") | context)


def _version_named(name: str, versions: Sequence[DocumentVersion]) -> DocumentVersion:
    for version in versions:
        if name in {"", version.document.name}:
            return version
    raise NotFound(f"The plan was made from no document called {name!r}.")


@dataclass(frozen=True, kw_only=True)
class PageSection:
    line: int
    html: SafeString
    notes: Sequence[Note]
    depth: int
    """How far its list item is indented."""
    continues_table: bool

    @property
    def state(self) -> str:
        """That of the note which most needs attention."""
        states = {note.state for note in self.notes}
        return next(
            (state for state in ["uncovered", "covered", "built", "verified", "no-work"] if state in states),
            "plain",
        )


@lru_cache(maxsize=4)
def source_of(document: Document) -> PreparedText:
    return prepare(document)


def pages_of(source: PreparedText, element_starts: Sequence[int]) -> list[range]:
    """The lines of each page, counted from 1. A page ends before an element if one comes soon enough."""
    elements, starts, weight = Counter(element_starts), [1], 0
    for number, line in enumerate(source.visible, 1):
        starting = elements.get(number, 0)
        if weight > PAGE_WEIGHT and (starting or line.startswith("#") or weight > 1.3 * PAGE_WEIGHT):
            starts.append(number)
            weight = 0
        weight += len(line) + LINE_WEIGHT + ELEMENT_WEIGHT * starting
    return [range(*ends) for ends in pairwise([*starts, len(source.visible) + 1])]


def passages_of(source: PreparedText, lines: range, notes: Sequence[Note]) -> Iterator[PageSection]:
    """Every line is in one passage. Elements that start on one line share theirs."""
    starting, cuts = defaultdict(list), {lines.start, lines.stop}
    for note in notes:
        first = note.element.first_line or lines.start
        starting[first].append(note)
        cuts |= {first, min((note.element.last_line or first) + 1, lines.stop)}
    for start, stop in pairwise(sorted(cuts)):
        header = _table_header(source, start - 1)
        html = _html(source, range(start - 1, stop - 1), header)
        if html.strip() or starting[start]:
            item = _ITEM.match(source.visible[start - 1].expandtabs(4))
            depth = min((len(item[1]) + 2) // 3, 4) if item else 0
            yield PageSection(
                line=start, html=html, notes=starting[start], depth=depth, continues_table=bool(header)
            )


def _html(source: PreparedText, indexes: range, table_header: Sequence[str]) -> SafeString:
    if PurePosixPath(source.name).suffix.lower() in LANGUAGES:
        # Its indentation and its blank lines are part of what it says.
        return format_html(
            '<pre class="source"><code>{}\n</code></pre>', "\n".join(source.written[at] for at in indexes)
        )
    parts = []
    for fenced, run in groupby(indexes, source.fenced.__contains__):
        if fenced:
            parts.append(_code(source, list(run)))
        else:
            text = _outdented([*table_header, *(source.visible[at] for at in run)])
            parts.append(markdown_html(text, keep_breaks=source.name.endswith((".txt", ".text"))))
        table_header = ()
    return mark_safe("".join(parts))


def _code(source: PreparedText, indexes: Sequence[int]) -> SafeString:
    """An element may be one part of a fenced block, so the fences are not the parser's to find."""

    def is_fence(at: int) -> bool:
        at_edge = at - 1 not in source.fenced or at + 1 not in source.fenced
        return at_edge and any(fence in source.written[at] for fence in ["```", "~~~"])

    code = dedent("\n".join(source.written[at] for at in indexes if not is_fence(at))).strip("\n")
    return format_html("<pre><code>{}</code></pre>", code) if code else SafeString()


def _outdented(lines: Sequence[str]) -> str:
    """Cut from its list, a nested item would be read as indented code."""
    lines = [line.expandtabs(4) for line in lines]
    item = _ITEM.match(next(filter(str.strip, lines), ""))
    indent = len(item[1]) if item else 0
    return "\n".join(line[:indent].lstrip() + line[indent:] for line in lines)


def _table_header(source: PreparedText, at: int) -> Sequence[str]:
    """The two lines that head the table, if this line is one of its rows."""
    if at in source.fenced:
        return ()
    for above in range(at, max(at - _MOST_TABLE_ROWS, 0), -1):
        if "|" not in source.visible[above]:
            break
        if above < at and _TABLE_RULE.fullmatch(source.visible[above]):
            return source.visible[above - 1 : above + 1]
    return ()


class RemovalForm(forms.Form):
    name = forms.CharField(label="Document", strip=False)


@project_view
def documents_page(request: Request, project: Project) -> HttpResponse:
    context = project_context(request, project, "documents") | {
        "versions": current_versions(project).select_related("uploaded_by").defer("text"),
        "has_newer_design": has_newer_design(project),
        "task_lists": task_lists_in(project),
    }
    return form_page(request, "documents.html", context, lambda: _upload(request, project))


def _upload(request: Request, project: Project) -> HttpResponse:
    uploaded = _store(request, project)
    messages.success(request, f"Uploaded {listing([str(version) for version in uploaded.versions])}.")
    for notice in uploaded.notices:
        messages.warning(request, notice)
    return redirect("documents", project.slug)


def _store(request: Request, project: Project) -> Uploaded:
    """A file chosen on a document's own row is its next version, whatever the file is called."""
    name, uploads = request.POST.get("version_of"), uploads_from(request.FILES.getlist("files"))
    if not name:
        return upload_documents(request.actor, project, uploads, seen_in(request).version)
    if len(uploads) != 1:
        raise BadInput(f"A new version of {name} is one file. Choose one.")
    return upload_version(request.actor, project, name, uploads[0], seen_in(request).version)


@project_form()
@require_POST
def remove(request: Request, project: Project) -> HttpResponse:
    name = cleaned(RemovalForm(request.POST))["name"]
    remove_document(request.actor, project, name, seen_in(request).version)
    messages.success(request, f"Took {name} out of the design. Upload it again to bring it back.")
    return redirect("documents", project.slug)


class HomeForm(forms.Form):
    element = forms.CharField(label="Element", strip=False)


class ClassForm(EditForm):
    kind = forms.TypedChoiceField(label="Class", choices=choices_of(Kind), coerce=Kind)
    needs_work = forms.BooleanField(label="It needs work, so a task must cover it", required=False)
    applies_to = IdsField(
        label="Applies to",
        required=False,
        help_text="Only for a constraint: “all”, or group ids such as P1.2.",
    )


class LinkForm(forms.Form):
    task = forms.CharField(label="Task")


@project_form()
@require_POST
def link(request: Request, project: Project) -> HttpResponse:
    key, task = _element_in(request, project).key, cleaned(LinkForm(request.POST))["task"]
    linked = "unlink" not in request.POST
    set_link(
        request.actor, project, task, key, linked=linked, reason=reason_in(request), seen=seen_in(request)
    )
    return redirect(element_url(project, key))


@project_form()
@require_POST
def reclass(request: Request, project: Project) -> HttpResponse:
    found, form = _element_in(request, project), ClassForm(request.POST)

    def save() -> HttpResponse:
        reason, seen = reason_in(request), seen_in(request, form)
        reclass_element(request.actor, project, found.key, **form.edits(), reason=reason, seen=seen)
        return redirect(element_url(project, found.key))

    return form_page(request, "edit/element.html", _context(request, project, found, form), save)


def _context(request: Request, project: Project, found: Element, form: ClassForm) -> dict[str, object]:
    open_tasks = project.tasks.filter(parent=None, status__in=Status.unsettled())
    return project_context(request, project, "design") | {
        "element": found,
        "form": form,
        "links": first_rows(found.links.select_related("task").order_by("task__position"), MOST_TASKS),
        "suggested": open_tasks.values_list("key", "title")[:MOST_SUGGESTED],
    }


def _element_in(request: Request, project: Project) -> Element:
    return get_element(project, cleaned(HomeForm(request.POST or request.GET))["element"])
