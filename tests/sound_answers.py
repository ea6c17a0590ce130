"""Rule-made answers to the pipeline's requests, read from the prompt alone. They only pass the checks.

Every design gets one layout: `core`, which makes `core-api`, and in phase 2 `service` and `interface`.
No question is asked. The architect objects to each task that says "placeholder", and every objection is accepted.
"""

import hashlib
import html
import re
from itertools import pairwise

AREAS = ("core", "service", "interface")
_STEPS = {
    "# Kick-off": "kickoff",
    "# Plan the design": "kickoff",
    "# Sort": "sort",
    "# List the contracts": "contracts",
    "# Draft": "draft",
    "# Mend": "fill",
    "# Answer the objections": "settle",
    "# Check the revision": "recheck",
    "# Work in": "answers",
    "# Revise the plan": "revise",
    "# Split": "split",
}
_ELEMENT = re.compile(r'<e id="([^"]*)" kind="(\w+)"([^>]*)>(.*?)</e>', re.DOTALL)
_WORK = {"requirement", "component", "endpoint", "table", "config", "test"}


def step_of(prompt):
    if prompt.startswith("# Challenge the plan"):
        return re.findall(r"^## You are the plan's (\w+)$", prompt, re.MULTILINE)[-1]
    return next((step for opening, step in _STEPS.items() if prompt.startswith(opening)), None)


def sound_answer(prompt):
    answer = {"kickoff": _kickoff, "sort": _sort, "draft": _draft, "fill": _fill}
    answer |= {
        "contracts": lambda _: {"endpoints": [], "tables": []},
        "recheck": _ruling,
        "settle": _settle,
    }
    answer |= dict.fromkeys(["architect", "investigator", "contrarian"], _review)
    answer |= {"answers": _answers, "revise": _revise, "split": _split}
    return answer[step_of(prompt)](prompt)


