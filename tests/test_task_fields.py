"""Every field of a task survives every way of changing or copying it. A new field is tested by being declared."""

from dataclasses import fields, replace
from enum import Enum

import pytest

from plans.actions import edits
from plans.actions.drafts import approve_plan, import_plan, restore_revision
from plans.domain import task_fields
from plans.domain.diff import diff
from plans.domain.digest import digest
from plans.domain.fingerprint import fingerprint
from plans.domain.merge.replacing import aligned
from plans.domain.plan import Interface, Origin, Task
from plans.exports import export_plan
from plans.imports import read_plan_files
from plans.planning.model.patches import Change
from plans.queries.drafts import pending_draft
from plans.store.loading import load_plan
from plans.web.admin.task_forms import TaskForm as AdminForm
from plans.web.api.edits import TaskChanges
from plans.web.api.task_data import TaskOut
from plans.web.portal.task_edits import TaskForm as PortalForm
from tests.builders import element, sound_plan, task, with_task
from tests.cast import join
from tests.scenes import drafted, plan_file

KEY, OTHER = "P1.1.2", "P1.1.3"
SET_BY_PLANNER = {"id", "status", "origin", "source_id", "former_ids"}
MUST_EXIST = {"covers": ("R1",), "references": ("R2",), "depends_on": ("P1.1.1",), "uses": ("Refund",)}


def unusual(field):
    if field.name in MUST_EXIST:
        return MUST_EXIST[field.name]
    match field.default:
        case Enum():
            return list(type(field.default))[-1]
        case bool():
            return not field.default
        case tuple():
            return (f"{field.name}.one", f"{field.name}.two")
    return f"Some {field.name}"


VALUES = {field.name: unusual(field) for field in fields(Task) if field.name not in SET_BY_PLANNER}
BARE = sound_plan(
    task("P1.1.1"),
    Task(id=KEY, title="Bare"),
    Task(id=OTHER, title="Other"),
    elements=[element("R1"), element("R2", "Refunds are rare.", "context")],
    interfaces=[Interface(name="Refund", definition="class Refund", made_by="P1.1.1")],
)
FULL = with_task(BARE, KEY, **VALUES)


def values_in(plan, key=KEY):
    return {name: getattr(plan.tasks_by_id[key], name) for name in VALUES}


def stored(project):
    project.refresh_from_db()
    return load_plan(project)


def test_an_edit_sets_every_field_and_a_restore_brings_each_back(lead):
    project = drafted(lead, FULL)
    edits.change_task(lead, project, KEY, values_in(BARE))
    assert values_in(stored(project)) == values_in(BARE)
    restore_revision(lead, project, 1)
    assert values_in(stored(project)) == VALUES


def test_a_split_keeps_what_no_part_takes(lead):
    project = drafted(lead, FULL)
    edits.split_task(lead, project, KEY, [{"title": VALUES["title"]}, {"title": "The rest"}])
    assert values_in(stored(project)) == VALUES


def test_a_merge_keeps_what_the_other_task_held(lead):
    project = drafted(lead, FULL)
    edits.merge_tasks(lead, project, [OTHER, KEY], VALUES["title"])
    assert values_in(stored(project), OTHER) == VALUES


def test_a_draft_brings_every_field(lead):
    rest = tuple(task(each.id, each.title) if each.id in {KEY, OTHER} else each for each in BARE.tasks)
    before = with_task(replace(BARE, tasks=rest), KEY, title=VALUES["title"], covers=["R1"])
    project = drafted(lead, before)
    approve_plan(lead, project)
    import_plan(lead, project, [plan_file(with_task(before, KEY, **VALUES))])
    assert pending_draft(project)
    approve_plan(lead, project)
    assert values_in(stored(project)) == VALUES


def test_another_tools_file_removes_nothing_that_it_has_no_room_for():
    its_own = {name: VALUES[name] for name in ["title", "depends_on", "complexity", "manual"]}
    imported = replace(with_task(BARE, KEY, origin=Origin.IMPORT, **its_own), elements=())
    assert values_in(aligned(imported, FULL)) == VALUES


@pytest.mark.parametrize("name", ["json", "phases", "openspec", "stages", "taskmaster"])
def test_an_export_holds_every_field(name):
    files = [(path, text.encode()) for path, text in export_plan(FULL, name).items()]
    assert values_in(read_plan_files(files).plan) == VALUES


@pytest.mark.parametrize("name", VALUES)
def test_a_change_to_any_field_is_noticed(name):
    changed = with_task(BARE, KEY, **{name: VALUES[name]})
    assert [each.field for change in diff(BARE, changed) for each in change.fields] == [name]
    assert digest(changed, with_statuses=False) != digest(BARE, with_statuses=False)
    needs_no_new_challenge = name in {"references", "owner_type", "complexity"}
    assert (fingerprint(changed) == fingerprint(BARE)) == needs_no_new_challenge


def test_a_model_can_rewrite_every_list():
    assert set(task_fields.LISTS) <= set(Change.model_fields)


def test_the_forms_and_the_api_offer_every_field(client, lead):
    client.force_login(join("root@example.com", "Operations", "lead", admin=True).user)
    row = drafted(lead, FULL).tasks.get(key=KEY)
    admin_form = client.get(f"/admin/plans/task/{row.pk}/change/").context["adminform"].form
    assert isinstance(admin_form, AdminForm)
    for offered in [PortalForm().fields, admin_form.fields, TaskChanges.model_fields, TaskOut.model_fields]:
        assert VALUES.keys() - offered.keys() == set()
