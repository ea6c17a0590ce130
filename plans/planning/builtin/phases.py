"""Cuts ordered work into as few phases as give a team sensible places to stop and check."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.vocabulary import words
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases

_FEWEST_TASKS = 4
"""A smaller stage is not worth its own round of tests and validation."""
_MOST_ENDS = 20
_STAGES = {
    Layer.DATA: "foundations",
    Layer.LOGIC: "logic",
    Layer.INTERFACE: "interfaces",
    Layer.SCREEN: "interfaces",
    Layer.QUALITY: "hardening",
    Layer.DOCS: "docs",
    Layer.ROLLOUT: "rollout",
}


@dataclass
class Stretch:
    """The work of one phase."""

    works: list[Work]

    def areas(self) -> Mapping[Layer, Sequence[Work]]:
        found = defaultdict(list)
        for work in self.works:
            found[work.layer].append(work)
        return found

    def ends(self, below: Layer) -> list[Work]:
        """The work under a layer that nothing there waits for. To wait for these is to wait for it all."""
        works = [work for work in self.works if work.layer < below]
        needed = {other for work in works for other in work.after}
        return [work for work in works if work not in needed][-_MOST_ENDS:]

    def title(self, say: Phrases) -> str:
        own = (name_in(heading) for heading in self.works[0].path if words("milestone").match(heading))
        title = next(own, "") if self._stages() == ["milestone"] else ""
        title = title or say.series(say(f"stage_{stage}") for stage in self._stages())
        return title[0].upper() + title[1:]

    def reason(self, say: Phrases) -> str:
        return say("space").join(say(f"reason_{stage}") for stage in self._stages())

    def exit_criteria(self, say: Phrases) -> tuple[str, ...]:
        required = sum(element.own_id for work in self.works for element in work.covered)
        criteria = [say(f"exit_{layer.word}") for layer in self.areas()]
        return (*criteria, *([say("exit_requirements", count=required)] if required else []))

    def _stages(self) -> list[str]:
        return list(dict.fromkeys(map(_stage, self.works)))


def stretches_of(works: Sequence[Work]) -> list[Stretch]:
    """`works` are in an order in which they can be done, and rank never falls along it."""
    stretches: list[Stretch] = []
    for _, together in groupby(works, _cut):
        run = list(together)
        if stretches and _may_join(stretches[-1].works, run, is_last=run[-1] is works[-1]):
            stretches[-1].works += run
        else:
            stretches.append(Stretch(run))
    for stretch in stretches:
        features = stretch.ends(below=Layer.QUALITY)
        for work in stretch.areas().get(Layer.QUALITY, ()):
            work.after = work.after or list(features)
    built = stretches[-1].ends(below=Layer.ROLLOUT)
    for work in stretches[-1].areas().get(Layer.ROLLOUT, ()):
        work.after = list(dict.fromkeys([*work.after, *([] if work.extends else built)]))
    return stretches


def _may_join(before: Sequence[Work], run: Sequence[Work], *, is_last: bool) -> bool:
    if _stage(run[0]) == "milestone":
        return False
    is_short_end = is_last and len(run) < _FEWEST_TASKS - 1
    return is_short_end or (len(before) < _FEWEST_TASKS and _stage(before[0]) != "milestone")


def _cut(work: Work) -> tuple[int, str]:
    return (0, "finishing") if work.rank.is_finishing else (work.rank.milestone, _stage(work))


def _stage(work: Work) -> str:
    return "milestone" if work.rank.milestone > 1 else _STAGES[work.layer]
