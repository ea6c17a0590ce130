"""A phase's tasks over time: how many there were, and how many of them were done."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

WIDTH, HEIGHT = 120, 100


class BurnUp(NamedTuple):
    """The points of two SVG polylines, in a box of WIDTH by HEIGHT."""

    start: datetime
    end: datetime
    done: str
    total: str
    added: int
    """The tasks that came after the start."""


def burn_up(
    start: datetime,
    end: datetime,
    *,
    done: int,
    total: int,
    finished: Sequence[datetime],
    added: Sequence[datetime],
) -> BurnUp:
    """Draws a phase's burn-up chart, counting back from today's figures.

    A task with no recorded time counts from the start.
    """
    end = max([end, *finished, *added])
    moments = [start + (end - start) * step / WIDTH for step in range(WIDTH + 1)]

    def line(now: int, times: Sequence[datetime]) -> str:
        ordered = sorted(times)
        counts = (now - len(ordered) + bisect_right(ordered, moment) for moment in moments)
        return _steps([HEIGHT - round(HEIGHT * count / max(total, 1)) for count in counts])

    return BurnUp(start, end, line(done, finished), line(total, added), sum(at > start for at in added))


def _steps(heights: Sequence[int]) -> str:
    rises = (f"{x},{heights[x - 1]} {x},{y}" for x, y in enumerate(heights) if x and y != heights[x - 1])
    return " ".join([f"0,{heights[0]}", *rises, f"{WIDTH},{heights[-1]}"])
