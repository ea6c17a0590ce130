"""Reads SARIF 2.1.0.

The models hold the parts of a log that Planner uses, under the standard's names. Section numbers are those of the
OASIS standard.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.reports.checkout import is_absolute, plain_path, relative
from plans.reports.report import ReadReport, Unrecognised, check_count
from plans.text.decoding import marked
from plans.text.phrases import count, excerpt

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


class SarifObject(BaseModel):
    """Tools leave out almost anything, or write null for it."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]

T = TypeVar("T")
Many = Annotated[tuple[T, ...], Field(fail_fast=True)]


class Message(SarifObject):
    text: Text = ""
    markdown: Text = ""
    id: Text = ""
    arguments: Many[Text] = ()


class Configuration(SarifObject):
    level: Text = ""


class Properties(SarifObject):
    security_severity: Any = Field(default=None, alias="security-severity")
    """A score from 0 to 10, as GitHub's code scanning defines it. Being no part of the standard, it may be anything."""


class SarifRule(SarifObject):
    id: Text = ""
    short_description: Message = Message()
    full_description: Message = Message()
    message_strings: dict[str, Message] = Field(default_factory=dict)
    default_configuration: Configuration = Configuration()
    help_uri: Text = ""
    properties: Properties = Properties()


class Component(SarifObject):
    name: Text = ""
    rules: Many[SarifRule] = ()
    global_message_strings: dict[str, Message] = Field(default_factory=dict)


class ArtifactLocation(SarifObject):
    uri: Text = ""
    uri_base_id: Text = ""
    index: int | None = None


class Artifact(SarifObject):
    location: ArtifactLocation = ArtifactLocation()
    roles: Many[Text] = ()


class Region(SarifObject):
    start_line: int | None = None
    end_line: int | None = None


class PhysicalLocation(SarifObject):
    artifact_location: ArtifactLocation = ArtifactLocation()
    region: Region = Region()


class Location(SarifObject):
    physical_location: PhysicalLocation = PhysicalLocation()
    message: Message = Message()


_NO_RULE, _NO_COMPONENT, _NO_ARTIFACT, _NOWHERE = SarifRule(), Component(), Artifact(), Location()

# A model takes far more memory than the two bytes of an empty object, so objects are counted too.
_BYTES_AN_OBJECT = 30
_EXPECTED = {
    "model": "an object",
    "dict": "an object",
    "tuple": "a list",
    "string": "text",
    "int": "a whole number",
    "bool": "true or false",
}


class Tool(SarifObject):
    driver: Component = Component()
    extensions: Many[Component] = ()


class Reference(SarifObject):
    id: Text = ""
    index: int | None = None


class RuleReference(Reference):
    tool_component: Reference = Reference()


class Suppression(SarifObject):
    status: Text = ""
    state: Text = ""
    """What drafts of the standard called `status`."""
    justification: Text = ""


class SarifResult(SarifObject):
    kind: Text = ""
    level: Text = ""
    message: Message = Message()
    rule: RuleReference = RuleReference()
    rule_id: Text = ""
    rule_index: int | None = None
    locations: Many[Location] = ()
    related_locations: Many[Location] = ()
    analysis_target: ArtifactLocation = ArtifactLocation()
    properties: Properties = Properties()
    baseline_state: Text = ""
    suppressions: Many[Suppression] = ()
    fingerprints: dict[str, Text | None] = Field(default_factory=dict)
    partial_fingerprints: dict[str, Text | None] = Field(default_factory=dict)


class Override(SarifObject):
    descriptor: Reference = Reference()
    configuration: Configuration = Configuration()


class Notification(SarifObject):
    level: Text = ""
    message: Message = Message()


class Invocation(SarifObject):
    execution_successful: bool = True
    tool_execution_notifications: Many[Notification] = ()
    tool_configuration_notifications: Many[Notification] = ()
    exit_signal_name: Text = ""
    process_start_failure_message: Text = ""
    rule_configuration_overrides: Many[Override] = ()
    working_directory: ArtifactLocation = ArtifactLocation()
    start_time_utc: Text = ""
    end_time_utc: Text = ""


