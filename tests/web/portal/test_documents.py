"""A file is read as what it is, and never takes another's place unasked."""

import pytest

from plans.queries.documents import current_versions
from tests.cast import Api, work_queued_runs
from tests.uploads import file

PAGE = "/projects/empty/documents/"
SQL = "CREATE TABLE notes (id BIGINT PRIMARY KEY, body TEXT);"
FORMS = {
    "md": f"# Notes\n\n## Schema\n\n```sql\n{SQL}\n```\n",
    "html": f"<!DOCTYPE html><html><body><h1>Notes</h1><h2>Schema</h2><pre><code>{SQL}</code></pre></body></html>",
    "sql": SQL,
}


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("md", "html", "a.md"), ("html", "md", "a.html"), ("md", "sql", "a.sql"), ("sql", "html", "a.html")],
)
def test_a_new_version_in_another_format_changes_no_table(portal, lead, empty_project, old, new, name):
    portal.post(PAGE, {"files": file(f"a.{old}", FORMS[old])})
    Api(lead).post("/projects/empty/runs", {})
    work_queued_runs()
    portal.post(PAGE, {"version_of": f"a.{old}", "files": file(f"b.{new}", FORMS[new])})

    [version] = current_versions(empty_project)
    assert (version.document.name, bytes(version.content).decode()) == (name, FORMS[new])
    assert "<h1>" not in version.text
    assert not empty_project.schema_reports.exists()


def test_a_web_page_under_a_markdown_name_is_read_as_a_web_page(lead, empty_project):
    Api(lead).post("/projects/empty/documents", {"file": file("a.md", FORMS["html"])})
    assert current_versions(empty_project).get().text.startswith("# Notes")


@pytest.mark.parametrize(
    ("names", "said"),
    [(["b.zip"], "is an archive"), (["b.md", "c.md"], "one file"), (["b.sql"], "already has a.sql")],
)
def test_a_new_version_that_cannot_be_one_is_refused(portal, empty_project, names, said):
    portal.post(PAGE, {"files": [file("a.md", FORMS["md"]), file("a.sql", SQL)]})
    assert said in portal.post(PAGE, {"version_of": "a.md", "files": [file(n, SQL) for n in names]}).text
    assert list(map(str, current_versions(empty_project))) == ["a.md v1", "a.sql v1"]


@pytest.mark.parametrize("door", ["documents", "plan/import"])
def test_two_files_of_one_name_are_refused(lead, empty_project, door):
    files = [file("tasks.md", f"# Tasks\n\n- [ ] 1. Add {what}\n") for what in ["notes", "tags"]]
    answer = Api(lead).post(f"/projects/empty/{door}", {"file": files})
    assert (answer.status_code, "Two files are called tasks.md" in answer.text) == (422, True)
