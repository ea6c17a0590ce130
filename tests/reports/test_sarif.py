import json

import pytest

from plans.errors import BadInput
from plans.limits import Limits
from plans.reports import read_report

RULES = [
    {
        "id": "a",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"m": {"text": "{0} is {{unused}}"}},
    }
]
TOOL = {
    "driver": {"name": "Lint", "rules": RULES},
    "extensions": [{"rules": [{"id": "b", "defaultConfiguration": {"level": "note"}}]}],
}


def read(*runs):
    return read_report("scan", json.dumps({"version": "2.1.0", "runs": runs}).encode())


def one(result, **run):
    [finding] = read({"tool": TOOL, "results": [{"message": {"text": "Bad"}} | result]} | run).findings
    return finding


def at(location, **region):
    return {"locations": [{"physicalLocation": {"artifactLocation": location, "region": region}}]}


@pytest.mark.parametrize(
    ("result", "severity"),
    [
        ({"level": "note", "ruleId": "a"}, "low"),
        ({"ruleId": "a"}, "high"),
        ({"ruleId": "a/sub"}, "high"),
        ({"ruleIndex": 0}, "high"),
        ({"rule": {"index": 0, "toolComponent": {"index": 0}}}, "low"),
        ({"ruleId": "unknown", "ruleIndex": -1}, "medium"),
        ({"ruleId": "a", "kind": "review"}, "unrated"),
    ],
)
def test_the_level_comes_from_the_result_then_its_rule(result, severity):
    assert one(result).severity == severity


@pytest.mark.parametrize(
    ("score", "level", "severity"),
    [
        ("9.6", None, "high"),
        (7, "note", "high"),
        ("6.9", None, "medium"),
        ("2.0", "warning", "low"),
        ("2.0", "error", "high"),
        ("0.0", None, "medium"),
        ("unknown", "note", "low"),
    ],
)
def test_a_security_score_rates_a_result(score, level, severity):
    scored = {"properties": {"security-severity": score}}
    tool = {"driver": {"rules": [{"id": "s"} | scored]}}
    assert one({"ruleId": "s", "level": level}, tool=tool).severity == severity
    assert one({"level": level} | scored).severity == severity


@pytest.mark.parametrize(
    "sign",
    [
        {"toolExecutionNotifications": [{"level": "error", "message": {"text": "Out of memory."}}]},
        {"toolConfigurationNotifications": [{"level": "error", "message": {"text": "Out of memory"}}]},
        {"processStartFailureMessage": "Out of memory"},
    ],
)
def test_a_scan_that_stopped_early_is_not_clean(sign):
    run = {"invocations": [{"executionSuccessful": True} | sign]}
    with pytest.raises(BadInput, match=r"did not finish \(Out of memory\)"):
        read(run | {"results": []})
    assert "Out of memory" in read(run | {"results": [{"ruleId": "a"}]}).doubt


def test_a_run_may_override_a_rule():
    overrides = [{"descriptor": {"index": 0}, "configuration": {"level": "note"}}]
    assert one({"ruleId": "a"}, invocations=[{"ruleConfigurationOverrides": overrides}]).severity == "low"


@pytest.mark.parametrize(
    ("result", "state"),
    [
        ({"suppressions": []}, "open"),
        ({"suppressions": [{"kind": "inSource"}]}, "suppressed"),
        ({"suppressions": [{"status": "rejected"}]}, "open"),
        ({"suppressions": [{"status": "underReview"}]}, "open"),
        ({"baselineState": "absent"}, "fixed"),
        ({"baselineState": "unchanged"}, "open"),
    ],
)
def test_suppressions_and_the_baseline_give_the_state(result, state):
    assert one(result).state == state


@pytest.mark.parametrize(
    ("location", "file"),
    [
        ({"uri": "my%20app/a.py", "uriBaseId": "%SRCROOT%"}, "my app/a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "src/a.py"),
        ({"uri": "file:///c:/repo/src/a.py"}, "src/a.py"),
        ({"uri": "file:///home/runner/work/shop/shop/a.py"}, "a.py"),
        ({"index": 0}, "listed.py"),
        ({"uri": "file:///etc/a.py"}, "/etc/a.py"),
    ],
)
def test_paths_are_made_relative_where_the_root_is_known(location, file):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///C:/repo/"}}
    artifacts = [{"location": {"uri": "listed.py"}}]
    assert one(at(location), originalUriBaseIds=bases, artifacts=artifacts).file == file


def test_a_message_may_be_a_template():
    assert one({"ruleId": "a", "message": {"id": "m", "arguments": ["x"]}}).detail.startswith("x is {unused}")


def test_every_run_is_read_and_passes_are_left_out():
    results = [{"message": {"text": "Bad"}}, {"message": {"text": "Fine"}, "kind": "pass"}]
    report = read({"results": results}, {"results": results})
    assert [finding.title for finding in report.findings] == ["Bad", "Bad"]
    assert "2 results" in report.warnings[0]


def test_what_a_database_would_refuse_is_replaced():
    finding = one({"message": {"text": "a\0\ud800"}} | at({"uri": "a%00.py"}, startLine=10**12))
    assert (finding.title, finding.file, finding.line) == ("a\ufffd\ufffd", "a\ufffd.py", None)


def test_a_small_log_cannot_spell_out_to_a_vast_one():
    tool = {"driver": {"rules": [{"id": "a", "fullDescription": {"text": "x" * 2000}}]}}
    log = json.dumps({"runs": [{"tool": tool, "results": [{"ruleId": "a"}] * 100}]})
    with pytest.raises(BadInput, match="too much text"):
        read_report("scan", log.encode(), Limits(file_bytes=5000))


def test_a_small_log_cannot_hold_a_vast_number_of_objects():
    log = json.dumps({"runs": [{"results": [{}] * 1000}]})
    with pytest.raises(BadInput, match="too many objects"):
        read_report("scan", log.encode(), Limits(file_bytes=5000))


def test_a_log_pasted_in_a_fence_is_read():
    result = {"message": {"text": "Bad"}} | at({"uri": "a.py"}, startLine=3.0, endLine="4")
    pasted = f"```json\n{json.dumps({'runs': [{'results': [result]}]})}\n```"
    assert read_report("pasted", pasted.encode()).findings[0].location == "a.py:3-4"


def test_no_results_is_clean():
    assert read({"tool": TOOL, "results": []}).findings == ()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"runs": [{"results": [', "cut-off JSON"),
        ('{"runs": []}', "holds no run"),
        ('{"runs": [{}]}', "did not finish"),
        ('{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}', "did not finish"),
        ('{"runs": [{"results": [7]}]}', r"runs\[0\].results\[0\] is not an object"),
        ('{"runs": {}}', "runs is not a list"),
        ('{"runs": [{"results": [{"message": {"text": []}}]}]}', r"results\[0\].message.text is not text"),
        ('{"runs": [{"results": [{"ruleIndex": "x"}]}]}', "ruleIndex is not a whole number"),
        ('{"runs": [{"results": [{"level": null}]}]}', r"results\[0\] has no message"),
        ('{"version": "1.0.0", "runs": []}', "is SARIF 1.0.0"),
        ('[{"filePath": "a.js"}]', "is not SARIF"),
        ("[]", "is not SARIF"),
        ('{"a":' * 150 + "1" + "}" * 150, "nested more than 100"),
        ('{"a":' * 50_000, "nested more than 100"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        read_report("scan", content.encode())
