import pytest

from plans.models import Task
from plans.queries.prepared import prepared
from tests.builders import task
from tests.scenes import approved, at_once


def by_keys(project, keys):
    return Task.objects.filter(project=project, key__in=keys).select_related("phase")


@pytest.mark.django_db(transaction=True)
def test_a_prepared_query_gives_what_the_orm_does_from_any_thread(lead):
    project = approved(lead, *(task(f"P1.1.{n}") for n in range(1, 41)))
    lists = [[], ["'; --"], ["P1.1.1"], ["P1.1.2"], ["P1.1.2", "P1.1.2"], [f"P1.1.{n}" for n in range(1, 41)]]
    fast = prepared(by_keys)

    def told(rows):
        return [(row.key, row.acceptance, row.manual, row.phase.started_at) for row in rows]

    assert at_once(lambda keys: told(fast(project.pk, keys)), lists) == [
        told(by_keys(project, keys)) for keys in lists
    ]


def test_a_query_that_alters_its_argument_is_refused(db):
    with pytest.raises(TypeError, match="cannot be prepared"):
        prepared(lambda start: Task.objects.filter(key__startswith=start))("P1")
