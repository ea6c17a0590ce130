"""What the reader of a file type gives back."""

from collections.abc import Sequence
from typing import NamedTuple


class Conversion(NamedTuple):
    text: str
    notices: Sequence[str] = ()
    """What the file holds that the text does not."""
