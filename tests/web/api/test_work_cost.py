"""Agents claim and complete all day, so what those two cost is held here. Times are in `benchmarks/claims.py`."""

from tests.builders import task
from tests.cast import Api
from tests.scenes import approved

TASKS = "/projects/build/tasks"


def test_a_claim_and_a_completion_make_few_queries(lead, django_assert_max_num_queries):
    approved(lead, task("P1.1.1"), task("P1.1.2", "Email the receipt", after=["P1.1.1"]))
    api = Api(lead)
    with django_assert_max_num_queries(22):
        held = api.post(f"{TASKS}/claim", {}).json()
    assert held["task"]["version"] == api.get(f"{TASKS}/P1.1.1").json()["version"]
    with django_assert_max_num_queries(22):
        done = api.post(f"{TASKS}/P1.1.1/complete", {"claim": held["claim"]}).json()
    assert (done["status"], done["version"]) == ("done", api.get(f"{TASKS}/P1.1.1").json()["version"])
