"""How fast a project's tasks get done, and when the rest are likely to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil, sqrt
from statistics import NormalDist, fmean, median, variance

WINDOW_DAYS = 28
FEWEST_DAYS, FEWEST_WORKING_DAYS = 7, 5
STALLED_DAYS = 7
HORIZON_DAYS = 730
BURST = 3
"""No day counts for more than this many usual working days."""

_Z = NormalDist().inv_cdf(0.9)  # One end in ten comes before the range, and one after it.


@dataclass(frozen=True)
class End:
    earliest: date
    likely: date
    latest: date


@dataclass(frozen=True, kw_only=True)
class Pace:
    last_done: date
    stalled: bool = False
    """Nothing has been done for so long that the earlier pace says nothing."""
    tasks_a_week: float | None = None
    days: int | None = None
    """How many days it was measured over."""
    end: End | None = None
    """None if it is stalled, or if the end could be more than two years away."""


def pace_of(done: Mapping[date, int], left: int, today: date) -> Pace | None:
    """`done` counts the tasks that were finished on each day. None until that is enough to go by."""
    if not done or not left:
        return None
    if (today - max(done)).days > STALLED_DAYS:
        return Pace(last_done=max(done), stalled=True)
    # Idle days count. Today does not, since it is not over.
    days = min((today - min(done)).days, WINDOW_DAYS)
    daily = [done.get(today - timedelta(days=back), 0) for back in range(1, days + 1)]
    worked = list(filter(None, daily))
    if days < FEWEST_DAYS or len(worked) < FEWEST_WORKING_DAYS:
        return None
    most = BURST * median(worked)
    counted = [min(float(tasks), most) for tasks in daily]
    return Pace(
        last_done=max(done),
        tasks_a_week=round(7 * fmean(counted), 1),
        days=days,
        end=_end(counted, left, today),
    )


def _end(daily: list[float], left: int, today: date) -> End | None:
    """A prediction interval, which allows both for the days to come and for how few have been seen.

    After n days with mean m and variance v, the next t days do m·t tasks, with variance v·(t + t²/n).
    The range ends at the two t for which `left` is _Z standard deviations from that, the roots of a quadratic.
    """
    mean = fmean(daily)
    # A run of equal days is luck, so the variance is at least that of tasks that finish at random.
    spread = _Z**2 * max(variance(daily), mean)
    a, b = mean**2 - spread / len(daily), 2 * mean * left + spread
    root = sqrt(b**2 - 4 * a * left**2)
    if b + root > 2 * a * HORIZON_DAYS:
        return None
    spans = (b - root) / (2 * a), left / mean, (b + root) / (2 * a)
    return End(*(today + timedelta(days=ceil(span)) for span in spans))
