"""The characters that JSON can spell but a database cannot hold."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def marked(text: str) -> str:
    """Puts the replacement character where one of them stood, for text that there is nobody to refuse."""
    return _UNSTORABLE.sub("\ufffd", text)
