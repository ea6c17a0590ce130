"""Every edit to a plan, as a function from one plan to the next. docs/changes.md gives the rules.

An edit refuses what is wrong in itself. What it does to the whole, such as closing a cycle, is for
`new_unwaivable` to tell.
"""

from plans.domain.edits.elements import link_element, reclass_element, unlink_element
from plans.domain.edits.groups import add_group, remove_group, rename_group
from plans.domain.edits.guards import new_unwaivable, reduces_scope
from plans.domain.edits.head import change_head
from plans.domain.edits.numbering import next_id
from plans.domain.edits.phases import add_phase, change_phase, remove_phase, reorder_phase
from plans.domain.edits.reshaping import merge_tasks, split_task
from plans.domain.edits.state import NOT_APPROVED, BuildState, find_task
from plans.domain.edits.tasks import add_task, change_task, move_task, remove_task

__all__ = [
    "NOT_APPROVED",
    "BuildState",
    "add_group",
    "add_phase",
    "add_task",
    "change_head",
    "change_phase",
    "change_task",
    "find_task",
    "link_element",
    "merge_tasks",
    "move_task",
    "new_unwaivable",
    "next_id",
    "reclass_element",
    "reduces_scope",
    "remove_group",
    "remove_phase",
    "remove_task",
    "rename_group",
    "reorder_phase",
    "split_task",
    "unlink_element",
]
