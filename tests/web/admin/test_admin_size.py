from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext

from plans.models import Dependency, Element, Event, Group, Phase, Project, Revision, Run, Task
from plans.store.loading import get_task
from plans.store.saving import plan_writes
from tests.builders import element, sound_plan, task
from tests.scenes import drafted
from tests.web.admin.pages import at, staff


def plan_of(size):
    """One phase holds them all, and each task waits for the one before."""
    keys = [f"P1.{1 + n // 25}.{1 + n % 25}" for n in range(size - 2)]
    tasks = [task(key, f"Step {n}", after=keys[max(n - 1, 0) : n]) for n, key in enumerate(keys)]
    return sound_plan(*tasks, elements=[element(f"R{n}") for n in range(size // 20 + 2)])


def queries(browser, project):
    lists = [Project, Phase, Group, Task, Dependency, Element, Event, Run, Revision]
    pages = [
        "/admin/",
        *(at(model, "changelist") for model in lists),
        *(at(row) for row in [project, project.phases.get(), get_task(project, "P1.1.2")]),
        *(at(model, "add") for model in [Task, Dependency]),
        f"{at(project.phases.get())}?page=99",
        "/admin/autocomplete/?app_label=plans&model_name=dependency&field_name=on&term=step",
    ]
    counts = []
    ContentType.objects.clear_cache()
    for page in pages:
        with CaptureQueriesContext(connection) as captured:
            response = browser.get(page)
        assert (response.status_code, len(response.content) < 200_000) == (200, True), page
        if page.partition("?")[0].count("/") == 4:  # A list.
            assert not [query for query in captured if '"contracts"' in query["sql"]], page
        counts.append(len(captured))
    return counts


def test_5000_tasks_take_as_many_queries_as_5(lead):
    browser, project = staff(lead), drafted(lead, plan_of(5))
    few = queries(browser, project)
    plan_writes(project, plan_of(5000)).run(
        project
    )  # The rows alone: an import would check and copy them too.
    assert (project.tasks.count(), queries(browser, project)) == (5000, few)


def test_a_full_page_of_a_later_part_of_a_phase_saves(root, lead):
    project = drafted(lead, plan_of(120))
    root.save(f"{at(project.phases.get())}?page=2", {"tasks-49-title": "The hundredth"})
    assert get_task(project, "P1.4.25").title == "The hundredth"
