"""The steps that make an outline, in order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plans.domain.design import Design, Element, Kind
from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput
from plans.planning.assembly import AreaSketch, PhaseSketch, TaskSketch, assemble, order_shared_files
from plans.planning.conventions import main_language
from plans.planning.grounding import Codebase
from plans.planning.outline.gathering import gather
from plans.planning.outline.order import ends, link, phases_of, stage_of
from plans.planning.outline.overview import questions_of, stack_of, summarise
from plans.planning.outline.ownership import FileCatalogue
from plans.planning.outline.passages import name_in
from plans.planning.outline.sections import Layer, SectionRole, WorkItem, index_of, sections_of
from plans.planning.outline.tasks import SETUP, TaskWriter, points_in
from plans.planning.outline.vocabulary import says, words
from plans.planning.phrases import phrases_for

_BUILD_NOTHING = {SectionRole.TESTS, SectionRole.SURVEY}
_ABOUT = 0.28
"""How alike a rule or a test must be to the work that it is said to be about."""
_MOST_BOUND = 4


def plan_design(
    design: Design,
    *,
    title: str = "",
    codebase: Codebase | None = None,
    exempt_files: Sequence[str] = DEFAULT_EXEMPT,
) -> Plan:
    """An outline made by rules alone. The same design always gives the same outline."""
    say = phrases_for(element.text for element in design.elements)
    stack, catalogue = stack_of(design.elements, codebase), FileCatalogue(design.elements, codebase)
    sections = _sections(design)
    goal, overview = summarise(design, sections, stack, say)
    works = link(gather(sections, design.elements, catalogue))
    phases = phases_of(works)
    language = main_language([*catalogue.mentions] or (codebase.sources if codebase else ()), stack.names)
    writer = TaskWriter(say, catalogue, stack, language)
    suites = [section for section in sections if section.role is SectionRole.TESTS]
    tests = _unit_tests(suites, works)
    sketches = [_phase(number, phase, writer, tests) for number, phase in enumerate(phases)]
    # The design's own suites are written once all that they may test is built.
    built = max((at for at, phase in enumerate(phases) if phase[0].layer < Layer.QUALITY), default=0)
    last = ends(phases[built], below=Layer.QUALITY)
    written = tuple(writer.suite(replace(suite, after=last)) for suite in suites)
    sketches[built] = replace(sketches[built], tests=written)
    if not stack.has_tests:
        sketches[0] = _with_setup(sketches[0], writer)
    surveys = [
        element for section in sections if section.role is SectionRole.SURVEY for element in section.elements
    ]
    rules = {rule.id: rule for rule in _scoped([*filter(_is_rule, design.elements), *surveys], phases)}
    base = Plan(
        title=title or design.title,
        goal=goal,
        engine=Engine.BUILTIN,
        documents=tuple(document.name for document in design.documents),
        overview=overview,
        questions=questions_of(design.elements, say),
        elements=tuple(rules.get(element.id, element) for element in design.elements),
    )
    plan = assemble(base, sketches)
    return order_shared_files(_with_real_suites(plan, codebase) if codebase else plan, exempt_files)


def sketch_area(
    design: Design, key: str, title: str, elements: Sequence[Element], codebase: Codebase | None = None
) -> AreaSketch:
    """Tasks that cover those of `elements` that need work, and wait only for each other."""
    say = phrases_for(element.text for element in design.elements)
    catalogue = FileCatalogue(design.elements, codebase)
    writer = TaskWriter(say, catalogue, stack_of(design.elements, codebase))
    works = link(gather(_all_to_build(sections_of(elements, design)), design.elements, catalogue))
    sketches = []
    for sketch in map(writer.sketch, works):
        waits = tuple(f"{key} {other}" for other in sketch.task.depends_on)
        sketches.append(
            replace(sketch, task=replace(sketch.task, id=f"{key} {sketch.task.id}", depends_on=waits))
        )
    return AreaSketch(key=key, title=title, tasks=tuple(sketches))


def _sections(design: Design) -> list[WorkItem]:
    if not any(element.needs_work for element in design.elements):
        raise BadInput(_nothing_to_build(design))
    needed = {element.id for element in design.elements if element.needs_work and not element.same_as}
    distinct = [e for e in design.elements if e.own_id or e.same_as not in needed]
    sections = sections_of([element for element in distinct if not _is_rule(element)], design)
    if all(section.role in _BUILD_NOTHING for section in sections):
        # With nothing else to build, keeping the rules and writing the tests is the work.
        return _all_to_build(sections_of(distinct, design))
    return sections


def _all_to_build(sections: Sequence[WorkItem]) -> list[WorkItem]:
    return [
        replace(each, role=SectionRole.PART) if each.role in _BUILD_NOTHING else each for each in sections
    ]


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


def _unit_tests(suites: Sequence[WorkItem], works: Sequence[WorkItem]) -> Mapping[WorkItem, Sequence[str]]:
    """What the design's unit tests ask of each piece of work."""
    points = points_in(e for suite in suites if says("unit", *suite.names) for e in suite.elements)
    index = index_of(works if points else ())
    tests = defaultdict(list)
    for point in points:
        for work in index.like(point.whole, least=_ABOUT)[:1]:
            tests[work].append(point.whole)
    return tests


