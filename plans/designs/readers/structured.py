"""YAML and JSON files. They are kept as they are written, once known to be something that Planner can cut up."""

import json

from plans.designs.code.structured import check_subject, load, outside_references
from plans.designs.readers.prose import Conversion
from plans.limits import Limits
from plans.text.decoding import decode
from plans.text.phrases import excerpt, listing

_LONGEST_FIRST_LINE = 200


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    text = decode(name, content)
    root = load(name, text, limits)
    check_subject(name, root)
    notices = []
    if references := [excerpt(reference) for reference in outside_references(root)]:
        notices.append(
            f"{name} refers to {listing(references)}. References are not followed: give those files too."
        )
    return Conversion(_spread(text), notices)


def _spread(text: str) -> str:
    """JSON that is all on one line is given lines, so that each element can have its own."""
    if "\n" in text.strip() or len(text) < _LONGEST_FIRST_LINE:
        return text
    try:
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False).encode(errors="replace").decode()
    except ValueError:
        return text
