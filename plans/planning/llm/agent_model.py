"""A coding agent on this computer as the model. Each call is a fresh process in an empty folder."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from plans import agents
from plans.errors import ModelUnavailable
from plans.planning.llm.calls import Answer, Request
from plans.planning.llm.model_settings import ModelSettings
from plans.planning.llm.shapes import is_unfinished
from plans.text.secrets import mask

_SERVER_SECRETS = ("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL")
_AT_SIGN = r"\u0040"


class AgentModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._command = agents.answer_command(settings.name)
        self._is_preset = settings.name in agents.PRESETS
        # The name goes into the plan, and the rest of a command line may hold a key.
        self._program = Path(self._command.words[0]).name
        self.name = f"agent:{self._program}"
        self.context = settings.context or settings.defaults.context
        self.concurrency = settings.concurrency or settings.defaults.concurrency
        self._timeout = settings.timeout or settings.defaults.timeout
        self._timeout_source = settings.source("TIMEOUT")

    def price(self, input_tokens: int, output_tokens: int) -> None:
        """The agent's own account pays, at rates that Planner cannot see."""

    def ask(self, request: Request) -> Answer:
        with TemporaryDirectory(prefix="planner-call-", ignore_cleanup_errors=True) as folder:
            done = agents.run(
                self._command,
                stdin=self._text_of(request),
                folder=Path(folder),
                timeout=self._timeout,
                variables={"PLANNER_CALL": request.name},
                without=_SERVER_SECRETS,
            )
        if done.status is None:
            raise ModelUnavailable(
                f"{self._program} gave no answer in {self._timeout:g} seconds. Raise {self._timeout_source}."
            )
        if done.status or not done.stdout.strip():
            said = " ".join(mask(f"{done.stderr}\n{done.stdout}"[-4000:]).split())[-400:].rstrip(".")
            raise ModelUnavailable(
                f"{self._program} exited with status {done.status} and no answer to {request.name}: "
                f"{said or 'it printed nothing'}. Check that it is signed in and works by itself, then try again."
            )
        return Answer(text=done.stdout, cut_off=is_unfinished(done.stdout), seconds=done.seconds)

    def _text_of(self, request: Request) -> str:
        schema = json.dumps(request.schema, separators=(",", ":"))
        text = f"{request.system}\n\n{request.prompt}\n\nPrint only a JSON object that fits this schema:\n{schema}\n"
        if not self._is_preset or "@" not in text:
            return text
        # Even with no tools, these programs attach the file that `@path` names. JSON reads the escape back as @.
        return f"{text.replace('@', _AT_SIGN)}Above, {_AT_SIGN} stands for the at sign, as it does in JSON.\n"