def block(prompt, tag):
    found = re.search(rf"^<{tag}>\n(.*?)\n</{tag}>$", prompt, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""


def work_in(prompt):
    """The text of each element to be planned, by id."""
    found = _ELEMENT.findall(block(prompt, "design"))
    return {
        html.unescape(id_): text
        for id_, kind, marks, text in found
        if kind in _WORK and "no-work" not in marks
    }


def _kickoff(prompt):
    def area(key, **more):
        return {
            "key": key,
            "title": f"The {key}",
            "purpose": f"Builds the {key}.",
            "files": [f"src/{key}/"],
        } | more

    def phase(title, *areas):
        return {"title": title, "reason": "By layer.", "exit_criteria": ["`pytest` exits 0"], "areas": areas}

    answer = {
        "goal": "Build what the design describes.",
        "architecture": "A core, with a service and an interface on it.",
        "stack": ["Python"],
        "test_command": "pytest",
        "questions": [],
        "interfaces": [{"name": "core-api", "definition": "def export(kind: int) -> bytes: ..."}],
        "phases": [
            phase("Foundations", area("core", makes=["core-api"])),
            phase("Features", *(area(key, uses=["core-api"]) for key in AREAS[1:])),
        ],
    } | _sort(prompt)
    if prompt.startswith("# Plan the design"):
        shares = iter(_shares(work_in(prompt), 3))
        for number, each in enumerate(answer["phases"], 1):
            each |= _work(number, [(area, next(shares)) for area in each["areas"]], f"p{number}")
        answer["assignments"] = []
    return answer


def _shares(work, number):
    items, ends = list(work.items()), [(len(work) * at + number - 1) // number for at in range(number + 1)]
    return [dict(items[start:end]) for start, end in pairwise(ends)]


def _sort(prompt):
    thirds = zip(AREAS, _shares(work_in(prompt), 3), strict=True)
    assignments = [{"area": key, "elements": list(third)} for key, third in thirds]
    return {"assignments": assignments, "reclassed": [], "repeats": []}


def _task(key, folder, elements):
    name = hashlib.sha256(repr((key, elements)).encode()).hexdigest()[:8]
    words = [" ".join(re.findall(r"[^\W\d_]{2,}", text)[:12]) for text in elements.values()]
    return {
        "key": key,
        "title": f"Build {(words or [folder])[0][:60]}",
        "objective": f"Deliver: {'; '.join(words)}.",
        "covers": list(elements),
        "depends_on": [],
        "files": [f"src/{folder}/m{name}.py", f"tests/{folder}/test_{name}.py"],
        "acceptance": [f"`pytest tests/{folder}/test_{name}.py` exits 0"],
    }


def _tasks(folder, work, size=3):
    items = list(work.items())
    return [
        _task(f"t{at // size + 1}", folder, dict(items[at : at + size])) for at in range(0, len(items), size)
    ]


def _work(number, shares, prefix=""):
    """A phase's tasks, given each area with the elements that it builds."""
    tasks = []
    for area, work in shares:
        own = _tasks(area["key"], work) or [_task("t1", area["key"], {})] * bool(area.get("makes"))
        for at, task in enumerate(own):
            task |= {"key": f"{prefix}t{len(tasks) + 1}", "area": area["key"], "uses": area.get("uses", [])}
            tasks.append(task | {"makes": [] if at else area.get("makes", [])})
    test = _task("flow", f"phase{number}", {}) | {"title": f"Test phase {number} as a whole"}
    validation = {"key": "done", "title": f"Validate phase {number}", "acceptance": ["`pytest` exits 0"]}
    return {"tasks": tasks, "tests": [test], "validations": [validation]}


def _draft(prompt):
    heading, *texts = block(prompt, "area").split("- Area `")
    areas = [
        {"key": text.partition("`")[0]}
        | {"makes": re.findall(r"Owes: (.*)", text), "uses": re.findall(r"Uses: (.*)", text)}
        for text in texts
    ]
    shares = zip(areas, _shares(work_in(prompt), len(areas)), strict=True)
    return _work(re.match(r"Phase (\d+)", heading)[1], shares) | {"interfaces": [], "questions": []}


def _fill(prompt):
    return {"add": [task | {"group": "P1.1"} for task in _tasks("gaps", work_in(prompt))], "change": []}


def tasks_in(prompt):
    """The text of each task that is shown in full, by id."""
    found = re.findall(r"^### (\S+): (.*?)(?=^#|\Z)", block(prompt, "tasks"), re.DOTALL | re.MULTILINE)
    return {id_: _ELEMENT.sub("", text) for id_, text in found}


def _review(prompt):
    stubs = [id_ for id_, text in tasks_in(prompt).items() if "placeholder" in text]
    objections = [
        {"text": f"{id_} leaves a placeholder.", "audit": "traceability", "tasks": [id_]} for id_ in stubs
    ]
    return {"objections": objections if step_of(prompt) == "architect" else [], "summary": "Read every task."}


def _ruling(prompt):
    return {"dismissals": [], "objections": [], "summary": "Read every objection."}


def _criterion(task, text):
    return {"task": task, "field": "acceptance", "items": [f"A test shows: {text}"]}


def _settle(prompt):
    def ruling(id_, about, text):
        tasks = tasks_in(prompt)
        task = next((named for named in about.split(", ") if named in tasks), next(iter(tasks), None))
        if task is None:
            return {"objection": id_, "decision": "dismiss", "reason": "No task is at fault."}
        patch = {"append": [_criterion(task, f"the fault of {id_} is gone")]}
        if "placeholder" in text:
            patch["change"] = [{"task": task, "objective": "Build all that it covers."}]
        return {"objection": id_, "decision": "accept", "reason": "The task now meets it.", "patch": patch}

    found = re.findall(r"^- (\S+) \(.*?; (.*?)\): (.*)", block(prompt, "objections"), re.MULTILINE)
    return {"rulings": [ruling(*each) for each in found], "summary": "Ruled on every objection."}


def _answers(prompt):
    answers = re.findall(r"^  Answer: (.*)", block(prompt, "questions"), re.MULTILINE)
    return {"append": [_criterion(task, answer) for task in tasks_in(prompt) for answer in answers]}


def _revise(prompt):
    instruction, tasks = block(prompt, "guidance").splitlines()[-1], list(tasks_in(prompt))
    return {"append": [_criterion(next((id_ for id_ in tasks if id_ in instruction), tasks[0]), instruction)]}


def _split(prompt):
    [(id_, text)] = tasks_in(prompt).items()

    def halves(name):
        found = re.search(rf"^{name}: (.*)", text, re.MULTILINE)
        items = found[1].split("; ") if found else []
        return items[: (len(items) + 1) // 2], items[(len(items) + 1) // 2 :]

    title = text.partition(" (")[0]
    parts = [
        _task(f"{id_} part {number}", "parts", {}) | {"title": f"{title}, part {number}", "covers": covers}
        for number, covers in enumerate(halves("covers"), 1)
    ]
    for part, files in zip(parts, halves("files"), strict=True):
        part["files"] = files or part["files"]
    parts[1]["depends_on"] = [parts[0]["key"]]
    return {"parts": parts}
