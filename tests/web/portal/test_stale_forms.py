"""Forms that are sent from a page which has stood open while someone else changed the project."""

import re
from dataclasses import replace
from html import unescape
from types import SimpleNamespace

import pytest
from django.urls import resolve

from plans.actions import edits
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan
from plans.actions.projects import change_project
from plans.actions.runs import start_run
from plans.actions.teams import add_pattern, change_pattern
from plans.domain.plan import Status
from plans.queries.history import events_of
from plans.store.loading import get_task, load_plan, task_value
from plans.web.portal.urls import project_patterns, task_patterns, urlpatterns
from tests.builders import element, sound_plan, task
from tests.cast import work_queued_runs
from tests.scenes import drafted, plan_file
from tests.web.admin.pages import Fields
from tests.web.portal.arrange import HTMX

P = "/projects/build/"
EDIT, RESHAPE = f"{P}tasks/P1.1.1/edit/", f"{P}tasks/P1.2.1/reshape/"
ELEMENT = f"{P}design/element/?element=R1"


def five_phases():
    first = task("P1.1.1", covers=["R1"], acceptance=["It is\nstored", "It takes 30 days"])
    later = [task(f"P{number}.1.1", f"Work {number}") for number in range(2, 6)]
    return sound_plan(first, task("P1.1.2"), task("P1.2.1"), *later, elements=[element("R1")])


@pytest.fixture
def build(lead):
    return drafted(lead, five_phases())


def forms_in(page):
    """Each form that posts: its address, and what a browser would send from it untouched."""
    for html in re.findall(r'<form method="post"[^>]*? action=.*?</form>', page.text, re.DOTALL):
        yield unescape(re.search(r' action="(.*?)"', html)[1]), Fields(SimpleNamespace(text=html)).values


@pytest.fixture
def opened(portal):
    """Opens a page, and gives a function that sends one of its forms later."""

    def open_form(page, action="", **holding):
        page = portal.get(page) if isinstance(page, str) else page
        action = action or page.wsgi_request.get_full_path()
        address, values = next(
            form for form in forms_in(page) if form[0].endswith(action) and holding.items() <= form[1].items()
        )

        def send(headers=None, **typed):
            return portal.post(address, values | typed, headers=headers)

        return send

    return open_form


def value(project, key="P1.1.1"):
    return task_value(get_task(project, key))


def titles(project):
    return list(project.phases.values_list("title", flat=True))


def test_every_edit_form_sends_a_version_and_takes_a_reason(portal, lead, team, build):
    pattern = add_pattern(lead, team, name="Lock", keywords=["sql"], text="Lock rows.")
    modules = {"task_edits", "plan_edits", "elements", "project_settings", "patterns", "bulk"}
    routes = {
        route.name
        for route in [*project_patterns, *task_patterns, *urlpatterns]
        if hasattr(route, "name") and route.callback.__module__.rpartition(".")[2] in modules
    }
    only_pages = {"reshape_task", "edit_element", "patterns"}
    no_edits = {"revise", "propose_split", "archive_project", "delete_project", "finding_as_pattern"}
    pages = [P, EDIT, RESHAPE, ELEMENT, *(P + at for at in ["tasks/new/", "overview/", "settings/"])]
    pages += [f"{P}phases/new/", f"{P}phases/2/"]
    pages += [f"/settings/patterns/{at}" for at in ["", "shop/new/", f"shop/{pattern.pk}/"]]
    found = set()
    for address, values in (form for page in pages for form in forms_in(portal.get(page))):
        if (name := resolve(address.partition("?")[0]).url_name) in routes - no_edits:
            assert values["version"].isdecimal(), name
            assert ("change_reason" if name == "edit_phase" else "reason") in values, name
            found.add(name)
    assert found == routes - only_pages - no_edits


