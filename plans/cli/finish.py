"""`planner finish`: proves the work in this checkout, and completes its task."""

from pathlib import Path
from threading import Event

import click

from plans.cli.build import JobLines
from plans.cli.command import Command
from plans.cli.connection import token_for, url_option
from plans.cli.terminal import Exit, one_line, write_lines


@click.command(cls=Command)
@click.argument("slug")
@click.argument("task")
@url_option()
@click.option("--claim", metavar="CLAIM", default="", help="The claim, if an agent holds the task.")
@click.option("--note", metavar="TEXT", default="", help="What later tasks should know.")
@click.option("--base", metavar="COMMIT", default="", help="The commit that the work began at.")
@click.option("--push", is_flag=True, help="Push the project's branch to origin.")
def finish(slug: str, task: str, url: str, claim: str, note: str, base: str, push: bool) -> None:
    """Check the work that is committed here as `planner build` would, and complete TASK if it holds.

    Work on another branch is landed on the project's branch, as one commit.
    """
    from plans.builder.commands import Failure
    from plans.builder.finish import finish_task
    from plans.builder.git import Repository
    from plans.builder.project import Project
    from plans.rest import Client

    client, repository, display = Client(url, token_for(url)), Repository(Path.cwd()), JobLines()
    project = Project(client, slug, display.say, Event())
    try:
        ending = finish_task(project, repository, display, task, claim=claim, note=note, base=base, push=push)
    except Failure as failure:
        write_lines(map(one_line, f"{task} is not done. {failure}".splitlines()))
        raise click.exceptions.Exit(Exit.PROBLEMS) from None
    write_lines([one_line(ending)])
