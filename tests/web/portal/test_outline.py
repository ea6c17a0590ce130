import pytest

from plans.actions.documents import Upload
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.domain.plan import Engine
from tests.builders import sound_plan
from tests.web.portal.arrange import planned


@pytest.mark.parametrize(("engine", "is_outline"), [(Engine.BUILTIN, True), (Engine.MODEL, False)])
def test_only_an_outline_offers_a_model_beside_its_verdict(client, lead, team, engine, is_outline):
    planned(lead, team, sound_plan(engine=engine))
    client.force_login(lead.user)
    page = client.get("/projects/chosen/").text
    assert ("rules cannot judge" in page, "Plan it with a model" in page) == (is_outline, is_outline)


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("design.md", "# Design Document: Lockers\n## Renting\nRent one.", "Lockers"),
        ("specs/lockers/docs/design.md", "# Design\n## Renting\nRent one.", "lockers"),
        ("lockers.md", "# Design\n## Renting\nRent one.", "lockers"),
        ("design.md", "# Design\n## Components\n### Locker Service\nRent one.", "Locker Service"),
        ("requirements.md", "A tenant can rent a locker.", "A tenant can rent a locker"),
    ],
)
def test_a_project_is_named_after_its_feature_or_folder(lead, team, file, text, name):
    run = plan_new_project(lead, team, ProjectSettings(name=""), [Upload(file, text.encode())])
    assert run.project.name == name