class Provenance(SarifObject):
    mapped_to: ArtifactLocation = ArtifactLocation()


class SarifRun(SarifObject):
    tool: Tool = Tool()
    results: Many[SarifResult] | None = None
    invocations: Many[Invocation] = ()
    artifacts: Many[Artifact] = ()
    automation_details: Reference = Reference()
    original_uri_base_ids: dict[str, ArtifactLocation] = Field(default_factory=dict)
    version_control_provenance: Many[Provenance] = ()


class Log(SarifObject):
    runs: Many[SarifRun] = ()


def read_sarif(name: str, text: str, limits: Limits) -> ReadReport:
    runs = [_Run(name, at, run) for at, run in enumerate(_parse_log(name, text, limits).runs)]
    check_count(name, sum(len(run.problems) for run in runs), limits)
    findings = tuple(_findings(name, runs, limits))
    unfinished = [
        marked(f"The run of {run.tool} in {name} did not finish ({excerpt(cause, 200).rstrip('.')})")
        for run in runs
        if (cause := next(run.failures(), ""))
    ]
    if not findings and (unfinished or not runs):
        cause = unfinished[0] if runs else f"{name} holds no run"
        raise BadInput(f"{cause}, so it does not show that the code is clean. Run the tool again.")
    warnings = [f"{cause}, so findings may be missing." for cause in unfinished]
    if others := sum(len(run.log.results or ()) - len(run.problems) for run in runs):
        warnings.append(f"Left out: {count(others, 'result')} that passed, did not apply or only informed.")
    calls = (call for run in runs for call in run.log.invocations)
    return ReadReport(
        "sarif",
        findings,
        tuple(warnings),
        tools=tuple(dict.fromkeys(run.scan for run in runs)),
        targets=_targets(runs),
        doubt=warnings[0] if unfinished else "",
        is_dated=any(call.start_time_utc or call.end_time_utc for call in calls),
    )


def _targets(runs: Sequence["_Run"]) -> dict[str, set[str]]:
    """A run that names none is taken to have read everything."""
    targets: dict[str, set[str]] = {}
    whole = {run.scan for run in runs if not run.targets}
    for run in runs:
        if run.scan not in whole:
            targets.setdefault(run.scan, set()).update(run.targets)
    return targets


def _findings(name: str, runs: Sequence["_Run"], limits: Limits) -> Iterator[Finding]:
    """Results share their rule's text and their file's name, so a small log can spell out to a vast one."""
    room = _MOST_GROWTH * limits.file_bytes
    for finding in (run.finding(at, result) for run in runs for at, result in run.problems.items()):
        room -= len(finding.detail) + len(finding.file or "")
        if room < 0:
            raise TooLarge(f"{name} holds too much text once its messages are spelled out. Send it in parts.")
        yield finding


