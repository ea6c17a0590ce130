"""The engine's steps, in order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.domain.design import Design, Element, Kind
from plans.domain.errors import BadInput
from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.plan import Engine, Plan
from plans.planning.assembly import assemble, order_shared_files
from plans.planning.builtin.catalogue import Catalogue
from plans.planning.builtin.constraints import is_rule, scoped
from plans.planning.builtin.gathering import gather
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.outline import Outline
from plans.planning.builtin.overview import summarise
from plans.planning.builtin.phases import Stretch, stretches_of
from plans.planning.builtin.questions import questions_of
from plans.planning.builtin.setup_task import with_setup
from plans.planning.builtin.stack import stack_of
from plans.planning.builtin.suites import Suite, sketch_suite, suites_of, unit_tests
from plans.planning.builtin.tasks import TaskWriter
from plans.planning.builtin.topics import Role, Topic, topics_of
from plans.planning.builtin.work import Work
from plans.planning.conventions import main_language, suite_file
from plans.planning.grounding import Codebase
from plans.planning.phrases import phrases_for
from plans.planning.sketch import AreaSketch, PhaseSketch, TaskSketch

_BUILD_NOTHING = {Role.TESTS, Role.SURVEY}


def plan_design(
    design: Design,
    *,
    title: str = "",
    codebase: Codebase | None = None,
    exempt_files: Sequence[str] = DEFAULT_EXEMPT,
) -> Plan:
    """A plan made by rules alone. The same design always gives the same plan."""
    say = phrases_for(element.text for element in design.elements)
    stack, catalogue = stack_of(design.elements, codebase), Catalogue(design.elements, codebase)
    topics = _topics(design)
    works = gather(topics, design.elements, catalogue)
    suites = suites_of([topic for topic in topics if topic.role is Role.TESTS], works)
    writer = TaskWriter(say, catalogue, stack.test_command, unit_tests(suites))
    language = main_language([*catalogue.mentions] or (codebase.sources if codebase else ()), stack.names)
    for work in works:
        if work.role is Role.OUTCOME and not work.files:
            work.files = [suite_file("success criteria", language)]
    stretches = stretches_of(works)
    phases = [
        _phase(
            number,
            stretch,
            writer,
            [sketch_suite(*pair, language, stack.test_command, say) for pair in tests],
        )
        for number, (stretch, tests) in enumerate(zip(stretches, _placed(suites, stretches), strict=True))
    ]
    if not stack.has_tests:
        phases[0] = with_setup(phases[0], stack, language, say)
    areas = {
        work: _area_key(number, work.layer)
        for number, stretch in enumerate(stretches)
        for work in stretch.works
    }
    surveys = [element for topic in topics if topic.role is Role.SURVEY for element in topic.elements]
    rules = {rule.id: rule for rule in scoped([*filter(is_rule, design.elements), *surveys], areas)}
    goal, overview = summarise(design, topics, stack, say)
    base = Plan(
        title=title or design.title,
        goal=goal,
        engine=Engine.BUILTIN,
        documents=tuple(document.name for document in design.documents),
        overview=overview,
        questions=questions_of(design.elements, say),
        elements=tuple(rules.get(element.id, element) for element in design.elements),
    )
    plan = assemble(base, phases)
    return order_shared_files(_with_real_suites(plan, codebase) if codebase else plan, exempt_files)


def sketch_area(
    design: Design, key: str, title: str, elements: Sequence[Element], codebase: Codebase | None = None
) -> AreaSketch:
    """Tasks that cover those of `elements` that need work, and wait only for each other."""
    say = phrases_for(element.text for element in design.elements)
    catalogue = Catalogue(design.elements, codebase)
    topics = _all_to_build(topics_of(elements, Outline(design)))
    writer = TaskWriter(say, catalogue, stack_of(design.elements, codebase).test_command, {})
    sketches = []
    for sketch in map(writer.sketch, gather(topics, design.elements, catalogue)):
        depends_on = tuple(f"{key} {other}" for other in sketch.task.depends_on)
        sketches.append(
            replace(sketch, task=replace(sketch.task, id=f"{key} {sketch.task.id}", depends_on=depends_on))
        )
    return AreaSketch(key=key, title=title, tasks=tuple(sketches))


def _with_real_suites(plan: Plan, codebase: Codebase) -> Plan:
    """Each T task's files go among the repository's tests, unless the design itself gave them a place."""
    said = "\n".join(element.text for element in plan.elements)

    def real(path: str) -> str:
        return codebase.real_path(path) if path in said else codebase.layout.rehomed(path)

    tasks = (
        replace(task, files=tuple(map(real, task.files))) if task.is_test else task for task in plan.tasks
    )
    return replace(plan, tasks=tuple(tasks))


def _topics(design: Design) -> list[Topic]:
    outline = Outline(design)
    needed = {element.id for element in design.elements if element.needs_work and not element.same_as}
    if not any(element.needs_work for element in design.elements):
        raise BadInput(_nothing_to_build(design))
    distinct = [e for e in design.elements if e.own_id or e.same_as not in needed]
    topics = topics_of([element for element in distinct if not is_rule(element)], outline)
    if all(topic.role in _BUILD_NOTHING for topic in topics):
        # With nothing else to build, keeping the rules and writing the tests is the work.
        return _all_to_build(topics_of(distinct, outline))
    return topics


def _all_to_build(topics: Sequence[Topic]) -> list[Topic]:
    return [replace(topic, role=Role.PART) if topic.role in _BUILD_NOTHING else topic for topic in topics]


def _nothing_to_build(design: Design) -> str:
    names = ", ".join(document.name for document in design.documents) or "the design"
    kinds = Counter(element.kind for element in design.elements if element.kind is not Kind.REQUIREMENT)
    found = ", ".join(f"{count} {kind.replace('_', '-')}" for kind, count in kinds.most_common())
    why = (
        f"None of its passages asks for work ({found or 'all are withdrawn'})"
        if design.elements
        else "It has no text under its headings"
    )
    return f"There is nothing to plan in {names}. {why}. Add the requirements or the parts to build, and plan again."


def _area_key(number: int, layer: Layer) -> str:
    return f"{number} {layer.word}"


def _placed(
    suites: Sequence[Suite], stretches: Sequence[Stretch]
) -> list[list[tuple[Suite, Sequence[Work]]]]:
    """For each phase, the suites that can first be written in it, with the work that each waits for."""
    phase_of: Mapping[Work, int] = {
        work: at for at, stretch in enumerate(stretches) for work in stretch.works
    }
    built = max((at for work, at in phase_of.items() if work.layer < Layer.QUALITY), default=0)
    last = stretches[built].ends(below=Layer.QUALITY)
    placed: list[list[tuple[Suite, Sequence[Work]]]] = [[] for _ in stretches]
    for suite in suites:
        tested = list(suite.subjects.values())
        if suite.is_end_to_end:
            placed[built].append((suite, tested if any(phase_of[work] == built for work in tested) else last))
        else:
            placed[max(map(phase_of.__getitem__, tested))].append((suite, tested))
    return placed


def _phase(number: int, stretch: Stretch, writer: TaskWriter, tests: Sequence[TaskSketch]) -> PhaseSketch:
    say = writer.say
    areas = (
        AreaSketch(
            key=_area_key(number, layer),
            title=say(f"area_{layer.word}"),
            tasks=tuple(map(writer.sketch, works)),
        )
        for layer, works in stretch.areas().items()
    )
    return PhaseSketch(
        title=stretch.title(say),
        reason=stretch.reason(say),
        exit_criteria=stretch.exit_criteria(say),
        areas=tuple(areas),
        tests=tuple(tests),
    )
