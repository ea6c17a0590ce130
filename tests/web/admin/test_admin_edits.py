from plans.actions.edits import change_task
from plans.actions.tasks import complete_task
from plans.models import Dependency, Group, Invitation, Membership, Phase, Project, Task, Team
from plans.queries.history import events_of
from plans.store.loading import get_task, load_plan, task_value
from tests.scenes import review, send, statuses
from tests.web.admin.pages import Fields, at, said, staff


def value(project, key):
    return task_value(get_task(project, key))


def tasks(project, *keys):
    return project.tasks.filter(key__in=keys)


def test_saving_any_page_untouched_changes_nothing(root, build, lead):
    before = load_plan(build), events_of(build).count()
    for row in [
        build,
        build.phases.first(),
        build.tasks.first(),
        build.elements.get(),
        Group.objects.first(),
    ]:
        root.save(at(row))
    assert (load_plan(Project.objects.get()), events_of(build).count()) == before


def test_a_task_is_edited_assigned_and_moved_under_the_admins_name(root, build, member):
    typed = {"files": "a.py\n\n b.py", "acceptance": "It is stored\nIt is fast", "home": "P1.2"}
    root.save(at(get_task(build, "P1.1.1")), typed | {"assignee": "member@example.com"})
    task = value(build, "P1.1.1")
    assert (task.id, task.files, task.acceptance) == (
        "P1.2.2",
        ("a.py", "b.py"),
        ("It is\nstored", "It is fast"),
    )
    assert get_task(build, "P1.2.2").assignee == member.user
    assert set(events_of(build, task="P1.2.2").values_list("actor", "via")) == {("root@example.com", "admin")}


def test_a_phase_saves_its_rows_as_one_edit(root, build):
    """The dependency is turned round, which would be a cycle if the first row were judged alone."""
    typed = {
        "title": "Core",
        "tasks-0-depends_on": "P1.1.2",
        "tasks-1-depends_on": "",
        "tasks-2-remove": "on",
    }
    root.save(at(build.phases.first()), typed | {"tasks-5-title": "Log it", "tasks-5-home": "P1.1"})
    plan = load_plan(build)
    assert (plan.phases[0].title, plan.retired_ids) == ("Core", ("P1.2.1",))
    assert (value(build, "P1.1.1").depends_on, value(build, "P1.1.3").title) == (("P1.1.2",), "Log it")


def test_a_cycle_is_a_form_error_that_keeps_what_was_typed_and_saves_nothing(root, build, member):
    before, typed = events_of(build).count(), {"depends_on": "P1.1.2", "assignee": "member@example.com"}
    page = root.submit(at(get_task(build, "P1.1.1")), typed)
    assert "That would break the plan" in said(page)
    assert typed.items() <= Fields(page).values.items()
    assert (events_of(build).count(), get_task(build, "P1.1.1").assignee) == (before, None)


def test_a_conflict_shows_both_versions_and_saving_again_loses_no_other_field(root, build, lead):
    for row, field in [(get_task(build, "P1.1.1"), "title"), (build.phases.first(), "tasks-0-title")]:
        page = root.get(at(row))
        change_task(lead, build, "P1.1.1", {"title": "Theirs", "files": (f"{field}.py",)})
        page = root.submit(page, {field: f"My {field}"})
        assert f"theirs is “Theirs”, and yours is “My {field}”" in said(page)
        root.save(page)
        task = value(build, "P1.1.1")
        assert (task.title, task.files) == (f"My {field}", (f"{field}.py",))


def test_a_task_finished_during_the_edit_is_refused_and_then_shown_locked(root, build, lead):
    row = get_task(build, "P1.1.1")
    own, inline = root.get(at(row)), root.get(at(row.phase))
    complete_task(lead, build, "P1.1.1")
    for page, field in [(own, "title"), (inline, "tasks-0-title")]:
        page = root.submit(page, {field: "Late"})
        assert "P1.1.1 is done" in said(page)
        assert Fields(page).values[field] == "Late"
    assert 'name="_save"' not in said(root.get(at(row)))
    root.save(inline, {"tasks-1-title": "Pay it"})
    assert value(build, "P1.1.2").title == "Pay it"


def test_what_takes_a_lead_is_a_form_error_for_a_member(build, member):
    browser, row = staff(member), get_task(build, "P1.1.1")
    assert "a lead must do it" in said(browser.submit(at(row), {"covers": ""}))
    assert "This takes a lead" in said(browser.submit(at(build), {"retries": 5}))
    assert "a lead must do it" in said(browser.post(at(row, "delete"), {"post": "yes"}, follow=True))
    assert "This takes a lead" in browser.bulk("skip", [row])


