import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from plans.agents import PRESETS

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_coding_agent_on_path(tmp_path_factory):
    """No test may find, and so start, an agent that is signed in on this computer."""

    def without_agents(folder):
        if not any(Path(folder, name).exists() for name in PRESETS):
            return folder
        copy = tmp_path_factory.mktemp("path")
        for program in Path(folder).absolute().iterdir():
            if program.name not in PRESETS:
                (copy / program.name).symlink_to(program)
        return str(copy)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join(map(without_agents, os.get_exec_path())))
        yield


@pytest.fixture(scope="session")
def corpus():
    """A folder of real designs, plans and reports, with EXPECTED.json. It is not part of the repository."""
    if not os.environ.get("PLANNER_CORPUS"):
        pytest.skip("PLANNER_CORPUS is not set")
    return Path(os.environ["PLANNER_CORPUS"])


def pytest_collection_finish():
    """Searching the imported modules for garbage, again and again, would take a sixth of the tests' time."""
    gc.freeze()
    gc.set_threshold(30_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is marked by what it uses, so that none can be left out of a run by a forgotten marker."""
    by_fixture = {"db": "database", "transactional_db": "database", "corpus": "corpus"}
    by_fixture |= {"stack": "stack", "unmigrated_stack": "stack"}
    for item in items:
        for fixture in by_fixture.keys() & getattr(item, "fixturenames", ()):
            item.add_marker(by_fixture[fixture])
        if item.get_closest_marker("django_db"):
            item.add_marker("database")