class _Run:
    def __init__(self, name: str, number: int, log: SarifRun) -> None:
        self.name, self.number, self.log = name, number, log
        self.driver = log.tool.driver
        self.tool = excerpt(self.driver.name) or "a tool"
        # One tool may scan each language or folder apart, and names that part before the last slash (3.17.3).
        category = excerpt(log.automation_details.id.rpartition("/")[0], 200)
        self.scan = f"{self.tool} ({category})" if category else self.tool
        self.problems = {
            at: each for at, each in enumerate(log.results or ()) if each.kind not in _NO_PROBLEM
        }

    def failures(self) -> Iterator[str]:
        """Each sign that it did not finish. An error that a tool reports of itself is one (3.20.21, 3.20.22)."""
        for call in self.log.invocations:
            for note in [*call.tool_execution_notifications, *call.tool_configuration_notifications]:
                if note.level.lower() == "error":
                    yield note.message.text or "it reports an error"
            yield from filter(None, [call.process_start_failure_message, call.exit_signal_name])
            if not call.execution_successful:
                yield "it says that it failed"
        if self.log.results is None:  # An empty list is a clean run (3.14.23).
            yield "it has no list of results"

    @cached_property
    def targets(self) -> set[str]:
        read = (each.location for each in self.log.artifacts if "analysisTarget" in each.roles)
        return {posixpath.normpath(self._file(location)) for location in read}

    def finding(self, at: int, result: SarifResult) -> Finding:
        rule, place = self._rule(result), f"runs[{self.number}].results[{at}]"
        rule_id = result.rule_id or result.rule.id or rule.id
        message = self._message(result.message, rule) or rule.short_description.text or rule_id
        if not message.strip():
            raise _malformed(self.name, place, "has no message")
        if (level := self._level(result, rule, rule_id)).lower() not in _SEVERITIES:
            raise _malformed(
                self.name, place, f"has the level “{excerpt(level, 20)}”, not error, warning, note or none"
            )
        physical = _item(result.locations, 0, _NOWHERE).physical_location
        fingerprints = result.partial_fingerprints | result.fingerprints
        return Finding(
            kind=FindingKind.DEFECT,
            severity=_severity(level.lower(), result, rule),
            title=_title(message, rule_id),
            detail="\n\n".join(dict.fromkeys(filter(None, self._detail(result, rule, rule_id, message)))),
            file=self._file(physical.artifact_location) or self._file(result.analysis_target) or None,
            line=physical.region.start_line,
            end_line=physical.region.end_line,
            state=_state(result),
            tool=self.scan,
            fingerprints=tuple(sorted((name, value) for name, value in fingerprints.items() if value)),
        )

    def _rule(self, result: SarifResult) -> SarifRule:
        """CodeQL keeps its rules in extensions, and a rule's id may have sub-ids after a slash (3.52)."""
        extension = result.rule.tool_component.index
        component = (
            self.driver if extension is None else _item(self.log.tool.extensions, extension, _NO_COMPONENT)
        )
        index = result.rule_index if result.rule.index is None else result.rule.index
        rule_id = result.rule_id or result.rule.id
        by_id = self._rules.get(rule_id) or self._rules.get(rule_id.rpartition("/")[0])
        by_index = _item(component.rules, index, _NO_RULE)
        return by_id if by_id and not (by_index.id and rule_id.startswith(by_index.id)) else by_index

    @cached_property
    def _rules(self) -> dict[str, SarifRule]:
        components = [*self.log.tool.extensions, self.driver]
        return {rule.id: rule for component in components for rule in component.rules if rule.id}

    @cached_property
    def _overridden_levels(self) -> dict[str, str]:
        return {
            each.descriptor.id
            or _item(self.driver.rules, each.descriptor.index, _NO_RULE).id: each.configuration.level
            for call in self.log.invocations
            for each in call.rule_configuration_overrides
        }

    def _level(self, result: SarifResult, rule: SarifRule, rule_id: str) -> str:
        """3.27.10: a result that asks for a review, or is undecided, has no level."""
        return (
            result.level
            or ("none" if result.kind in {"review", "open"} else "")
            or self._overridden_levels.get(rule_id)
            or rule.default_configuration.level
            or "warning"
        )

    def _message(self, message: Message, rule: SarifRule) -> str:
        """A message may be the id of a template, with arguments (3.11.5, 3.11.7)."""
        template = rule.message_strings.get(message.id) or self.driver.global_message_strings.get(message.id)
        text, arguments = (
            message.text or message.markdown or (template.text if template else ""),
            message.arguments,
        )

        def fill(match: re.Match[str]) -> str:
            if not match[1]:
                return match[0][0]
            return excerpt(arguments[int(match[1])], 1000) if int(match[1]) < len(arguments) else match[0]

        filled = _PLACEHOLDER.sub(fill, text, _MOST_PLACEHOLDERS) if arguments else text
        return _LINK_TO_LOCATION.sub(r"\1", filled).strip()

    def _detail(self, result: SarifResult, rule: SarifRule, rule_id: str, message: str) -> Iterator[str]:
        yield message
        yield rule.full_description.text.strip()
        for place in [*result.locations[1:], *result.related_locations]:
            if file := self._file(place.physical_location.artifact_location):
                line = place.physical_location.region.start_line
                yield f"See also {file}{f':{line}' if line else ''} {place.message.text}".strip()
        for suppression in result.suppressions:
            if reason := suppression.justification.strip():
                yield f"Reason for suppressing it: {reason}"
        yield f"Reported by {self.tool}{f', rule {rule_id}' if rule_id else ''}. {rule.help_uri}".strip()

    def _file(self, location: ArtifactLocation) -> str:
        if not location.uri:
            location = _item(self.log.artifacts, location.index, _NO_ARTIFACT).location
        uri, base = location.uri, location.uri_base_id
        # A base may lie under another (3.14.14). The outermost is the checkout, and is left off.
        for _ in range(_MOST_BASES):
            parent = self.log.original_uri_base_ids.get(base)
            if not uri or not parent or not parent.uri_base_id or is_absolute(plain_path(uri)):
                break
            uri, base = parent.uri + uri, parent.uri_base_id
        return relative(uri if uri.startswith("file:") else unquote(uri), self._roots)

    @cached_property
    def _roots(self) -> list[str]:
        places = [
            *(source.mapped_to for source in self.log.version_control_provenance),
            *self.log.original_uri_base_ids.values(),
            *(call.working_directory for call in self.log.invocations),
        ]
        return [place.uri for place in places if place.uri][:_MOST_BASES]


