import json
from collections import Counter

import pytest

from plans.reports import read_report

pytestmark = pytest.mark.corpus


def reports(corpus, *kinds):
    expected = json.loads((corpus / "EXPECTED.json").read_text(encoding="utf-8"))["reports"]
    chosen = {name: facts for name, facts in expected.items() if facts["kind"] in kinds}
    assert chosen
    for name, facts in chosen.items():
        yield name, read_report(name, (corpus / name).read_bytes()).findings, facts


def rated(findings):
    counts = Counter(finding.severity for finding in findings)
    return {severity: counts[severity] for severity in ("high", "medium", "low")}


def is_at(finding, place):
    file = (place["file"] or "").replace("\\", "/")
    return finding.line == place["line"] and (file.endswith(finding.file) if finding.file else not file)


def tasks(findings):
    return sum(finding.makes_task for finding in findings)


def test_reviews_give_the_labelled_findings(corpus):
    for name, findings, facts in reports(corpus, "review-md", "ac-md"):
        labels = facts["model-labelled"]
        still_open = labels.get("open_by_severity", labels["by_severity"])
        assert (len(findings), rated(findings)) == (labels["total"], labels["by_severity"]), name
        assert sum(finding.state == "fixed" for finding in findings) == labels["marked_fixed"], name
        assert tasks(findings) == still_open["high"] + still_open["medium"], name
        assert [{"file": each.file, "line": each.line} for each in findings[:2]] == labels["first_two"], name


def test_scans_give_every_result(corpus):
    for name, findings, facts in reports(corpus, "sarif"):
        counts = facts["script"]
        assert (len(findings), rated(findings)) == (counts["total"], counts["by_severity"]), name
        assert sum(finding.state == "suppressed" for finding in findings) == counts["suppressed"], name
        assert tasks(findings) == sum(
            counts["unsuppressed_by_severity"][level] for level in ("high", "medium")
        )
        assert all(map(is_at, findings, counts["first_two"])), name


def test_test_runs_give_each_failed_case_but_its_parents(corpus):
    for name, findings, facts in reports(corpus, "junit"):
        counts = facts["script"]
        names = [finding.test.rpartition("::")[2] for finding in findings]
        parents = {test.rpartition("/")[0] for test in names if "/" in test}
        places = [place for place in facts["model-labelled"]["first_two"] if place["file"]]
        assert len(findings) == tasks(findings) == counts["failed"] + counts["errored"] - len(parents), name
        assert all(map(is_at, findings, places)), name
