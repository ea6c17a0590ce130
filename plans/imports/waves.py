"""Reads the "Task Dependency Graph" of a Kiro task list: waves, each of which waits for the one before."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, product

from plans.domain.ids import place_of
from plans.formats.checklist import Section


def take_waves(sections: Sequence[Section]) -> list[list[str]]:
    """The labels of each wave's tasks. The code that lists them is taken out of its section's prose."""
    for section in sections:
        for fenced, run in groupby(section.prose, lambda line: line.fenced):
            lines = list(run)
            text = "\n".join(line.text for line in lines)
            if fenced and '"waves"' in text and (waves := _waves_in(text)):
                section.prose = sorted(set(section.prose) - set(lines))
                return waves
    return []


def _waves_in(text: str) -> list[list[str]]:
    try:
        # Numbers stay as they are written, since task 1.10 is not task 1.1.
        graph, _ = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode(
            text, text.rindex("{", 0, text.index('"waves"'))
        )
        waves = [wave["tasks"] if isinstance(wave, dict) else wave for wave in graph["waves"]]
        labels = [[task["id"] if isinstance(task, dict) else task for task in wave] for wave in waves]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
    is_sound = all(isinstance(wave, list) for wave in waves)
    return labels if is_sound and all(isinstance(label, str) for wave in labels for label in wave) else []


def waits_between(waves: Sequence[Sequence[str]]) -> Iterator[tuple[str, str, bool]]:
    """Each task's id with each id of the wave before, and whether a plan can hold that dependency.

    Waves interleave the sub-tasks of different tasks, while in a plan a sub-task goes with its parent. So of
    two tasks only one may wait for the other: the one in the later phase, or else the one that begins later.
    """
    begins: dict[str, int] = {}
    for number, wave in enumerate(waves):
        for task_id in wave:
            for outer in _lineage(task_id):
                begins.setdefault(outer, number)
    ranks = {task_id: [_rank(outer, begins) for outer in _lineage(task_id)] for task_id in begins}
    for before, wave in pairwise(filter(None, waves)):
        for later, earlier in product(wave, before):
            shared = min(len(ranks[later]), len(ranks[earlier]))
            if ranks[later][:shared] != ranks[earlier][:shared]:
                yield later, earlier, ranks[earlier] < ranks[later]


def _lineage(task_id: str) -> list[str]:
    """Its top-level task first, and itself last."""
    parts = task_id.split(".")
    return [".".join(parts[:depth]) for depth in range(3, len(parts) + 1)]


def _rank(task_id: str, begins: Mapping[str, int]) -> tuple[object, ...]:
    place = place_of(task_id)
    return place.phase, begins[task_id], place.order
