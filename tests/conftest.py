import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """A folder of real designs, plans and reports, with EXPECTED.json. It is not part of the repository."""
    if not os.environ.get("PLANNER_CORPUS"):
        pytest.skip("PLANNER_CORPUS is not set")
    return Path(os.environ["PLANNER_CORPUS"])
