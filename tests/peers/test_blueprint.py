import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from openapi_spec_validator import OpenAPIV31SpecValidator

from plans.cli.output import OutFolder
from plans.designs import load_paths, read_design
from plans.domain.checks import check
from plans.domain.contracts import Body, Column, Contracts, Endpoint, Parameter, Table
from plans.domain.design import Document
from plans.exports import export_plan
from plans.planning.contracts import with_contracts
from plans.planning.outline import plan_design
from tests.blueprint.contracts.samples import OPENAPI, PRISMA, SWAGGER
from tests.builders import plan
from tests.exports.samples import AWKWARD
from tests.peers.tools import PEERS, run_peer

pytestmark = pytest.mark.peer


@pytest.fixture(scope="module")
def planned():
    """The sample, a design in each formal language, and every design of the corpus if there is one."""
    folders = [[Path(__file__).parents[2] / "examples" / "refunds"]]
    if corpus := os.environ.get("PLANNER_CORPUS"):
        listed = json.loads(Path(corpus, "EXPECTED.json").read_text())["designs"]
        folders += [[Path(corpus, at, name) for name in each["input_files"]] for at, each in listed.items()]
    formal = [("a.yaml", OPENAPI), ("b.yaml", SWAGGER), ("schema.prisma", PRISMA)]
    documents = [*(load_paths(each)[0] for each in folders), *([Document(name=n, text=t)] for n, t in formal)]
    designs = map(read_design, documents)
    return [with_contracts(replace(plan_design(d, title=d.title), blueprint=True), d, None) for d in designs]


@pytest.fixture(scope="module")
def blueprints(planned):
    """Those, and contracts that someone has filled with awkward text."""
    texts = [*AWKWARD, "class", "z", "2fa", "a_b", "a-b", "@ts-expect-error"]
    columns = tuple(Column(name=text, type=text, values=(text,) * (at % 2)) for at, text in enumerate(texts))
    endpoints = tuple(
        Endpoint(
            method="GET",
            path=path,
            summary=text,
            parameters=(Parameter(name=text, schema=text), Parameter(name="gone", place="path")),
            responses=(Body(status=text, description=text, schema='{"$ref": "#/nowhere"}'),),
        )
        for at, text in enumerate(texts)
        for path in (text, f"/{at}/{{id}}")
    )
    twin = Endpoint(method="PUT", path="/0/{key}")
    tables = tuple(Table(name=text, columns=columns, partial=True) for text in texts)
    awkward = plan(contracts=Contracts(endpoints=(*endpoints, twin), tables=tables))
    return [export_plan(each, "blueprint") for each in (*planned, awkward)]


def test_what_builtin_plans_passes_the_checks(planned):
    assert [error.message for each in planned for error in check(each).errors] == []


def test_the_validator_accepts_every_openapi_file_and_no_endpoint_is_missing(planned, blueprints):
    apis = [yaml.safe_load(files["contracts/openapi.yaml"]) for files in blueprints]
    assert [error.message for api in apis for error in OpenAPIV31SpecValidator(api).iter_errors()] == []
    assert [sum(map(len, api["paths"].values())) for api in apis[:-1]] == [
        len(p.contracts.endpoints) for p in planned
    ]


def test_tsc_accepts_every_contract_with_the_real_zod(blueprints, tmp_path):
    for number, files in enumerate(blueprints):
        OutFolder(tmp_path / str(number)).write(files)
    (tmp_path / "node_modules").symlink_to(PEERS / "node_modules")
    (tmp_path / "use.ts").write_text(
        'import type { RefundLine } from "./0/contracts/refunds.contracts";\n'
        "// @ts-expect-error A quantity is a number.\n"
        'export const quantity: RefundLine["quantity"] = "two";\n'
    )
    sources = sorted(tmp_path.glob("[0-9]*/contracts/*.ts"))
    assert len(sources) == len(blueprints)
    assert run_peer("tsc", "--strict", "--noEmit", "use.ts", *sources, folder=tmp_path) == ""
