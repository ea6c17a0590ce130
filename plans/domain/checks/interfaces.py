"""Checks that each interface has one maker, and that the tasks which use it come after that one."""

from collections import Counter
from collections.abc import Iterator

from plans.domain.checks.survey import Fault, Survey, TaskWithSubtasks
from plans.domain.plan import Status
from plans.text.phrases import excerpt, listing


def interface_maker(survey: Survey) -> Iterator[Fault]:
    plan = survey.plan
    used = {name for work in survey.open_work for name in _used_by(work)}
    for name, times in Counter(interface.name for interface in plan.interfaces).items():
        maker = plan.tasks_by_id.get(plan.interfaces_by_name[name].made_by)
        if times > 1:
            yield Fault(name, f"The interface “{excerpt(name)}” is defined {times} times. Keep one of them.")
        elif maker is None or (maker.status is Status.SKIPPED and name in used):
            yield Fault(name, f"No task makes the interface “{excerpt(name)}”. Name the task that does.")


def interface_order(survey: Survey) -> Iterator[Fault]:
    plan = survey.plan
    needs = [
        (work.task, name, plan.tasks_by_id.get(maker.place.top_id, maker))
        for work in survey.open_work
        for name in _used_by(work)
        if (interface := plan.interfaces_by_name.get(name))
        and (maker := plan.tasks_by_id.get(interface.made_by))
        and not maker.status.settled
        and maker.place.phase >= work.task.place.phase
    ]
    early = survey.graph.not_waiting([(user.id, maker.id) for user, _, maker in needs])
    for user, name, maker in needs:
        if (user.id, maker.id) in early:
            message = (
                f"{user.id} uses “{excerpt(name)}” and does not come after {maker.id}, which makes it. "
                "Make it wait for that task, or move one of them."
            )
            yield Fault(user.id, message, (user.id, maker.id))


def unknown_interface(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work:
        if unknown := [name for name in _used_by(work) if name not in survey.plan.interfaces_by_name]:
            message = (
                f"{work.task.id} uses {listing([f'“{excerpt(name)}”' for name in unknown])}, which the plan "
                "does not define. Correct the name, or add the interface."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def _used_by(work: TaskWithSubtasks) -> list[str]:
    return list(dict.fromkeys(name for part in work.parts for name in part.uses))
