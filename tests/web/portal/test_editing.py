import pytest

from plans.actions.drafts import approve_plan
from plans.actions.edits import change_task
from plans.store.loading import load_plan
from tests.cast import SAMPLE, work_queued_runs
from tests.web.portal.arrange import HTMX, file, planned
from tests.web.portal.examples import challenged_plan

PLAN = "/projects/chosen/"
EDIT = f"{PLAN}tasks/P1.1.1/edit/"


@pytest.fixture
def chosen(lead, team):
    return planned(lead, team, challenged_plan())


def filled(page):
    """What a browser would send from the page's form, untouched."""
    fields = [field for field in page.context["form"] if field.value()]
    shown = {name: field.value() for field in fields for name in (field.name, field.html_initial_name)}
    return shown | {"version": page.context["page_version"]}


def test_a_cycle_is_refused_and_what_was_typed_stays(portal, chosen):
    page = portal.post(EDIT, filled(portal.get(EDIT)) | {"title": "Typed", "depends_on": "P1.1.2"})
    assert (page.status_code, 'value="Typed"' in page.text) == (409, True)
    assert "would break the plan" in page.text


def test_a_conflict_shows_both_versions_and_loses_neither(portal, lead, chosen):
    mine = filled(portal.get(EDIT)) | {"title": "Mine"}
    change_task(lead, chosen, "P1.1.1", {"title": "Theirs", "objective": "Their objective."})
    page = portal.post(EDIT, mine)
    assert '<del class="whole">Theirs</del><ins class="whole">Mine</ins>' in page.text
    portal.post(EDIT, page.context["form"].data)
    assert chosen.tasks.values_list("title", "objective").get(key="P1.1.1") == ("Mine", "Their objective.")


def test_a_passage_gets_a_task_a_link_or_another_class(portal, chosen):
    new = f"{PLAN}tasks/new/?element=R2"
    made = portal.post(new, filled(portal.get(new)) | {"title": "Log refunds", "home": "P1.1"})
    assert made.url == f"{PLAN}tasks/P1.1.3/"
    portal.post(f"{PLAN}design/element/link/", {"element": "R2", "task": "P1.1.2"})
    assert [task.id for task in load_plan(chosen).tasks if "R2" in task.covers] == ["P1.1.2", "P1.1.3"]
    form = filled(portal.get(f"{PLAN}design/element/?element=R2"))
    portal.post(f"{PLAN}design/element/class/", form | {"element": "R2", "kind": "context"})
    assert not chosen.elements.get(key="R2").needs_work


def test_tasks_groups_and_phases_are_reshaped(portal, chosen):
    parts = {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 0, "form-0-title": "Ask", "form-1-title": "Pay"}
    for address, given, said in [
        ("tasks/P1.1.2/split/", parts, "Split into P1.1.2 and P1.1.3"),
        ("tasks/P1.1.2/merge/", {"others": "P1.1.3"}, "Merged P1.1.3 into P1.1.2"),
        ("phases/1/groups/", {"title": "Paying"}, "Added P1.2"),
        ("tasks/P1.1.2/move/", {"home": "P1.2"}, "P1.1.2 is now P1.2.1"),
        ("phases/new/", {"title": "Later", "starts_with": "P1.2"}, "Added phase 2"),
        ("phases/2/", {"title": "Much later", "number": 2, "initial-number": 2}, "Much later"),
        ("overview/", {"title": "Refunds", "risks": "Fraud\r\nDelay"}, "<li>Delay</li>"),
        ("tasks/P2.1.1/remove/", {}, "Removed P2.1.1"),
    ]:
        assert said in portal.post(PLAN + address, given, follow=True).text, address
    assert "Much later" in portal.get(f"{PLAN}changes/compare/?old=1").text
    assert "Restored revision 1" in portal.post(f"{PLAN}changes/1/restore/", follow=True).text


def test_a_changed_design_waits_as_a_draft_with_its_differences(portal, lead, project):
    approve_plan(lead, project)
    plan, text = (
        "/projects/refunds/",
        (SAMPLE / "requirements.md").read_bytes().replace(b"90 days", b"60 days"),
    )
    portal.post(f"{plan}documents/", {"files": file("requirements.md", text)})
    portal.post(f"{plan}runs/new/")
    work_queued_runs()
    for page in ["changes/", "changes/compare/?document=requirements.md&old=1"]:
        shown = portal.get(plan + page).text
        assert "<del>90</del><ins>60</ins>" in shown
        assert "Tasks that this affects" in shown
    assert "Approve the draft" in portal.get(f"{plan}review/").text
    assert "No draft is pending" in portal.post(f"{plan}changes/reject/", follow=True).text


def test_a_project_starts_from_a_plan_or_a_task_list_among_its_documents(portal):
    tasks = b"# Gifts\n\n" + b"".join(b"- [ ] %d. Wrap gift %d\n" % (n, n) for n in range(1, 7))
    assert (
        "Imported"
        in portal.post("/projects/new/import/", {"plan": file("tasks.md", tasks)}, follow=True).text
    )
    both = {
        "plan": file("tasks.md", tasks),
        "files": file("design.md", b"It must print cards."),
        "name": "Both",
    }
    portal.post("/projects/new/import/", both)
    assert "print cards" in portal.get("/projects/both/design/").text
    portal.post("/projects/new/", {"files": file("tasks.md", tasks), "name": "Listed"})
    work_queued_runs()
    assert "Import it as the plan" in portal.get("/projects/listed/documents/").text
    assert (
        "Wrap gift 6"
        in portal.post("/projects/listed/import/document/", {"name": "tasks.md"}, follow=True).text
    )


def test_a_project_is_renamed_archived_and_deleted(portal, chosen):
    page = f"{PLAN}settings/"
    portal.post(page, filled(portal.get(page)) | {"name": "Gifts"})
    portal.post(f"{page}archive/")
    assert ("Gifts" in portal.get("/").text, "Gifts" in portal.get("/?archived").text) == (False, True)
    assert portal.post(f"{page}delete/", {"confirmation": "yes"}, headers=HTMX).status_code == 422
    assert "Deleted Gifts" in portal.post(f"{page}delete/", {"confirmation": "Gifts"}, follow=True).text