@pytest.mark.parametrize(
    ("page", "action", "typed"),
    [
        (EDIT, "", {"title": "New"}),
        (f"{P}tasks/new/", "", {"title": "New", "home": "P1.1"}),
        (RESHAPE, "move/", {"home": "P1.1"}),
        (RESHAPE, "split/", {"form-0-title": "A", "form-1-title": "B"}),
        (RESHAPE, "merge/", {"others": "P1.1.2"}),
        (RESHAPE, "remove/", {}),
        (ELEMENT, "link/", {"unlink": "1"}),
        (ELEMENT, "class/", {"kind": "component"}),
        (f"{P}overview/", "", {"goal": "New"}),
        (f"{P}settings/", "", {"retries": 7}),
        (f"{P}phases/new/", "", {"title": "New", "starts_with": "P1.2"}),
        (f"{P}phases/2/", "", {"title": "New", "reason": "", "change_reason": "Because."}),
        (f"{P}phases/2/", "groups/", {"title": "New"}),
        (f"{P}phases/2/", "remove/", {}),
    ],
)
def test_an_edits_reason_is_in_the_history(opened, build, page, action, typed):
    assert opened(page, action)(**{"reason": "Because."} | typed).status_code == 302
    assert events_of(build).first().reason == "Because."


def test_two_editors_each_add_a_line_and_both_stay(opened, build):
    first, second = opened(EDIT), opened(EDIT)
    first(acceptance="It is stored\nIt takes 30 days\nOne", depends_on="P1.1.2", title="Theirs")
    assert second(acceptance="It is stored\nIt takes 30 days\nTwo", depends_on="P1.2.1").status_code == 302
    now = value(build)
    assert now.acceptance == ("It is\nstored", "It takes 30 days", "One", "Two")
    assert (now.title, now.depends_on) == ("Theirs", ("P1.1.2", "P1.2.1"))


def test_saving_again_after_a_conflict_keeps_their_lines_and_meets_a_third_edit(opened, lead, build):
    first, second = opened(EDIT), opened(EDIT)
    first(title="Theirs", tests="One")
    refused = second(title="Mine", tests="Two")
    assert (refused.status_code, value(build).title) == (409, "Theirs")
    edits.change_task(lead, build, "P1.1.1", {"title": "A third"})
    refused = opened(refused)()
    assert '<del class="whole">A third</del><ins class="whole">Mine</ins>' in refused.text
    opened(refused)()
    assert (value(build).title, value(build).tests) == ("Mine", ("One", "Two"))


def test_two_rewordings_of_one_line_are_a_conflict(opened, build):
    first, second = opened(EDIT), opened(EDIT)
    first(acceptance="It is stored\nIt takes 14 days")
    refused = second(acceptance="It is stored\nIt takes 7 days")
    assert (refused.status_code, value(build).acceptance[1:]) == (409, ("It takes 14 days",))
    assert Fields(refused).values["acceptance"] == "It is stored\nIt takes 14 days\nIt takes 7 days"


def test_a_dependency_that_has_moved_can_still_be_taken_out(opened, lead, build):
    edits.change_task(lead, build, "P1.1.1", {"depends_on": ("P1.1.2",)})
    send = opened(EDIT)
    edits.move_task(lead, build, "P1.1.2", "P1.2")
    send(depends_on="")
    assert value(build).depends_on == ()


@pytest.mark.parametrize(
    ("page", "text", "lines"),
    [
        ("overview/", "goal", "risks"),
        ("phases/2/", "title", "exit_criteria"),
        ("settings/", "branch", "exempt_files"),
    ],
)
def test_other_forms_merge_lines_and_refuse_a_clash(opened, portal, build, page, text, lines):
    first, second = opened(P + page), opened(P + page)
    first(**{text: "theirs", lines: "One"})
    refused = second(HTMX, **{text: "mine", lines: "Two"})
    assert '<del class="whole">theirs</del><ins class="whole">mine</ins>' in refused.text
    assert dict(forms_in(portal.get(P + page)))[P + page][text] == "theirs"
    opened(refused)()
    saved = dict(forms_in(portal.get(P + page)))[P + page]
    assert (saved[text], saved[lines]) == ("mine", "One\nTwo")


