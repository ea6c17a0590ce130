"""`planner serve`, and its two halves, `web` and `worker`."""

import click

from plans.cli.terminal import note, write_lines
from plans.jobs.supervisor import stop_signal, supervise
from plans.management.base import ServerCommand
from plans.management.database import prepare_database
from plans.management.demo import make_demo
from plans.management.web_server import greeting, start_web_server

_host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
_port = click.option("--port", default=8000, show_default=True, help="The port; 0 takes a free one.")


@click.command(cls=ServerCommand)
@_host
@_port
@click.option("--demo", is_flag=True, help="Add a sample project in the middle of its build.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run all of Planner: migrations, the web server, a worker and the sweeper."""
    prepare_database()
    start_web_server(host, port)
    if demo:
        make_demo()
    write_lines([greeting()])
    supervise()


@click.command(cls=ServerCommand)
@_host
@_port
def web(host: str, port: int) -> None:
    """Run the web server alone, for a deployment."""
    prepare_database()
    start_web_server(host, port)
    write_lines([greeting()])
    stop_signal().wait()


@click.command(cls=ServerCommand)
def worker() -> None:
    """Run a worker and the sweeper alone, for a deployment."""
    prepare_database()
    note("The worker is starting.")
    supervise()
