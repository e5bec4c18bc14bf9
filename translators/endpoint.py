"""An OpenAI-compatible server."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

from translators.replies import Reply

TIMEOUT_SECONDS = 120
_THINKING_TOKENS = 8192
_ROOM_FOR_THOUGHT = "room for thought"
_LONGEST_WAIT_SECONDS = 900
_USUAL_WAIT_SECONDS = 20
_FINISHED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class Endpoint:
    """A client that adapts its settings to what the server accepts."""

    def __init__(self, url: str, model: str, api_key: str | None) -> None:
        import openai

        self._url, self._model, self._api_key = url, model, (api_key or "").strip()
        if not re.fullmatch(r"[ -~]*", self._api_key):
            raise ValueError("the API key holds a character that cannot be sent; copy it again")
        # Left to itself, the client sends the user's OpenAI key and account to whatever server is named.
        unsent: Any = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._api_key or "none",
            default_headers=unsent,
            max_retries=3,
            timeout=TIMEOUT_SECONDS,
        )
        self._refused: set[str] = set()
        self._thinks = False
        self._resume_at = 0.0

    def served(self) -> list[dict[str, Any]]:
        """What the server says it runs. Some answer under any model name, so the name proves nothing."""
        import openai

        models = []
        # A gateway may let a key chat and not list. One that is wrong altogether shows at the first question.
        with self._plain_errors(), suppress(openai.NotFoundError, openai.PermissionDeniedError, ValueError):
            listed = self._client.models.with_raw_response.list().http_response.json()
            listed = listed.get("data") if isinstance(listed, dict) else listed
            models = [model for model in listed if isinstance(model, dict)] if isinstance(listed, list) else []
        named = [model for model in models if model.get("id") in (self._model, f"{self._model}:latest")]
        # Ollama's `created` is when the weights were pulled; other servers give the time of the request.
        return [
            {key: model.get(key) for key in ("id", "root", "meta")}
            | {"pulled": model.get("created") if model.get("owned_by") == "library" else None}
            for model in sorted(named or models, key=lambda model: str(model.get("id")))
        ]

    def ask(self, content: Any, max_tokens: int, template_fields: Mapping[str, str] | None = None) -> Reply:
        """`content` is a text, or a list of texts and pictures. `template_fields` go to the model's chat template."""
        thinks = self._thinks
        with self._plain_errors():
            reply, thought = self._read(self._post(content, max_tokens, template_fields))
        if thought and reply.finish == "length" and not thinks:
            self._thinks = True
            return self.ask(content, max_tokens, template_fields)
        return reply

    def _post(self, content: Any, max_tokens: int, template_fields: Mapping[str, str] | None) -> Any:
        import openai

        refused = set(self._refused)
        renamed = "max_tokens" in refused
        settings: dict[str, Any] = {"temperature": 0, "seed": 0}
        if not (self._thinks or renamed):
            settings["max_tokens"] = max_tokens
        elif _ROOM_FOR_THOUGHT not in refused:
            # Thought counts against the limit. Ollama can switch it off; for the others, leave room.
            settings["max_completion_tokens" if renamed else "max_tokens"] = max_tokens + _THINKING_TOKENS
        if self._thinks:
            settings["reasoning_effort"] = "none"
        if template_fields:
            settings["chat_template_kwargs"] = template_fields
        settings = {name: value for name, value in settings.items() if name not in refused}
        try:
            return self._send(content, settings)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not (named := _refused_in(str(error), settings, max_tokens)):
                raise
            self._refused |= named
        return self._post(content, max_tokens, template_fields)

    def _send(self, content: Any, settings: Mapping[str, Any]) -> Any:
        """The client retries any error a few times. A rate limit is waited out for as long as the server asks."""
        import openai

        give_up = time.monotonic() + _LONGEST_WAIT_SECONDS
        while True:
            time.sleep(max(0, self._resume_at - time.monotonic()))
            try:
                return self._client.chat.completions.with_raw_response.create(
                    model=self._model, messages=[{"role": "user", "content": content}], extra_body=settings
                ).http_response
            except openai.RateLimitError as error:
                resume_at = time.monotonic() + _seconds_to_wait(error.response.headers)
                if error.code == "insufficient_quota" or resume_at > give_up:
                    raise
                # For the other threads too.
                self._resume_at = max(self._resume_at, resume_at)

    def _read(self, response: Any) -> tuple[Reply, bool]:
        """The reply, and whether the model spent tokens on thought."""
        try:
            body = response.json()
        except ValueError:
            raise self._error("a page that is not JSON; does the address end in /v1?") from None
        if isinstance(body, dict) and body.get("error"):
            raise self._error(body["error"])
        try:
            choice = body["choices"][0]
            message = choice["message"] or {}
            text = message.get("content") or ""
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part.get("type") == "text")
            text.encode()
        except UnicodeEncodeError:
            raise self._error("text that is not valid Unicode (a lone surrogate)") from None
        except (LookupError, TypeError, AttributeError):
            raise self._error("no choices, so no reply") from None
        finish = "stop" if choice.get("finish_reason") in _FINISHED else str(choice["finish_reason"])
        if finish in ("content_filter", "refusal") or message.get("refusal"):
            text, finish = text or ascii(message.get("refusal") or finish), "refusal"
        usage = body.get("usage") if isinstance(body.get("usage"), dict) else {}
        counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
        reply = Reply(text, finish, *(count if isinstance(count, int) else None for count in counts))
        return reply, bool(
            message.get("reasoning") or message.get("reasoning_content") or reply.has_thought or not text
        )

    def _error(self, what: object) -> RuntimeError:
        # Servers quote a rejected key, and this message goes into the run folder.
        message = str(what).replace(self._api_key, "[key]") if self._api_key else str(what)
        page = re.search(r"(?i)<(!doctype|html)", message)
        return RuntimeError(f"{self._url} answered: {message[: page.start()] + 'an HTML page' if page else message}")

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APITimeoutError:
            raise TimeoutError(f"{self._url} timed out after {TIMEOUT_SECONDS} s; is the server overloaded?") from None
        except openai.APIConnectionError:
            raise ConnectionError(f"nothing answers at {self._url}; is the server running?") from None
        except openai.APIError as error:
            raise self._error(error) from None


def _refused_in(message: str, settings: Mapping[str, Any], max_tokens: int) -> set[str]:
    """The settings to do without, by a server's complaint."""
    limit = settings.get("max_tokens") or settings.get("max_completion_tokens") or 0
    if re.search("context (length|size|window)|too large|max_model_len", message):
        # Without a limit, the server gives all the room that it has.
        return {_ROOM_FOR_THOUGHT} if limit > max_tokens else set()
    message = message.replace("reasoning effort", "reasoning_effort")
    named = {name for name in settings if name in message and name != "max_completion_tokens"}
    return set() if "max_tokens" in named and "max_completion_tokens" not in message else named


def _seconds_to_wait(headers: Mapping[str, str]) -> float:
    """Retry-After is a number of seconds, or a date."""
    with suppress(KeyError, ValueError):
        return max(float(headers["retry-after-ms"]) / 1000, 0.01)
    with suppress(KeyError, ValueError):
        return max(float(headers["retry-after"]), 0.1)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 1)
    return _USUAL_WAIT_SECONDS
