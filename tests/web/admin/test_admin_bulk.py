from tests.builders import task
from tests.scenes import approved, statuses, work_all


def test_a_step_that_is_reopened_with_its_task_is_not_called_refused(lead, root):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1"))
    work_all(lead, project)
    said = root.bulk("reopen", project.tasks.all())
    assert set(statuses(project).values()) == {"todo"}
    assert "done for 4 of 4" in str(said)
