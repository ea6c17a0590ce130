"""A server that speaks OpenAI's chat protocol, but leaves out the fields that say nothing. Small proxies do."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel


class CompatibleModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        said = _filled(response.model_dump(warnings=False), id="", created=0, model=self.model_name)
        said["object"] = "chat.completion"
        if isinstance(choices := said.get("choices"), list):
            said["choices"] = [_filled(choice, index=at) for at, choice in enumerate(choices)]
            for choice in said["choices"]:
                choice["message"] = _filled(choice.get("message") or {}, role="assistant")
        if usage := said.get("usage"):
            said["usage"] = _filled(usage, prompt_tokens=0, completion_tokens=0, total_tokens=0)
        return LenientChatCompletion.model_validate(said)


def _filled(given: dict[str, Any], **defaults: object) -> dict[str, Any]:
    return given | {name: value for name, value in defaults.items() if given.get(name) is None}
