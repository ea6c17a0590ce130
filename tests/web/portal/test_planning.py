import io
import zipfile
from dataclasses import replace

import pytest

from plans.models import DocumentVersion, Project, Run
from tests.cast import work_queued_runs
from tests.web.portal.arrange import HTMX, call_in, file

NEW = "/projects/new/"


def test_the_sample_is_one_click_and_its_run_leads_to_the_plan(portal):
    run = portal.post(NEW, {"sample": "1"}).url
    assert portal.get("/projects/refunds-sample/").url == run
    assert "data-live" in portal.get(run).text
    work_queued_runs()
    ended = portal.get(run, headers=HTMX).text
    assert "Open the plan" in ended
    assert "data-live" not in ended
    for page in ["", "review/"]:
        assert "replay a model's recorded answers" in portal.get(f"/projects/refunds-sample/{page}").text
    assert Project.objects.get().objections.exists()


def test_a_new_project_takes_its_options_and_its_repository(portal):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("README.md", "A shop.")
        archive.writestr("shop/gifts.py", "def wrap(): ...")
    text = "# Gifts\n\n## Requirements\n\n- FR-1: `shop/gifts.py` must wrap gifts, with `shop/paper.py`."
    portal.post(NEW, {"text": text, "blueprint": "on", "repository": file("shop.zip", packed.getvalue())})
    work_queued_runs()
    project = Project.objects.get()
    assert (project.blueprint, project.standard_tasks) == (True, False)
    assert "shop.zip" in portal.get("/projects/gifts/settings/").text
    task = project.tasks.filter(files__path="shop/gifts.py").first()
    assert dict(portal.get(task.get_absolute_url()).context["files"])["shop/gifts.py"] == "existing"


def test_pasted_text_is_planned_with_its_branch_and_guidance(portal):
    given = {"text": "# Gifts\n\nThe shop must wrap gifts.", "branch": "gifts", "guidance": "Use paper."}
    assert "/projects/gifts/runs/" in portal.post(NEW, given, headers=HTMX)["HX-Redirect"]
    assert Project.objects.values_list("branch", "guidance").get() == ("gifts", "Use paper.")


def test_the_page_says_which_engine_will_plan(portal, monkeypatch):
    assert "No model is connected" in portal.get(NEW).text
    monkeypatch.setenv("PLANNER_MODEL", "ollama:small")
    assert "<code>ollama:small</code> will plan" in portal.get(NEW).text


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (bytes(range(256)), "binary"), (b"word " * 300, "too large")]
)
def test_a_bad_file_is_named_with_its_cause_and_nothing_is_stored(portal, settings, content, cause):
    settings.LIMITS = replace(settings.LIMITS, file_bytes=1000)

    def send(**options):
        files = [file("good.md", b"The shop must wrap gifts."), file("bad.md", content)]
        return portal.post(NEW, {"files": files, "guidance": "Use paper."}, **options)

    message = send(headers=HTMX)
    assert message.status_code in {413, 422}
    assert message.text.startswith("bad.md")
    assert cause in message.text
    assert "Use paper.</textarea>" in send().text
    assert not Project.objects.exists()
    assert not DocumentVersion.objects.exists()


def test_no_design_at_all_says_what_to_do(portal):
    assert "Drop a file, or paste its text" in portal.post(NEW, {"text": " "}).text


def test_a_run_is_cancelled_and_resumed(portal):
    run = portal.post(NEW, {"sample": "1"}).url
    assert "The run was cancelled" in portal.post(f"{run}cancel/", follow=True).text
    assert portal.post(f"{run}cancel/").status_code == 409
    assert "Waiting for a worker" in portal.post(f"{run}resume/", follow=True).text


def test_a_long_call_says_that_it_is_cut_and_downloads_whole(portal, project):
    run = project.runs.get()
    address = f"{run.get_absolute_url()}calls/{call_in(run, prompt='x' * 40_000 + 'END').pk}/"
    assert address in portal.get(run.get_absolute_url()).text
    assert "first 30,000 of 40,003 characters" in portal.get(address).text
    assert "xEND" in portal.get(f"{address}text/").text


def test_a_new_version_leaves_the_margin_on_the_planned_one_until_the_next_run(portal, project):
    portal.post("/projects/refunds/documents/", {"files": file("design.md", b"The shop must wrap gifts.")})
    before = portal.get("/projects/refunds/design/").text
    assert "The design has changed" in before
    assert "wrap gifts" not in before
    portal.post("/projects/refunds/runs/new/", {"afresh": "1"})
    assert Run.objects.first().afresh
    work_queued_runs()
    after = portal.get("/projects/refunds/design/").text
    assert "The design has changed" not in after
    assert "wrap gifts" in after
    assert "uploaded version 2 of design.md" in portal.get("/projects/refunds/history/").text


def test_a_document_is_replaced_by_a_file_of_any_name_or_taken_out(portal, project):
    given = {"version_of": "design.md", "files": file("design (2).md", b"The shop must wrap gifts.")}
    assert "Uploaded design.md v2" in portal.post("/projects/refunds/documents/", given, follow=True).text
    page = portal.post("/projects/refunds/documents/remove/", {"name": "design.md"}, follow=True)
    assert [str(version) for version in page.context["versions"]] == ["requirements.md v1"]


def test_a_project_with_no_design_asks_for_one(portal, empty_project):
    for address in ["/projects/empty/", "/projects/empty/design/"]:
        assert "There is no design yet" in portal.get(address, follow=True).text