def test_tasks_dependencies_groups_and_phases_are_added_and_removed(root, build):
    root.save(at(Group, "add"), {"phase": build.phases.first().pk, "title": "Audit"})
    root.save(at(Task, "add"), {"project": build.pk, "home": "P1.3", "title": "Log it"})
    new = get_task(build, "P1.3.1")
    root.save(at(Dependency, "add"), {"task": new.pk, "on": get_task(build, "P1.1.1").pk})
    root.save(at(Phase, "add"), {"project": build.pk, "title": "Later", "starts_with": "P1.3.1", "after": 2})
    assert (value(build, "P1.3.1").place.phase, value(build, "P1.3.1").depends_on) == (3, ("P1.1.1",))
    root.save(at(new.dependencies.get(), "delete"))
    assert value(build, "P1.3.1").depends_on == ()
    root.save(at(build.phases.last(), "delete"))
    root.save(at(new, "delete"))
    assert (build.phases.count(), "P1.3.1" in load_plan(build).retired_ids) == (2, True)


def test_a_dependency_on_another_project_is_refused(root, build, project):
    typed = {"task": build.tasks.first().pk, "on": project.tasks.last().pk}
    assert "different projects" in said(root.submit(at(Dependency, "add"), typed))


def test_settings_overview_and_classes_are_edited(root, build):
    root.save(at(build), {"retries": 4, "require_review": None, "risks": "Fraud\nDelay"})
    root.save(at(build.elements.get()), {"kind": "constraint", "applies_to": "all"})
    build.refresh_from_db()
    assert (build.retries, build.require_review, build.overview["risks"]) == (4, False, ["Fraud", "Delay"])
    assert build.elements.values_list("kind", "applies_to").get() == ("constraint", "all")
    root.bulk("reclass", build.elements.all(), kind="requirement")
    assert build.elements.get().kind == "requirement"


def test_bulk_completion_goes_in_order_and_names_what_it_refused(root, build):
    page = root.bulk("complete", tasks(build, "P1.1.2", "P1.1.1", "P2.1.1"))
    assert "done for 2 of 3" in page
    assert "“P2.1.1 Export the ledger”: P2.1.1" in page
    assert [key for key, status in statuses(build).items() if status == "done"] == ["P1.1.1", "P1.1.2"]


def test_a_bulk_action_asks_first_and_keeps_a_refused_value(root, build):
    ticked = {"action": "move", "_selected_action": get_task(build, "P1.1.2").pk}
    page = root.submit(root.post(at(Task, "changelist"), ticked), {"group": "P1.9"})
    assert "P1.9 is no group" in said(page)
    assert Fields(page).values["group"] == "P1.9"
    root.save(page, {"group": "P1.2"})
    assert value(build, "P1.1.2").id == "P1.2.2"


def test_tasks_are_held_skipped_assigned_merged_and_removed_in_bulk(root, build, member):
    for action, status in [("block", "blocked"), ("retry", "todo"), ("skip", "skipped"), ("reopen", "todo")]:
        root.bulk(action, tasks(build, "P1.2.1"), reason="Because.")
        assert statuses(build)["P1.2.1"] == status
    root.bulk("assign", tasks(build, "P1.1.1", "P1.1.2"), email="member@example.com")
    assert member.user.assigned_tasks.count() == 2
    root.bulk("merge", tasks(build, "P1.1.1", "P1.1.2"), title="Both")
    root.bulk("discard", tasks(build, "P1.2.1"))
    assert list(build.tasks.filter(key__regex=r"P1\.\d").values_list("title", flat=True)) == ["Both"]


def test_findings_are_promoted_and_dismissed(root, build, lead):
    send(lead, build, review("`a.py:1` The name misleads", "`b.py:9` A comment is stale", severity="Low"))
    first, second = build.findings.all()
    root.bulk("promote", [first])
    root.bulk("dismiss", [second], reason="It is meant.")
    assert list(build.findings.values_list("state", "task__key")) == [("open", "P1.F.1"), ("dismissed", None)]


def test_a_project_is_archived_and_deleted_only_by_its_name(root, build):
    root.bulk("archive", [build])
    assert "is archived" in said(root.submit(at(build.tasks.first()), {"title": "New"}))
    assert "confirm with its name" in root.bulk("delete", [build], confirmation="yes")
    root.bulk("delete", [build], confirmation="Build")
    assert not Project.objects.exists()


def test_people_are_changed_through_the_actions(root, lead, team, outsider):
    assert "the only lead" in said(root.submit(at(team.memberships.get()), {"role": "viewer"}))
    root.save(at(Membership, "add"), {"team": team.pk, "user": outsider.user.pk, "role": "viewer"})
    root.save(at(team.memberships.get(role="viewer"), "delete"))
    root.save(at(Invitation, "add"), {"team": team.pk, "email": "new@example.com", "role": "member"})
    root.save(at(Invitation.objects.get(), "delete"))
    root.save(at(Team, "add"), {"name": "Web"})
    root.save(at(lead.user), {"name": "Lead", "is_staff": "on", "is_superuser": "on", "password": "x"})
    lead.user.refresh_from_db()
    assert (lead.user.name, lead.user.is_staff, lead.user.is_superuser) == ("Lead", True, False)
    assert team.chain.events.filter(via="admin").count() == 4
    assert Team.objects.filter(name="Web").exists()
