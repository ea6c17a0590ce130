from textwrap import dedent

import pytest

from plans.designs import read_design
from plans.domain.checks import check
from plans.domain.design import Document
from plans.planning.outline import plan_design


@pytest.fixture(scope="session")
def design_of():
    return lambda text: read_design([Document(name="design.md", text=dedent(text))])


@pytest.fixture(scope="session")
def plan_of(design_of):
    """Plans a text, and fails the test if the checks find an error."""

    def planned(text):
        plan = plan_design(design_of(text))
        assert [problem.message for problem in check(plan).problems if problem.level == "error"] == []
        return plan

    return planned
