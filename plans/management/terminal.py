"""Text for a terminal. A design or a plan may hold anything, and none of it may drive the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Line breaks become spaces, and other control characters are spelled out."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\t\r\n" else ascii(found[0])[1:-1], text)