def test_a_setting_that_was_left_alone_stays_as_the_other_lead_set_it(opened, lead, build):
    send = opened(f"{P}settings/")
    change_project(lead, build, {"require_review": False, "retries": 5})
    opened(send(retries=6))()
    build.refresh_from_db()
    assert (build.require_review, build.retries) == (False, 6)


def test_a_pattern_is_merged_and_a_changed_one_is_not_removed(opened, lead, team):
    pattern = add_pattern(lead, team, name="Lock", keywords=["sql"], text="Lock rows.")
    edit, remove = (
        opened(f"/settings/patterns/shop/{pattern.pk}/"),
        opened("/settings/patterns/", f"/{pattern.pk}/remove/"),
    )
    change_pattern(lead, team, pattern.pk, {"keywords": ["sql", "orm"], "text": "Theirs."})
    assert [remove().status_code, edit(text="Mine.").status_code] == [409, 409]
    edit(keywords="sql, redis")
    assert team.patterns.values_list("keywords", "text").get(name="Lock") == (
        ["sql", "orm", "redis"],
        "Theirs.",
    )


def test_two_leads_remove_phase_3_and_only_it_goes(opened, build):
    first, second = (opened(f"{P}phases/3/", "remove/") for _ in range(2))
    assert (first().status_code, second().status_code) == (302, 409)
    assert titles(build) == ["Part 1", "Part 2", "Part 4", "Part 5"]


def test_a_page_left_open_never_renames_the_wrong_phase(opened, lead, build):
    third, second = opened(f"{P}phases/3/"), opened(f"{P}phases/2/")
    edits.remove_phase(lead, build, 3)
    refused = third(title="Typed")
    assert ("Part 4" in refused.text, Fields(refused).values["exit_criteria"]) == (True, "")
    assert 'value="Typed"' in refused.text
    assert (opened(refused)().status_code, second(title="Still second").status_code) == (409, 302)
    assert titles(build) == ["Part 1", "Still second", "Part 4", "Part 5"]


@pytest.mark.parametrize(
    ("page", "action", "typed"),
    [
        (f"{P}phases/3/", "groups/", {"group": "", "title": "New"}),
        (f"{P}phases/3/", "groups/", {"group": "P3.T", "title": "New"}),
        (f"{P}phases/3/", "", {"exit_criteria": "New"}),
        (f"{P}phases/5/", "", {"number": 3}),
        (f"{P}phases/new/", "", {"title": "New", "starts_with": "P1.2", "after": 3}),
        (f"{P}tasks/new/", "", {"title": "New", "home": "P3.T"}),
        (RESHAPE, "move/", {"home": "P3.T"}),
    ],
)
def test_a_number_that_means_another_phase_now_is_refused(opened, lead, build, page, action, typed):
    send = opened(page, action)
    edits.change_phase(lead, build, 3, {}, to=4)
    before, refused = load_plan(build), send(**typed)
    assert (refused.status_code, "renumbered" in refused.text, load_plan(build)) == (409, True, before)


def test_a_group_that_was_renamed_or_replaced_is_not_renamed_or_removed(opened, lead, build):
    edits.add_group(lead, build, 1, "Empty")
    send = opened(f"{P}phases/1/", "groups/", group="P1.3")
    edits.rename_group(lead, build, "P1.3", "Theirs")
    assert [send(title="Mine").status_code, send(remove="1").status_code] == [409, 409]
    send = opened(f"{P}phases/1/", "groups/", group="P1.3")
    edits.remove_group(lead, build, "P1.3")
    assert edits.add_group(lead, build, 1, "Another") == "P1.3"
    assert [send(title="Mine").status_code, send(remove="1").status_code] == [409, 409]


