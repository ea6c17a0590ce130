"""How many tokens a text takes, near enough, with no tokenizer: every model has its own."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Za-z]+|[0-9]+")


def tokens_in(text: str) -> int:
    """Errs on the high side. A character outside ASCII counts for much more than one inside."""
    return (len(text.encode(errors="replace")) * 2 - len(text)) * 2 // 7 + 1


def tokens_of(lines: Iterable[str]) -> int:
    return sum(map(tokens_in, lines))


def fewest_tokens_in(text: str) -> int:
    """No tokenizer makes less of a text than about one token for each word."""
    return len(_WORD.findall(text)) * 9 // 10
