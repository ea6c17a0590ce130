"""The parts of a SARIF 2.1.0 log that Planner reads, under the standard's names."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.reports.report import Unrecognised
from plans.text.decoding import marked
from plans.text.phrases import excerpt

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

T = TypeVar("T")
Many = Annotated[tuple[T, ...], Field(fail_fast=True)]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class Part(BaseModel):
    """Tools leave out almost anything, or write null for it."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


class Message(Part):
    text: Text = ""
    markdown: Text = ""
    id: Text = ""
    arguments: Many[Text] = ()


class ArtifactLocation(Part):
    uri: Text = ""
    uri_base_id: Text = ""
    index: int | None = None


class Region(Part):
    start_line: int | None = None
    end_line: int | None = None


class PhysicalLocation(Part):
    artifact_location: ArtifactLocation = ArtifactLocation()
    region: Region = Region()


class Location(Part):
    physical_location: PhysicalLocation = PhysicalLocation()
    message: Message = Message()


class Artifact(Part):
    location: ArtifactLocation = ArtifactLocation()
    roles: Many[Text] = ()


class Configuration(Part):
    level: Text = ""


class Properties(Part):
    security_severity: Any = Field(default=None, alias="security-severity")
    """A score from 0 to 10, as GitHub's code scanning defines it. Being no part of the standard, it may be anything."""


class Rule(Part):
    id: Text = ""
    short_description: Message = Message()
    full_description: Message = Message()
    message_strings: dict[str, Message] = Field(default_factory=dict)
    default_configuration: Configuration = Configuration()
    help_uri: Text = ""
    properties: Properties = Properties()


class Component(Part):
    name: Text = ""
    rules: Many[Rule] = ()
    global_message_strings: dict[str, Message] = Field(default_factory=dict)


class Tool(Part):
    driver: Component = Component()
    extensions: Many[Component] = ()


class Reference(Part):
    id: Text = ""
    index: int | None = None


class RuleReference(Reference):
    tool_component: Reference = Reference()


class Suppression(Part):
    status: Text = ""
    state: Text = ""
    """What drafts of the standard called `status`."""
    justification: Text = ""


class Result(Part):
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


class Override(Part):
    descriptor: Reference = Reference()
    configuration: Configuration = Configuration()


class Notification(Part):
    level: Text = ""
    message: Message = Message()


class Invocation(Part):
    execution_successful: bool = True
    tool_execution_notifications: Many[Notification] = ()
    tool_configuration_notifications: Many[Notification] = ()
    exit_signal_name: Text = ""
    process_start_failure_message: Text = ""
    rule_configuration_overrides: Many[Override] = ()
    working_directory: ArtifactLocation = ArtifactLocation()
    start_time_utc: Text = ""
    end_time_utc: Text = ""


class Provenance(Part):
    mapped_to: ArtifactLocation = ArtifactLocation()


class Run(Part):
    tool: Tool = Tool()
    results: Many[Result] | None = None
    invocations: Many[Invocation] = ()
    artifacts: Many[Artifact] = ()
    automation_details: Reference = Reference()
    original_uri_base_ids: dict[str, ArtifactLocation] = Field(default_factory=dict)
    version_control_provenance: Many[Provenance] = ()


class Log(Part):
    runs: Many[Run] = ()


def parse_log(name: str, text: str, limits: Limits) -> Log:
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
        raise malformed(name, place.lstrip("."), f"is not {expected}") from None


def malformed(name: str, place: str, fault: str) -> BadInput:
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
