from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.domain.design import Document
from plans.domain.graph import Graph
from plans.domain.plan import Engine, Origin
from plans.planning.job import Planning
from plans.planning.phrases import phrases_in
from plans.planning.pipeline import make_plan
from plans.repository import Snapshot
from tests.cli.command_line import planner

LIBRARY = "# Cards\n\n## Card Service\n\nLocation: `shop/cards.py`\n\nIt issues a card.\n\n"
API = f"{LIBRARY}## Card Controller\n\nLocation: `shop/api.py`\n\n`POST /cards` must issue one.\n\n"
COMMAND = (
    "# Cards CLI\n\n## Issue command\n\nLocation: `cmd/cards/main.go`\n\nIt must call `POST /cards`.\n\n"
)
FOR_ALL = ["Set up CI and a security scan", "Script the deployment"]


def planned(text, files=None, **job):
    job.setdefault("standard_tasks", True)
    repository = files and Snapshot(name="shop", files=files)
    documents = [Document(name="design.md", text=text)]
    return make_plan(Planning(documents=documents, engine=Engine.BUILTIN, repository=repository, **job))


def standard(plan):
    groups = [group.id for group in plan.phases[-1].groups if group.title in {"Standard tasks", "標準タスク"}]
    return [task for task in plan.tasks if task.place.group_id in groups]


def titles(plan):
    return [task.title for task in standard(plan)]


@pytest.mark.parametrize(
    ("text", "own", "file"),
    [
        (LIBRARY, [], ".github/workflows/ci.yml"),
        (
            API,
            ["Add JSON logs, `/metrics`, `/health`, `/ready` and OpenTelemetry tracing"],
            "shop/observability.py",
        ),
        (
            COMMAND,
            ["Add `--verbose`, `--debug` and `--log-file` to the command line"],
            "internal/logoptions/logoptions.go",
        ),
    ],
    ids=["library", "api", "command"],
)
def test_they_follow_the_feature_and_add_no_problem_and_no_contract(text, own, file):
    plan = planned(text, blueprint=True, standard_tasks=False)
    bare = replace(planned(text, standard_tasks=False), blueprint=True)
    tasks = standard(plan)
    wave_of = {id_: at for at, wave in enumerate(Graph(plan).waves) for id_ in wave}

    assert titles(plan) == own + FOR_ALL[: 2 if text == API else 1]
    assert tasks[0].files[0] == file
    assert all(task.origin is Origin.STANDARD and task.acceptance for task in tasks)
    assert all(wave_of[task.id] < wave_of[tasks[0].id] for task in bare.top_level_tasks)
    assert (check(plan).problems, plan.contracts) == (check(bare).problems, bare.contracts)
    assert tuple(task for task in plan.tasks if task not in tasks) == bare.tasks
    assert len({wave_of[task.id] for task in tasks}) == 1
    assert (
        f"standard tasks that the team adds to every plan ({tasks[0].place.group_id})"
        in plan.overview.scope[-1]
    )


def test_two_that_write_the_same_file_take_turns():
    plan = planned(API + "## Command line\n\nLocation: `shop/main.py`\n\nIt must issue a card.\n")
    api, command, *_ = standard(plan)

    assert "shop/main.py" in set(api.files) & set(command.files)
    assert command.depends_on == (api.id,)


def test_what_the_design_has_or_rules_out_is_left_out():
    more = "`GET /health` must answer.\n\n## Deployment\n\nShip it on Monday.\n\n## Non-goals\n\n- OpenTelemetry\n"

    assert titles(planned(API + more)) == ["Add JSON logs, `/metrics` and `/ready`", FOR_ALL[0]]


def test_what_the_repository_has_is_left_out():
    files = {
        ".gitlab-ci.yml": "",
        "Dockerfile": "",
        "requirements.txt": "structlog",
        "shop/app.py": 'get("/metrics")',
    }
    tasks = standard(planned(API, files))

    assert [(task.title, task.files[:2]) for task in tasks] == [
        ("Add `/health`, `/ready` and OpenTelemetry tracing", ("shop/observability.py", "shop/app.py")),
        ("Set up a security scan", (".gitlab-ci.yml", "scripts/security-scan")),
    ]


def test_a_repository_with_everything_gets_no_group_and_no_wider_scope():
    files = {".github/workflows/ci.yml": "run: pip-audit", "Dockerfile": ""}

    assert planned(LIBRARY, files) == planned(LIBRARY, files, standard_tasks=False)


def test_they_are_in_the_language_of_the_design():
    plan = planned("# カード\n\n## カードサービス\n\nシステムはカードを発行しなければならない。\n")

    assert titles(plan)[-1].endswith("セキュリティスキャンを整備する")
    assert (
        phrases_in("ja").templates.keys()
        == phrases_in("zh").templates.keys()
        == phrases_in("en").templates.keys()
    )


def test_the_command_line_asks_for_them(tmp_path):
    (design := tmp_path / "design.md").write_text(LIBRARY)

    assert FOR_ALL[0] in planner("plan", design, "--standard-tasks").out
    assert FOR_ALL[0] not in planner("plan", design).out
    assert FOR_ALL[0] not in planner("plan", design, "--no-standard-tasks").out


def test_tasks_take_turns_at_a_file_that_the_project_does_not_exempt():
    text = "# Cards\n\n" + "".join(
        f"## {name} Service\n\nLocation: `README.md`\n\nIt must do the {name}.\n\n"
        for name in ("Mint", "Audit")
    )
    job = Planning(
        documents=[Document(name="design.md", text=text.replace("## Audit", "## Parts\n\n### Audit"))],
        engine=Engine.BUILTIN,
    )

    assert not check(make_plan(job), exempt_files=()).ok
    assert check(make_plan(replace(job, exempt_files=())), exempt_files=()).ok
