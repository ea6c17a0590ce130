"""Every edit to a plan, as a function from one plan to the next. docs/reference/changes.md gives the rules.

An edit refuses input that is wrong in itself. To learn whether it broke the plan as a whole, say by closing a
cycle, call `new_unwaivable` afterwards.
"""

from plans.domain.edits.elements import link_element, reclass_element, unlink_element
from plans.domain.edits.groups import add_group, change_head, remove_group, rename_group
from plans.domain.edits.guards import new_unwaivable, reduces_scope
from plans.domain.edits.interfaces import (
    add_interface,
    affected_by,
    change_interface,
    find_interface,
    remove_interface,
)
from plans.domain.edits.phases import add_phase, change_phase, remove_phase, reorder_phase
from plans.domain.edits.state import NOT_APPROVED, BuildState, find_task
from plans.domain.edits.tasks import (
    MENDABLE,
    add_task,
    change_task,
    mend_task,
    merge_tasks,
    move_task,
    remove_task,
    split_task,
)

__all__ = [
    "MENDABLE",
    "NOT_APPROVED",
    "BuildState",
    "add_group",
    "add_interface",
    "add_phase",
    "add_task",
    "affected_by",
    "change_head",
    "change_interface",
    "change_phase",
    "change_task",
    "find_interface",
    "find_task",
    "link_element",
    "mend_task",
    "merge_tasks",
    "move_task",
    "new_unwaivable",
    "reclass_element",
    "reduces_scope",
    "remove_group",
    "remove_interface",
    "remove_phase",
    "remove_task",
    "rename_group",
    "reorder_phase",
    "split_task",
    "unlink_element",
]
