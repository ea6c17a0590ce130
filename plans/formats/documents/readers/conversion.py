"""What the reader of a file type gives back."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from plans.domain.phrases import count, listing


class Conversion(NamedTuple):
    text: str
    notices: Sequence[str] = ()
    """What the file holds that the text does not."""


def left_out(name: str, things: Counter[str]) -> list[str]:
    """The notice for things, counted by their singular noun, that a reader met and could not keep."""
    counted = [count(number, noun) for noun, number in things.items() if number]
    if not counted:
        return []
    return [f"Left out of {name}: {listing(counted)}. Put into the text anything there that must be built."]
