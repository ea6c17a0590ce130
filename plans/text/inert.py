"""Keeps people's text as text in programs that turn what they read into links and mentions.

Chat and mail programs have no common escape for a bare address or for `@channel`. So a zero-width space goes after
each character that one depends on. The text looks the same, and no longer matches.
"""

import html
import re

_BREAK = "\N{ZERO WIDTH SPACE}"
# A task's id is spared, so that it can be searched for. Browsers take the three wide stops for dots.
_IN_A_LINK = re.compile(r"\bP\d+(?:\.(?:\d+|[TVF]))+(?![\w-])|(?P<mark>[.:。．｡])(?=\S)")
# People and channels (@here, #general, ~town-square, <!everyone>), and Markdown's links.
_IN_CHAT_MARKUP = re.compile(r"[@#~<\]]")
# These would run on past the end of the text, over Planner's own words.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def without_links(text: str) -> str:
    return _IN_A_LINK.sub(lambda found: found[0] + _BREAK if found["mark"] else found[0], text)


def for_chat(text: str) -> str:
    """One line of a Slack message, which Mattermost and Discord also read as Markdown."""
    line = _CONTROLS.sub("", " ".join(text.split()))
    return html.escape(_IN_CHAT_MARKUP.sub(rf"\g<0>{_BREAK}", without_links(line)), quote=False)
