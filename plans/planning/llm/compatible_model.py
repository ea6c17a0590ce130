"""A server that speaks OpenAI's chat protocol, but leaves out the fields that say nothing. Small proxies do."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel


class CompatibleModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        said = _filled(response.model_dump(warnings=False), id="", created=0, model=self.model_name)
        self._raise_any_error(said)
        said["object"] = "chat.completion"
        if isinstance(choices := said.get("choices"), list):
            said["choices"] = [_filled(choice, index=at) for at, choice in enumerate(choices)]
            for choice in said["choices"]:
                self._raise_any_error(choice)
                choice["message"] = _filled(choice.get("message") or {}, role="assistant")
        if usage := said.get("usage"):
            said["usage"] = _filled(usage, prompt_tokens=0, completion_tokens=0, total_tokens=0)
        return LenientChatCompletion.model_validate(said)

    def _raise_any_error(self, part: dict[str, Any]) -> None:
        """A router has sent its 200 before the model fails, so it puts the real status in the body."""
        if error := part.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise ModelHTTPError(
                code if isinstance(code, int) and code >= 400 else 502, self.model_name, error
            )


def _filled(given: dict[str, Any], **defaults: object) -> dict[str, Any]:
    return given | {name: value for name, value in defaults.items() if given.get(name) is None}
