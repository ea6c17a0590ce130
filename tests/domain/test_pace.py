import random
from datetime import date, timedelta
from itertools import accumulate, count

import pytest

from plans.domain.pace import pace_of

TODAY = date(2030, 3, 1)


def pace(*daily, left=20):
    """The last number is yesterday's."""
    done = {TODAY - timedelta(days=back): n for back, n in enumerate(reversed(daily), 1) if n}
    return pace_of(done, left, TODAY)


def days_to(end):
    return [(day - TODAY).days for day in (end.earliest, end.likely, end.latest)]


@pytest.mark.parametrize("daily", [[], [2] * 6, [9, 0, 0, 9, 0, 0, 9, 9], [300]])
def test_too_little_history_gives_no_pace(daily):
    assert pace(*daily) is None


def test_a_steady_pace_still_has_a_spread_which_narrows_as_history_grows():
    week, month = pace(*[2] * 7), pace(*[2] * 28)
    assert (week.tasks_a_week, week.days, days_to(week.end)) == (14, 7, [7, 10, 17])
    assert days_to(month.end) == [8, 10, 15]


def test_idle_days_count_and_only_the_last_four_weeks_do():
    assert pace(*[50] * 30, *[2, 0] * 14).tasks_a_week == 7


def test_a_burst_counts_as_a_good_day_even_across_midnight():
    assert pace(*[1] * 10, 80, 70, 1, 1).tasks_a_week == 9


def test_a_stalled_project_has_no_end_until_it_has_worked_again_for_a_while():
    stalled = pace(*[3] * 20, *[0] * 7)
    assert (stalled.stalled, stalled.tasks_a_week, stalled.end) == (True, None, None)
    assert pace(*[3] * 20, *[0] * 40, 5) is None


def test_no_date_is_given_beyond_two_years():
    slow = pace(1, 1, 5, *[0] * 23, 99, 99, left=10**6)
    assert (slow.tasks_a_week, slow.end) == (9.2, None)


@pytest.mark.parametrize("seen", [10, 28])
def test_about_four_ends_in_five_fall_within_the_range(seen):
    dice, within = random.Random(seen), []

    def day():
        return dice.choice([0, 0, 1, 2, 3, 6])

    while len(within) < 500:
        if (found := pace(*(day() for _ in range(seen)), left=40)) and found.end:
            took = next(n for n, done in enumerate(accumulate(day() for _ in count()), 1) if done >= 40)
            earliest, _, latest = days_to(found.end)
            within.append(earliest <= took <= latest)
    assert 0.72 < sum(within) / len(within) < 0.88
