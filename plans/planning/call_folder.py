"""The log behind `--calls DIR`: each call as files that a person or a coding agent can read and answer."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from plans.domain.errors import BadInput
from plans.planning.calls import Answer, Request
from plans.planning.lenient_json import Unreadable, object_text
from plans.planning.progress import Step

_ANSWER = TypeAdapter(Answer)


class FolderLog:
    """Matches calls by name alone, so that a recording outlives the rewording of a prompt."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)

    def replay(self, request: Request) -> Answer | None:
        text = self._read(self._file(request, "answer.json"))
        if text is None:
            return None
        # An error stands only until the answer is read again: `rejected` puts it back if it still holds.
        self._remove(self._file(request, "error.txt"))
        usage = self._file(request, "usage.json")
        try:
            return replace(_ANSWER.validate_json(self._read(usage) or '{"text": ""}'), text=text)
        except ValidationError:
            raise BadInput(f"{usage} is damaged. Delete it: the answer is read without it.") from None

    def asked(self, request: Request) -> None:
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
        """Renames into place, so that a killed run leaves no half of a file."""
        unfinished = file.with_name(f".{file.name}.tmp")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            unfinished.write_text(text + "\n", encoding="utf-8")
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


def _object_alone(answer: Answer) -> str:
    try:
        return object_text(answer.text)
    except Unreadable:
        return answer.text
