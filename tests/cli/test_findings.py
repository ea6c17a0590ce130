import json

import pytest

from tests.cli.command_line import planner, planner_process, refusal
from tests.model_server import ModelServer, Reply

REVIEW = "## High\n- `shop/refunds.py:40-52` Cents are dropped\n## Low\n- Odd name\n"
PROSE = "I read the change. The cast in shop/refunds.py near 40 loses\nthe cents, which we cannot ship."
LOST_CENTS = {
    "quote": "near 40 loses the cents",
    "title": "Cents are lost",
    "severity": "high",
    "file": "shop/refunds.py",
}


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.delenv("PLANNER_MODEL", raising=False)

    def write(text):
        (tmp_path / "report.md").write_text(text, encoding="utf-8")
        return tmp_path / "report.md"

    return write


@pytest.fixture
def model(report, monkeypatch):
    """Scripts a server's answers. They are no model's."""
    with ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)

        def script(*answers):
            server.script(None, *(Reply(text=json.dumps(answer)) for answer in answers))
            return server

        yield script


def test_it_shows_which_findings_would_become_tasks(report):
    assert planner("findings", report(REVIEW)).out.splitlines() == [
        "task       high    Cents are dropped",
        "                   shop/refunds.py:40-52",
        "triage     low     Odd name",
        "",
        "2 findings, of which 1 would make 1 task.",
    ]


def test_it_prints_json_for_stdin():
    result = planner_process("findings", "-", "--json", stdin=REVIEW)
    printed = json.loads(result.out)
    assert (result.status, printed["warnings"]) == (0, [])
    assert printed["findings"][0] == {
        "kind": "defect",
        "severity": "high",
        "title": "Cents are dropped",
        "detail": "`shop/refunds.py:40-52` Cents are dropped",
        "file": "shop/refunds.py",
        "line": 40,
        "end_line": 52,
        "state": "open",
        "makes_task": True,
    }


def test_a_missing_file_and_prose_with_no_model_are_refused(report, tmp_path):
    assert "Cannot read" in refusal(planner("findings", tmp_path / "gone.md"))
    assert "understands JUnit XML" in refusal(planner("findings", report(PROSE)))


def test_the_model_is_not_asked_about_what_the_rules_read_or_refuse(report, model):
    server = model()
    assert planner("findings", report(REVIEW)).status == 0
    assert "not SARIF" in refusal(planner("findings", report('{"a": 1}')))
    assert server.count() == 0


def test_an_invented_quotation_is_repaired_and_an_invented_line_dropped(report, model):
    invented = LOST_CENTS | {"quote": "The password is logged."}
    server = model({"findings": [invented]}, {"findings": [LOST_CENTS | {"line": 40, "end_line": 52}]})
    printed = json.loads(planner("findings", report(PROSE), "--json").out)
    [finding] = printed["findings"]
    assert (finding["detail"], finding["line"], finding["end_line"]) == (LOST_CENTS["quote"], 40, None)
    assert "free prose" in printed["warnings"][0]
    assert "is not a sentence of the report" in server.seen[1].prompt


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"findings": [LOST_CENTS | {"quote": "the"}]}, "is not a sentence of the report"),
        ({"findings": [LOST_CENTS | {"file": "shop/cart.py"}]}, "is not in the report"),
        ({"findings": [], "clean_quote": "All is well."}, "is not in the report"),
        ({"findings": []}, "no finding and no clean result"),
    ],
)
def test_a_reading_that_the_report_does_not_bear_out_is_refused(report, model, answer, cause):
    model(answer, answer, answer)
    assert cause in refusal(planner("findings", report(PROSE)))


def test_a_model_calls_a_report_clean_by_quoting_it(report, model):
    model({"findings": [], "clean_quote": "nothing gave me pause"})
    result = planner("findings", report("I went through it twice, and nothing gave me pause."))
    assert result.out.startswith("A clean report")
    assert "nothing gave me pause" in result.err


def test_reading_prose_keeps_to_the_budget(report, model, monkeypatch):
    server = model({"findings": [LOST_CENTS]})
    monkeypatch.setenv("PLANNER_MAX_RUN_TOKENS", "10")
    assert "PLANNER_MAX_RUN_TOKENS" in refusal(planner("findings", report(PROSE)))
    assert server.count() == 0


def test_a_quotation_of_a_masked_secret_is_borne_out(report, model):
    quote = 'The cast in shop/refunds.py logs password = "[secret]" each time'
    server = model({"findings": [LOST_CENTS | {"quote": quote}]})
    result = planner("findings", report(f"I read it. {quote}.".replace("[secret]", "madeup")), "--json")
    assert json.loads(result.out)["findings"][0]["detail"] == quote
    assert "madeup" not in server.seen[0].prompt


@pytest.mark.parametrize(
    ("quote", "severity"), [("Rotate the leaked key", "high"), ("Never written there", "unrated")]
)
def test_a_model_rates_only_what_stands_outside_the_main_list(report, model, quote, severity):
    model(*[{"findings": [{"quote": quote, "title": "A key", "severity": "high"}]}] * 3)
    text = f"{REVIEW}## Must fix before merge\n- [ ] Rotate the leaked key\n- [ ] Tell support"
    findings = json.loads(planner("findings", report(text), "--json").out)["findings"]
    assert [each["severity"] for each in findings] == ["high", "low", severity, "unrated"]


def test_a_report_in_doubt_is_not_called_clean(report):
    text = "## Test results\n| Test | Result |\n|---|---|\n| test_a | PASS |\n| test_b | ? |"
    assert planner("findings", report(text)).out.startswith("Not clean")
