"""Planning again with unchanged documents changes nothing in a project that a release made."""

import json
import zipfile

import pytest

from plans.domain.design import Document
from plans.domain.diff import diff
from plans.domain.plan import Engine
from plans.formats.plan_json import plan_from_data
from plans.planning.job import Planning
from plans.planning.replan import replan
from tests.releases.record import DESIGN
from tests.releases.test_released_data import each_release
from tests.stack import Stack, wait_for_run


def recorded(release):
    return json.loads(zipfile.Path(release / "api.zip", "api.json").read_text())


@each_release
@pytest.mark.parametrize("engine", Engine)
@pytest.mark.parametrize("slug", ["lending", "unapproved"])
def test_no_engine_changes_the_plan_or_asks_a_model(release, engine, slug):
    """With no model and no stored answer, any call would raise."""
    plan = plan_from_data(recorded(release)["answers"][f"/projects/{slug}/plan"] | {"engine": engine})
    after = replan(Planning(documents=[Document(name="design.md", text=DESIGN)], engine=engine), plan)

    assert diff(plan, after) == ()
    assert (after.tasks, after.phases, after.questions) == (plan.tasks, plan.phases, plan.questions)


@each_release
@pytest.mark.stack
@pytest.mark.sqlite
def test_a_run_on_its_data_folder_changes_nothing(release, tmp_path):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path / "data")
    stack, project = Stack(tmp_path), "/projects/unapproved"
    try:
        api = stack.start().api(recorded(release)["token"])
        before = api.get(f"{project}/plan").json()
        run = api.post(f"{project}/runs", json={}).json()["id"]
        wait_for_run(api, f"{project}/runs/{run}")

        assert api.get(f"{project}/runs/{run}").json()["status"] == "succeeded"
        assert api.get(project).json()["standard_tasks"] is True
        assert api.get(f"{project}/plan").json() == before
        assert api.get(f"{project}/draft").status_code == 404
    finally:
        stack.stop()
