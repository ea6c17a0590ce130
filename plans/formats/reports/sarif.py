"""Reads SARIF 2.1.0. Section numbers are those of the OASIS standard."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from plans.domain.errors import BadInput, TooLarge
from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.domain.limits import Limits
from plans.domain.phrases import count, excerpt
from plans.formats.reports.checkout import is_absolute, plain_path, relative
from plans.formats.reports.json_nodes import Node, parse_json
from plans.formats.reports.report import ReadReport, Unrecognised, check_count

_SEVERITIES = {
    "error": Severity.HIGH,
    "warning": Severity.MEDIUM,
    "note": Severity.LOW,
    "none": Severity.UNRATED,
}
_NO_PROBLEM = {"pass", "notApplicable", "informational"}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,4})\}")
_LINK_TO_LOCATION = re.compile(r"\[([^\[\]]+)\]\(\d+\)")
_MOST_BASES = 10
_MOST_GROWTH = 4
_MOST_PLACEHOLDERS = 100


def read_sarif(name: str, text: str, limits: Limits) -> ReadReport:
    log = parse_json(name, text, limits)
    if not log.has("runs"):
        raise Unrecognised(name, "is JSON, but has no “runs”, so it is not SARIF")
    if not (version := log["version"].text or "2.1.0").startswith("2.1"):
        raise BadInput(f"{name} is SARIF {excerpt(version, 20)}. Have the tool write version 2.1.0.")
    runs = [_Run(run) for run in log["runs"].items]
    check_count(name, sum(len(run.problems) for run in runs), limits)
    findings = tuple(_findings(name, runs, limits))
    unfinished = [f"The run of {run.tool} in {name} did not finish" for run in runs if not run.finished]
    if not findings and (unfinished or not runs):
        cause = unfinished[0] if runs else f"{name} holds no run"
        raise BadInput(f"{cause}, so it does not show that the code is clean. Run the tool again.")
    warnings = [f"{cause}, so findings may be missing." for cause in unfinished]
    if others := sum(len(run.node["results"].items) - len(run.problems) for run in runs):
        warnings.append(f"Left out: {count(others, 'result')} that passed, did not apply or only informed.")
    return ReadReport("sarif", findings, tuple(warnings))


def _findings(name: str, runs: Sequence["_Run"], limits: Limits) -> Iterator[Finding]:
    """Results share their rule's text and their file's name, so a small log can spell out to a vast one."""
    room = _MOST_GROWTH * limits.file_bytes
    for finding in (run.finding(result) for run in runs for result in run.problems):
        room -= len(finding.detail) + len(finding.file or "")
        if room < 0:
            raise TooLarge(f"{name} holds too much text once its messages are spelled out. Send it in parts.")
        yield finding


class _Run:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.driver = node["tool"]["driver"]
        self.tool = excerpt(self.driver["name"].text) or "a tool"
        self.problems = [result for result in node["results"].items if result["kind"].text not in _NO_PROBLEM]

    @property
    def finished(self) -> bool:
        """An empty list of results is a clean run, and no list is a tool that failed (3.14.23)."""
        failed = any(call["executionSuccessful"].value is False for call in self.node["invocations"].items)
        return self.node["results"].value is not None and not failed

    def finding(self, result: Node) -> Finding:
        rule = self._rule(result)
        rule_id = result["ruleId"].text or result["rule"]["id"].text or rule["id"].text
        message = self._message(result["message"], rule) or rule["shortDescription"]["text"].text or rule_id
        if not message.strip():
            raise result.malformed("has no message")
        physical = result["locations"].at(0)["physicalLocation"]
        file = self._file(physical["artifactLocation"]) or self._file(result["analysisTarget"])
        return Finding(
            kind=FindingKind.DEFECT,
            severity=self._severity(result, rule, rule_id),
            title=_title(message, rule_id),
            detail="\n\n".join(dict.fromkeys(filter(None, self._detail(result, rule, rule_id, message)))),
            file=file or None,
            line=physical["region"]["startLine"].number,
            end_line=physical["region"]["endLine"].number,
            state=_state(result),
        )

    def _rule(self, result: Node) -> Node:
        """CodeQL keeps its rules in extensions, and a rule's id may have sub-ids after a slash (3.52)."""
        reference = result["rule"]
        extension = reference["toolComponent"]["index"].number
        component = self.driver if extension is None else self.node["tool"]["extensions"].at(extension)
        index = reference["index"].number if reference.has("index") else result["ruleIndex"].number
        rule_id = result["ruleId"].text or reference["id"].text
        by_id = self._rules.get(rule_id) or self._rules.get(rule_id.rpartition("/")[0])
        by_index = component["rules"].at(index)
        return (
            by_id
            if by_id and not (by_index.has("id") and rule_id.startswith(by_index["id"].text))
            else by_index
        )

    @cached_property
    def _rules(self) -> dict[str, Node]:
        components = [*self.node["tool"]["extensions"].items, self.driver]
        return {
            rule["id"].text: rule for part in components for rule in part["rules"].items if rule["id"].text
        }

    @cached_property
    def _overridden_levels(self) -> dict[str, str]:
        levels = {}
        for call in self.node["invocations"].items:
            for override in call["ruleConfigurationOverrides"].items:
                descriptor = override["descriptor"]
                rule_id = (
                    descriptor["id"].text or self.driver["rules"].at(descriptor["index"].number)["id"].text
                )
                levels[rule_id] = override["configuration"]["level"].text
        return levels

    def _severity(self, result: Node, rule: Node, rule_id: str) -> Severity:
        """3.27.10: a result that asks for a review, or is undecided, has no level."""
        level = (
            result["level"].text
            or ("none" if result["kind"].text in {"review", "open"} else "")
            or self._overridden_levels.get(rule_id)
            or rule["defaultConfiguration"]["level"].text
            or "warning"
        )
        if level.lower() not in _SEVERITIES:
            raise result.malformed(f"has the level “{excerpt(level, 20)}”, not error, warning, note or none")
        return _SEVERITIES[level.lower()]

    def _message(self, message: Node, rule: Node) -> str:
        """A message may be the id of a template, with arguments (3.11.5, 3.11.7)."""
        text = message["text"].text or message["markdown"].text
        if not text and (key := message["id"].text):
            text = rule["messageStrings"][key]["text"].text
            text = text or self.driver["globalMessageStrings"][key]["text"].text
        arguments = [argument.text for argument in message["arguments"].items]

        def fill(match: re.Match[str]) -> str:
            if not match[1]:
                return match[0][0]
            return excerpt(arguments[int(match[1])], 1000) if int(match[1]) < len(arguments) else match[0]

        return _LINK_TO_LOCATION.sub(
            r"\1", _PLACEHOLDER.sub(fill, text, _MOST_PLACEHOLDERS) if arguments else text
        ).strip()

    def _detail(self, result: Node, rule: Node, rule_id: str, message: str) -> Iterator[str]:
        yield message
        yield rule["fullDescription"]["text"].text.strip()
        for place in [*result["locations"].items[1:], *result["relatedLocations"].items]:
            if file := self._file(place["physicalLocation"]["artifactLocation"]):
                line = place["physicalLocation"]["region"]["startLine"].number
                yield f"See also {file}{f':{line}' if line else ''} {place['message']['text'].text}".strip()
        for suppression in result["suppressions"].items:
            if reason := suppression["justification"].text.strip():
                yield f"Reason for suppressing it: {reason}"
        yield f"Reported by {self.tool}{f', rule {rule_id}' if rule_id else ''}. {rule['helpUri'].text}".strip()

    def _file(self, location: Node) -> str:
        if not location.has("uri"):
            location = self.node["artifacts"].at(location["index"].number)["location"]
        uri, base = location["uri"].text, location["uriBaseId"].text
        # A base may lie under another (3.14.14). The outermost is the checkout, and is left off.
        for _ in range(_MOST_BASES):
            parent = self.node["originalUriBaseIds"][base]
            if not uri or not parent["uriBaseId"].text or is_absolute(plain_path(uri)):
                break
            uri, base = parent["uri"].text + uri, parent["uriBaseId"].text
        return relative(uri if uri.startswith("file:") else unquote(uri), self._roots)

    @cached_property
    def _roots(self) -> list[str]:
        places = [
            *(source["mappedTo"] for source in self.node["versionControlProvenance"].items),
            *self.node["originalUriBaseIds"].values,
            *(call["workingDirectory"] for call in self.node["invocations"].items),
        ]
        return [place["uri"].text for place in places if place["uri"].text][:_MOST_BASES]


def _title(message: str, rule_id: str) -> str:
    first = excerpt(re.split(r"\n|(?<=[a-z'\"`)]\.) (?=[A-Z])", message.strip(), maxsplit=1)[0], 160)
    # Semgrep's ids are long dotted paths, whose end says enough.
    rule = excerpt(rule_id.rpartition(".")[2] if len(rule_id) > 40 else rule_id, 60)
    return first if rule in first else f"{first.rstrip('.:')} ({rule})"


def _state(result: Node) -> State:
    """A suppression that was rejected, or is still under review, does not hold (3.35.3)."""
    if result["baselineState"].text == "absent":
        return State.FIXED
    statuses = {
        each["status"].text or each["state"].text or "accepted" for each in result["suppressions"].items
    }
    return State.SUPPRESSED if statuses == {"accepted"} else State.OPEN