@pytest.mark.parametrize(
    ("action", "typed", "changed"),
    [
        ("remove/", {}, "P1.2.1"),
        ("move/", {"home": "P1.1"}, "P1.2.1"),
        ("split/", {"form-0-title": "A", "form-1-title": "B"}, "P1.2.1"),
        ("merge/", {"others": "P1.1.2"}, "P1.2.1"),
        ("merge/", {"others": "P1.1.2"}, "P1.1.2"),
    ],
)
def test_a_task_that_has_changed_is_not_reshaped(opened, member, build, action, typed, changed):
    send = opened(RESHAPE, action)
    edits.add_task(member, build, changed, {"title": "A step that the lead has not seen"})
    refused = send(**typed)
    assert (refused.status_code, "member@example.com added" in refused.text) == (409, True)
    send = opened(RESHAPE, action)
    edits.change_task(member, build, "P1.1.1", {"title": "Elsewhere"})
    assert send(**typed).status_code == 302


def test_a_bulk_action_or_a_skip_does_not_reach_a_task_that_its_sender_has_not_seen(opened, lead, build):
    approve_plan(lead, build)
    bulk, skip = opened(P, "bulk/"), opened(f"{P}tasks/P1.2.1/", "skip/")
    edits.merge_tasks(lead, build, ["P1.1.2", "P1.2.1"])
    assert bulk(verb="skip", task=["P1.1.2"], reason="Not needed").status_code == 409
    assert skip(reason="Not needed").status_code == 409
    assert not build.tasks.filter(status="skipped").exists()


def test_an_id_that_means_another_task_in_a_new_plan_is_refused(opened, lead, build):
    edit, remove = opened(f"{P}tasks/P2.1.1/edit/"), opened(f"{P}tasks/P2.1.1/reshape/", "remove/")
    assign = opened(f"{P}tasks/P2.1.1/", "assign/")
    plan = five_phases()
    other = [replace(each, title="Print gift cards") if each.id == "P2.1.1" else each for each in plan.tasks]
    import_plan(lead, build, [plan_file(replace(plan, tasks=tuple(other)))])
    before = load_plan(build)
    answers = [edit(tests="Mine"), remove(), assign(email="lead@example.com")]
    assert {answer.status_code for answer in answers} <= {404, 409}
    assert (load_plan(build), build.tasks.exclude(assignee=None).count()) == (before, 0)


@pytest.mark.parametrize("approve", [False, True])
def test_an_element_id_that_a_new_design_gave_to_another_passage_is_refused(
    opened, lead, empty_project, approve
):
    def plan_from(*rules):
        lines = "".join(f"- FR-00{n}: The shop must {rule}.\n" for n, rule in enumerate(rules, 1))
        upload_documents(
            lead, empty_project, [Upload("design.md", f"# Shop\n\n## Requirements\n\n{lines}".encode())]
        )
        start_run(lead, empty_project)
        work_queued_runs()
        if approve:
            approve_plan(lead, empty_project)

    plan_from("refund paid orders", "email each receipt")
    page = "/projects/empty/design/element/?element=FR-002"
    reclass, link = opened(page, "class/"), opened(page, "link/")
    add = opened("/projects/empty/tasks/new/?element=FR-002")
    plan_from("refund paid orders", "wrap gifts in paper", "email each receipt")
    for refused in [reclass(kind="context"), link(task="P1.T.1"), add(title="Email it", home="P1.1")]:
        assert (refused.status_code, "email each receipt" in refused.text) == (409, True)
    assert empty_project.elements.get(key="FR-002").needs_work


def test_an_imported_done_tasks_wrong_ids_are_mended_one_at_a_time(opened, portal, lead):
    wrong = task("P1.1.1", status=Status.DONE, covers=["R9", "R8"], after=["P7.1.1"])
    build = drafted(lead, sound_plan(wrong, task("P1.1.2"), elements=[element("R1")]))
    assert EDIT in portal.get(f"{P}tasks/P1.1.1/").text
    for typed in [{"covers": "R1\nR8"}, {"depends_on": ""}, {"covers": "R1"}]:
        assert opened(EDIT)(**typed).status_code == 302
    approve_plan(lead, build)
    assert (value(build).status, value(build).covers) == ("done", ("R1",))
    assert opened(EDIT)(covers="").status_code == 409