def _phase(
    number: int, works: Sequence[WorkItem], writer: TaskWriter, tests: Mapping[WorkItem, Sequence[str]]
) -> PhaseSketch:
    say = writer.say
    layers = defaultdict(list)
    for work in works:
        layers[work.layer].append(writer.sketch(work, tests.get(work, ())))
    stages = list(dict.fromkeys(map(stage_of, works)))
    own = (name_in(heading) for heading in works[0].path if words("milestone").match(heading))
    title = (next(own, "") if stages == ["milestone"] else "") or say.series(
        say(f"stage_{s}") for s in stages
    )
    criteria = [say(f"exit_{layer.name.lower()}") for layer in layers]
    if required := sum(element.own_id for work in works for element in work.covered):
        criteria.append(say("exit_requirements", count=required))
    return PhaseSketch(
        title=title[0].upper() + title[1:],
        reason=say("space").join(say(f"reason_{stage}") for stage in stages),
        exit_criteria=tuple(criteria),
        areas=tuple(
            AreaSketch(
                key=_area_key(number, layer), title=say(f"area_{layer.name.lower()}"), tasks=tuple(tasks)
            )
            for layer, tasks in layers.items()
        ),
    )


def _area_key(number: int, layer: Layer) -> str:
    return f"{number} {layer.name}"


def _with_setup(phase: PhaseSketch, writer: TaskWriter) -> PhaseSketch:
    """Puts a task that sets up the test framework first, since every other task brings its own tests."""

    def after_setup(sketch: TaskSketch) -> TaskSketch:
        return replace(sketch, task=replace(sketch.task, depends_on=sketch.task.depends_on or (SETUP,)))

    areas = (replace(area, tasks=tuple(map(after_setup, area.tasks))) for area in phase.areas)
    first = AreaSketch(key=SETUP, title=writer.say("area_setup"), tasks=(writer.setup(),))
    return replace(phase, areas=(first, *areas))


def _is_rule(element: Element) -> bool:
    """A constraint with an id of its own is a requirement too, and some task has to cover it."""
    return element.kind is Kind.CONSTRAINT and element.needs_work and not element.own_id


def _scoped(rules: Sequence[Element], phases: Sequence[Sequence[WorkItem]]) -> Iterator[Element]:
    """Decides which areas each constraint applies to.

    One in a part's own section applies to that part, and one that matches no work applies to everything.
    """
    areas = {work: _area_key(at, work.layer) for at, phase in enumerate(phases) for work in phase}
    index = index_of(areas if rules else ())
    beside = {(e.document, e.section): work for work in areas for e in work.elements if len(e.section) > 2}
    for rule in rules:
        places = ((rule.document, rule.section), (rule.document, rule.section[:-1]))
        bound = [beside[place] for place in places if place in beside]
        if not bound and not says("universal", rule.text):
            bound = index.like(rule.text, least=_ABOUT)[:_MOST_BOUND]
        scope = tuple(dict.fromkeys(areas[work] for work in bound))
        yield replace(rule, kind=Kind.CONSTRAINT, applies_to=scope or "all")


def _with_real_suites(plan: Plan, codebase: Codebase) -> Plan:
    """Each T task's files go among the repository's tests, unless the design itself gave them a place."""
    said = "\n".join(element.text for element in plan.elements)

    def real(path: str) -> str:
        return codebase.real_path(path) if path in said else codebase.layout.rehomed(path)

    tasks = (
        replace(task, files=tuple(map(real, task.files))) if task.is_test else task for task in plan.tasks
    )
    return replace(plan, tasks=tuple(tasks))
