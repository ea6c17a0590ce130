"""The log behind `--calls DIR`: each call as files that a person or a coding agent can read and answer."""

import glob
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from plans.domain.plan import Plan
from plans.errors import BadInput
from plans.formats.plan_json import plan_to_data
from plans.planning.job import Planning
from plans.planning.llm.calls import Answer, Request
from plans.planning.llm.shapes import Unreadable, object_text
from plans.planning.progress import Step
from plans.text.phrases import listing

_ANSWER = TypeAdapter(Answer)
_INPUTS = "inputs.json"
_ENDINGS = ("request.json", "answer.json", "outdated.json", "usage.json", "error.txt")


class FolderLog:
    """A call log in a folder, with one set of files for each call's name.

    An answer is replayed only if its request is unchanged. If the request file is missing, `inputs.json` is
    checked instead. So a recording of answers alone survives a reworded prompt, but not a changed design.
    """

    def __init__(self, path: Path, note: Callable[[str], None] = lambda message: None) -> None:
        self.path, self._note = Path(path), note

    def bind(self, job: Planning, plan: Plan | None = None) -> None:
        """Ties the folder to a job's inputs before it runs. Raises BadInput if its answers were for other inputs."""
        self._keep_private()
        inputs, file = _digests(job, plan), self.path / _INPUTS
        recorded = self._object(file)
        if recorded == inputs:
            return
        names = (answer.name.removesuffix(".answer.json") for answer in self.path.glob("*.answer.json"))
        if any(not (self.path / f"{name}.request.json").exists() for name in names):
            if recorded is not None:
                changed = [
                    f"another {name}" for name, digest in inputs.items() if recorded.get(name) != digest
                ]
                raise BadInput(
                    f"The answers in {self.path} were given for {listing(changed)}. "
                    "Plan with what they were given for, or have the calls answered anew in an empty folder."
                )
            self._note(
                f"Planner cannot tell what the answers in {self.path} were given for, as their requests are "
                "missing. It takes them to be for these inputs, and will refuse them for any others."
            )
        with suppress(BadInput):  # A folder that is only replayed need not be writable.
            self._write(file, json.dumps(inputs, indent=2))

    def owns(self, file: Path) -> bool:
        is_named_so = file.name == _INPUTS or file.name.endswith(_ENDINGS)
        return is_named_so and file.parent.resolve() == self.path.resolve()

    def replay(self, request: Request) -> Answer | None:
        text = self._read(self._file(request, "answer.json"))
        if text is None:
            return None
        if self._has_changed(request):
            self._note(
                f"The request {request.name} has changed since it was answered, so it needs a new answer."
            )
            return None
        # An error stands only until the answer is read again: `rejected` puts it back if it still holds.
        self._remove(self._file(request, "error.txt"))
        usage = self._file(request, "usage.json")
        try:
            return replace(_ANSWER.validate_json(self._read(usage) or '{"text": ""}'), text=text)
        except ValidationError:
            raise BadInput(f"{usage} is damaged. Delete it: the answer is read without it.") from None

    def asked(self, request: Request) -> None:
        if self._has_changed(request):
            self._set_aside(request)
        self._write(
            self._file(request, "request.json"), json.dumps(asdict(request), indent=2, ensure_ascii=False)
        )

    def answered(self, request: Request, answer: Answer) -> None:
        self._write(self._file(request, "usage.json"), _ANSWER.dump_json(replace(answer, text="")).decode())
        self._write(self._file(request, "answer.json"), _object_alone(answer))

    def rejected(self, request: Request, reason: str) -> None:
        self._write(self._file(request, "error.txt"), reason)

    def recorded_context(self, *, review: bool) -> int | None:
        files = sorted(self.path.glob("*.request.json"))
        for file in [file for file in files if file.name.startswith(Step.CHALLENGE) == review][:1]:
            try:
                return int(json.loads(self._read(file) or "")["context"])
            except (ValueError, LookupError, TypeError):
                return None
        return None

    def _keep_private(self) -> None:
        """Makes the call files readable only by their owner, since they quote the design."""
        for file in filter(self.owns, self.path.glob("*")):
            with suppress(OSError):  # A folder that is only replayed may be another's.
                file.chmod(file.stat().st_mode & 0o700)

    def _has_changed(self, request: Request) -> bool:
        """Whether the stored request has a different prompt.

        Only the prompt is compared, since the rest differs between a model's run and a relayed one. A repair is
        never compared: it is valid exactly when its first attempt is.
        """
        if request.attempt > 1:
            return False
        earlier = self._object(self._file(request, "request.json"))
        return earlier is not None and earlier.get("prompt") != request.prompt

    def _set_aside(self, request: Request) -> None:
        """Renames the answer to an outdated request. It may be a person's work, so it is not deleted."""
        if (old := self._read(self._file(request, "answer.json"))) is not None:
            self._write(self._file(request, "outdated.json"), old)
        repairs = self.path.glob(f"{glob.escape(request.name)}.repair-*")
        for file in [
            *repairs,
            *(self._file(request, end) for end in ("answer.json", "usage.json", "error.txt")),
        ]:
            self._remove(file)

    def _object(self, file: Path) -> dict[str, object] | None:
        """Reads a JSON object. None if the file is missing, and empty if it is damaged."""
        if (text := self._read(file)) is None:
            return None
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):
            return {}

    def _file(self, request: Request, ending: str) -> Path:
        return self.path / f"{request.name}.{ending}"

    def _read(self, file: Path) -> str | None:
        try:
            # Editors and shells on Windows write a byte order mark, or UTF-16.
            data = file.read_bytes()
            return data.decode(json.detect_encoding(data))
        except FileNotFoundError:
            return None
        except UnicodeDecodeError:
            raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise self._unusable(error) from None

    def _write(self, file: Path, text: str) -> None:
        """Writes a temporary file and renames it, so that an interrupted run leaves no partial file."""
        unfinished = file.with_name(f".{file.name}.tmp")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            unfinished.touch(0o600)
            unfinished.write_text(text.removesuffix("\n") + "\n", encoding="utf-8")
            unfinished.replace(file)
        except OSError as error:
            raise self._unusable(error) from None

    def _remove(self, file: Path) -> None:
        try:
            if file.exists():
                file.unlink()
        except OSError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: OSError) -> BadInput:
        return BadInput(f"Calls cannot be kept in {self.path}: {error.strerror}. Choose another folder.")


def _digests(job: Planning, plan: Plan | None) -> dict[str, str]:
    inputs = {
        "design": sorted((document.name, document.text) for document in job.documents),
        "plan": plan and plan_to_data(plan),
        "guidance text": job.guidance,
        "blueprint setting": job.blueprint,
        "repository": job.repository and dict(job.repository.files),
    }
    return {
        name: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for name, value in inputs.items()
    }


def _object_alone(answer: Answer) -> str:
    try:
        return object_text(answer.text)
    except Unreadable:
        return answer.text
