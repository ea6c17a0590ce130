"""The end of a phase: the tests and a fresh agent's review of the branch's tip, sent as reports."""

from xml.etree.ElementTree import Element, SubElement, tostring

from plans.builder import handover
from plans.builder.checks import WHOLE_SUITE, run_checks
from plans.builder.commands import Failure, Ran, shown
from plans.builder.jobs import Agent
from plans.builder.project import Json
from plans.builder.site import Job, Site
from plans.errors import BadInput
from plans.reports import read_report
from plans.text.markdown import blocks

SOURCE = "planner-build"

_FOOTER = f"""\
## How to hand in your review

This folder is a checkout of the finished phase, and `{handover.FOLDER}/phase.diff` holds what the phase changed.
Judge that work against the criteria and the design above. Report only faults that you have seen in the code, and
nothing that a later phase is to build. Mend nothing: any change that you make is thrown away.

Write the review to `{handover.FOLDER}/review.md`, in this form. Each High or Medium finding becomes a task, so keep
those for wrong behaviour and unmet criteria. If you found nothing, write "None." under `## Findings`.

```markdown
## Findings

### High
- `path/to/file.py:10-20` What is wrong, and what should happen.

### Medium

### Low
```
"""


def review_phase(job: Job, agent: Agent, number: int, tip: str) -> Json:
    """Both reports go in one request. Sent alone, a clean one could close the phase before the other came."""
    job.show("testing")
    tests = run_checks(job, tip).tests
    job.show("reviewing")
    files = {"review.md": _review(job, agent, number, tip), **_test_reports(tests)}
    about = {"source": SOURCE, "branch": job.site.branch.name, "commit": tip}
    sent = job.site.project.send(
        "POST", "reports", files=[("file", each) for each in files.items()], data=about
    )
    received: Json = sent.json()
    return received


def _review(job: Job, agent: Agent, number: int, tip: str) -> bytes:
    site = job.site
    brief = blocks(site.project.send("GET", "phases", number, "review-brief").text.rstrip(), _FOOTER)
    diff = site.repository.git("diff-tree", "-p", "-M", _start_of(site, number, tip), tip)
    with job.runner(tip) as runner:
        runner.setup()
        folder = runner.worktree.folder
        (folder / handover.FOLDER).mkdir(exist_ok=True)
        (folder / handover.FOLDER / "phase.diff").write_text(diff, "utf-8", "replace")
        ran = agent.run(runner, brief, PLANNER_TASK="review", PLANNER_PHASE=str(number))
        review = (handover.left_in(folder, "review.md") or shown(ran.output)).encode()
    if ran.exit:
        raise ran.failure("The reviewer")
    try:
        read_report("review.md", review)
    except BadInput as error:
        raise Failure(f"The review cannot be read. {error}") from error
    return review


def _start_of(site: Site, number: int, tip: str) -> str:
    """The last commit of an earlier phase or, failing that, the one before this phase's first."""
    history = site.repository.git("rev-list", "--first-parent", tip).split()
    places = {commit: place for place, commit in enumerate(history)}
    done = [task for task in site.project.items("tasks", status="done") if task["commit"] in places]
    own = [places[task["commit"]] for task in done if task["id"].startswith(f"P{number}.")]
    earlier = [places[task["commit"]] for task in done if not task["id"].startswith(f"P{number}.")]
    first = max(own, default=0)
    return history[
        min((place for place in earlier if place >= first), default=min(first + 1, len(history) - 1))
    ]


def _test_reports(tests: Ran) -> dict[str, bytes]:
    """The runner's JUnit, and one case for the command itself, unless the JUnit explains why it failed."""
    files = {f"junit-{number}.xml": junit for number, junit in enumerate(tests.junit, 1)}
    if not (tests.exit and any(report.findings for report in tests.reports)):
        suite = Element("testsuite")
        case = SubElement(suite, "testcase", name=WHOLE_SUITE)
        if tests.exit:
            failure = SubElement(case, "failure", message=f"{tests.command} exited with {tests.exit}")
            failure.text = shown(tests.output)
        files["test-command.xml"] = tostring(suite)
    return files
