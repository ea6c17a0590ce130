"""`planner`, with a bound on every list in the schemas that it sends. For try-local-model.

A very small model cannot end a list: it adds to it until it is cut off, which takes half an hour
on a CPU. The bounds are far too tight for a real plan, so they are no part of Planner.
"""

import sys
from typing import Any
from unittest.mock import patch

from planner_site.cli import main
from plans.planning.llm import shapes

MOST_OBJECTS, MOST_TEXTS = 1, 3
NEVER = {"#/$defs/NewTask", "#/$defs/Change", "#/$defs/Split"}
"""The long parts of a patch. It would fill in every one, whatever it was asked."""


def bounded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return list(map(bounded, schema)) if isinstance(schema, list) else schema
    inner = {key: bounded(value) for key, value in schema.items()}
    if schema.get("type") != "array":
        return inner
    shape = schema["items"].get("$ref")
    most = 0 if shape in NEVER else MOST_OBJECTS if shape else MOST_TEXTS
    return inner | {"maxItems": max(most, schema.get("minItems", 0))}


if __name__ == "__main__":
    unbounded = vars(shapes.Shape)["answer_schema"].__func__
    with patch.object(shapes.Shape, "answer_schema", classmethod(lambda shape: bounded(unbounded(shape)))):
        sys.exit(main())