def _item(items: Sequence[T], index: int | None, missing: T) -> T:
    """SARIF writes -1 for no index."""
    return items[index] if index is not None and 0 <= index < len(items) else missing


def _severity(level: str, result: SarifResult, rule: SarifRule) -> Severity:
    """A security score decides, except that what the tool calls an error stays high. A score of 0 is none."""
    written = str(result.properties.security_severity or rule.properties.security_severity).strip()
    score = float(written) if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", written) else 0
    if level == "error" or not score:
        return _SEVERITIES[level]
    return Severity.HIGH if score >= 7 else Severity.MEDIUM if score >= 4 else Severity.LOW


def _title(message: str, rule_id: str) -> str:
    first = excerpt(re.split(r"\n|(?<=[a-z'\"`)]\.) (?=[A-Z])", message.strip(), maxsplit=1)[0], 160)
    # Semgrep's ids are long dotted paths, whose end says enough.
    rule = excerpt(rule_id.rpartition(".")[2] if len(rule_id) > 40 else rule_id, 60)
    return first if rule in first else f"{first.rstrip('.:')} ({rule})"


def _state(result: SarifResult) -> State:
    """A suppression that was rejected, or is still under review, does not hold (3.35.3)."""
    if result.baseline_state == "absent":
        return State.FIXED
    statuses = {each.status or each.state or "accepted" for each in result.suppressions}
    return State.SUPPRESSED if statuses == {"accepted"} else State.OPEN


def _parse_log(name: str, text: str, limits: Limits) -> Log:
    data = _load(name, text, limits)
    if not isinstance(data, dict) or "runs" not in data:
        raise Unrecognised(name, "is JSON, but has no “runs”, so it is not SARIF")
    if not (version := str(data.get("version") or "2.1.0")).startswith("2.1"):
        raise BadInput(f"{name} is SARIF {marked(excerpt(version, 20))}. Have the tool write version 2.1.0.")
    try:
        return Log.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        expected = _EXPECTED.get(first["type"].partition("_")[0], "valid")
        raise _malformed(name, place.lstrip("."), f"is not {expected}") from None


def _malformed(name: str, place: str, fault: str) -> BadInput:
    return BadInput(
        f"{name} is malformed: {marked(excerpt(place, 120))} {marked(fault)}. Send it as the tool wrote it."
    )


def _load(name: str, text: str, limits: Limits) -> object:
    try:
        data = json.loads(text)
    except RecursionError:
        raise limits.too_deep(name) from None
    except ValueError as error:
        raise BadInput(
            f"{name} is malformed or cut-off JSON ({error}). Send the whole file, as the tool wrote it."
        ) from None
    level, parts = [data], 0
    for _ in range(limits.nesting + 1):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        level = [part for values in inner for part in values if isinstance(part, dict | list)]
        if (parts := parts + len(level)) > max(limits.file_bytes // _BYTES_AN_OBJECT, 1000):
            raise TooLarge(
                f"{name} holds too many objects. Send it in parts, or raise {limits.variable('file_bytes')}."
            )
        if not level:
            return data
    raise limits.too_deep(name)
