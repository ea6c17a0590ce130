"""How a comment mentions a person: `@` and their email address, or the part of it before its own `@`."""

import re

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def mentions(comment: str, email: str) -> bool:
    """Code mentions nobody, since a decorator looks the same."""
    name, _, domain = map(re.escape, email.rpartition("@"))
    mention = rf"(?<![\w@./+-])@{name}(@{domain})?(?![\w@]|[.+-]\w)"
    return bool(re.search(mention, _CODE.sub(" ", comment), re.IGNORECASE))
