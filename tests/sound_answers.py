"""Rule-made answers to the pipeline's requests, read from the prompt alone. They only pass the checks.

Every design gets one outline: `core`, which delivers `core-api`, and in phase 2 `service` and `interface`.
Intake asks nothing. The architect objects to each task that says "placeholder", and every objection is accepted.
"""

import hashlib
import html
import re

AREAS = ("core", "service", "interface")
_STEPS = {
    "# Kick-off": "kickoff",
    "# Sort": "sort",
    "# List the contracts": "contracts",
    "# Draft": "draft",
    "# Close": "closing",
    "# Mend": "fill",
    "# Intake": "intake",
    "# Challenge the plan, as its architect": "architect",
    "# Challenge the plan, as its investigator": "investigator",
    "# Challenge the plan, as its contrarian": "contrarian",
    "# Triage": "triage",
    "# Answer the objections": "settle",
    "# Check the revision": "recheck",
    "# Work in": "answers",
    "# Revise the plan": "revise",
    "# Split": "split",
}
_ELEMENT = re.compile(r'<e id="([^"]*)" kind="(\w+)"([^>]*)>(.*?)</e>', re.DOTALL)
_WORK = {"requirement", "component", "endpoint", "table", "config", "test"}


def step_of(prompt):
    return next((step for opening, step in _STEPS.items() if prompt.startswith(opening)), None)


def sound_answer(prompt):
    answer = {"kickoff": _kickoff, "sort": _sort, "draft": _draft, "closing": _closing, "fill": _fill}
    answer |= {
        "intake": lambda _: {"questions": []},
        "contracts": lambda _: {"endpoints": [], "tables": []},
        "triage": _ruling,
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

    delivers = [{"key": "core-api", "what": "The shared types", "files": []}]
    return {
        "goal": "Build what the design describes.",
        "architecture": "A core, with a service and an interface on it.",
        "stack": ["Python"],
        "test_command": "pytest",
        "phases": [
            phase("Foundations", area("core", delivers=delivers)),
            phase("Features", *(area(key, needs=["core-api"]) for key in AREAS[1:])),
        ],
        "questions": [],
    } | _sort(prompt)


def _sort(prompt):
    ids = list(work_in(prompt))
    thirds = (ids[(len(ids) * at + 2) // 3 : (len(ids) * (at + 1) + 2) // 3] for at in range(3))
    assignments = [{"area": key, "elements": third} for key, third in zip(AREAS, thirds, strict=True)]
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


def _draft(prompt):
    area = block(prompt, "area")
    tasks = _tasks(re.search(r"Area `(.*?)`", area)[1], work_in(prompt))
    if delivers := re.findall(r"Delivers `(.*?)`", area):
        tasks = tasks or [_task("t1", "core", {})]
        tasks[0]["delivers"] = delivers
    for task in tasks:
        task["depends_on"] = re.findall(r"Needs `(.*?)`", area)
    return {"tasks": tasks, "questions": []}


def _closing(prompt):
    def closing(number):
        test = _task("flow", f"phase{number}", work_in(prompt)) | {"title": f"Test phase {number} as a whole"}
        validation = {"key": "done", "title": f"Validate phase {number}", "acceptance": ["`pytest` exits 0"]}
        return {"phase": int(number), "tests": [test], "validations": [validation]}

    numbers = re.findall(r"\d+", re.search(r"For phase (.*?):", prompt)[1])
    return {"phases": [closing(number) for number in numbers], "missing_dependencies": []}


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
