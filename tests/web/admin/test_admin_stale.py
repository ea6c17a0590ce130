"""Admin pages that have stood open while someone else changed the project."""

from plans.actions import edits
from plans.actions.tasks import assign_task
from plans.actions.teams import add_pattern, change_pattern
from plans.models import Group, Task
from plans.queries.history import events_of
from plans.store.loading import get_task, load_plan
from plans.web.admin.site import TABLES
from plans.web.admin.writing import Adding, Changing, Removing
from tests.web.admin.pages import Fields, at, said


def test_every_page_that_edits_a_plan_sends_a_version_and_takes_a_reason(root, build, lead, team):
    add_pattern(lead, team, name="Lock", keywords=["sql"], text="Lock rows.")
    for model, table in TABLES["Plans"].items():
        row = model.objects.first()
        pages = {Adding: (model, "add"), Changing: (row, "change"), Removing: (row, "delete")}
        for page in (page for kind, page in pages.items() if row and issubclass(table, kind)):
            values = Fields(root.get(at(*page))).values
            assert values["version"].isdecimal(), page
            assert {"reason", "change_reason"} & values.keys(), page
        assert Fields(root.get(at(model, "changelist"))).values["version"].isdecimal()


def test_two_editors_lines_both_stay(root, build, lead):
    page = root.get(at(get_task(build, "P1.2.1")))
    edits.change_task(lead, build, "P1.2.1", {"tests": ("One",)})
    root.save(page, {"tests": "Two", "change_reason": "More cover."})
    assert (get_task(build, "P1.2.1").tests, events_of(build).first().reason) == (
        ["One", "Two"],
        "More cover.",
    )


def test_the_overview_a_pattern_and_an_assignee_are_not_overwritten_unseen(root, build, lead, member, team):
    pattern = add_pattern(lead, team, name="Lock", keywords=["sql"], text="Lock rows.")
    pages = [root.get(at(row)) for row in (build, pattern, get_task(build, "P1.2.1"))]
    edits.change_overview(lead, build, {"goal": "Theirs"})
    change_pattern(lead, team, pattern.pk, {"text": "Theirs"})
    assign_task(lead, build, "P1.2.1", "lead@example.com")
    for page, typed in zip(
        pages, [{"goal": "Mine"}, {"text": "Mine"}, {"assignee": "member@example.com"}], strict=True
    ):
        refused = root.submit(page, typed)
        assert "theirs is" in said(refused)
        root.save(refused)
    build.refresh_from_db()
    assert (build.goal, team.patterns.get(name="Lock").text) == ("Mine", "Mine")
    assert get_task(build, "P1.2.1").assignee == member.user


def test_a_renumbered_phase_is_not_edited_removed_or_added_to(root, build, lead):
    phase = build.phases.last()
    edit, remove = root.get(at(phase)), root.get(at(phase, "delete"))
    add_group, add_task = root.get(at(Group, "add")), root.get(at(Task, "add"))
    edits.add_phase(lead, build, "Between", ["P1.2"], after=1)
    before = load_plan(build)
    for page, typed in [
        (edit, {"title": "Typed"}),
        (add_group, {"phase": phase.pk, "title": "Typed"}),
        (add_task, {"project": build.pk, "home": "P2.T", "title": "Typed"}),
    ]:
        again = root.submit(root.submit(page, typed))
        assert ("renumbered" in said(again), Fields(again).values["title"]) == (True, "Typed")
    root.submit(remove)
    assert load_plan(build) == before


def test_a_task_that_changed_after_the_list_was_read_is_not_removed(root, build, lead):
    row, page = get_task(build, "P1.2.1"), root.get(at(Task, "changelist"))
    inline = root.get(at(row.phase))
    edits.change_task(lead, build, "P1.2.1", {"title": "Needed after all"})
    asked = root.submit(page, {"action": "discard", "_selected_action": row.pk, "index": 0})
    assert "P1.2.1 has changed" in said(root.submit(asked))
    assert "P1.2.1 has changed" in said(root.submit(inline, {"tasks-2-remove": "on"}))
    assert get_task(build, "P1.2.1").status == "todo"
