"""Reads the endpoints that a design gives as `METHOD /path`, in a line or in a row of a table."""

import re
from collections.abc import Iterator
from dataclasses import replace

from plans.domain.contract_routes import Route, routes_in
from plans.domain.contracts import Body, Endpoint
from plans.domain.design import Kind
from plans.formats.contracts.markdown import Grid, Row
from plans.formats.contracts.passage import Passage, Places

_STATUS = re.compile(r"(?<![\w.])([1-5][0-9]{2})\b[ :-]*((?:(?![,;] *[1-5][0-9]{2}\b)[^;])*)")
_SUMMARY = re.compile(r"[`*]*(?:\s+(?://|#|--?|[–—])|:)\s+(\S.*)")
_ANSWERS = r"responses?(?: body)?|answers?|returns?|success|output|レスポンス|响应"


def read_lines(passage: Passage) -> Iterator[Endpoint]:
    for number, line in enumerate(passage.text.split("\n"), passage.first_line):
        for route in _stated(line, number, passage.places):
            summary = _SUMMARY.fullmatch(route.rest.rstrip()) if route.leads else None
            yield replace(route.endpoint, summary=summary[1] if summary else "")


def read_rows(grid: Grid) -> Iterator[Endpoint]:
    for row in grid.rows:
        methods, path = (
            grid.cell(row, "(?:http )?method|verb|メソッド|方法"),
            grid.cell(row, "path|endpoint|route|ur[il]|パス|路径"),
        )
        line = f"{methods.upper()} {path}" if methods and path.startswith("/") else " | ".join(row.cells)
        for route in _stated(line, row.line, grid.places):
            yield _described(route.endpoint, grid, row) if route.leads else route.endpoint


def _stated(line: str, number: int, places: Places) -> Iterator[Route]:
    """In background, and in a test, a route that is only mentioned may be anyone's, or a wrong one."""
    element = places.element_at(number)
    needs_lead = element.kind in {Kind.CONTEXT, Kind.TEST}
    for route in routes_in(line, element.section):
        if places.is_meant(number) and (route.leads or not needs_lead):
            yield route._replace(endpoint=replace(route.endpoint, sources=(places.source(number, number),)))


def _described(endpoint: Endpoint, grid: Grid, row: Row) -> Endpoint:
    answer, request = grid.cell(row, _ANSWERS), grid.cell(row, "request(?: body)?|body|input|リクエスト|请求")
    coded = "; ".join(
        [answer, grid.cell(row, r"status(?: codes?)?|codes?"), grid.cell(row, "errors?|エラー|错误码?")]
    )
    responses = {
        code: Body(status=code, description=words.strip(" ,")) for code, words in _STATUS.findall(coded)
    }
    if answer and not _STATUS.search(answer):
        status = next((code for code in responses if code.startswith("2")), "")
        responses = {status: Body()} | responses | {status: Body(status=status, description=answer)}
    return replace(
        endpoint,
        summary=grid.cell(row, "description|summary|purpose|does|説明|说明|描述"),
        request=Body(description=request) if request.lower() not in {"", "none", "n/a"} else None,
        responses=tuple(responses.values()),
    )
