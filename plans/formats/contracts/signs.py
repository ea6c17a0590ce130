"""What shows that a passage holds SQL or OpenAPI, before the reader of either is imported."""

import re

DEFINITION = re.compile(
    r"^[ \t]*(?:(?:CREATE|ALTER|DROP)\s+(?:(?:UNIQUE|UNLOGGED)\s+)?(?:TABLE|INDEX|TYPE))\s",
    re.IGNORECASE | re.MULTILINE,
)
PATHS = re.compile(r"^(?:paths|components|definitions):|\"(?:openapi|swagger|paths)\"\s*:", re.MULTILINE)
