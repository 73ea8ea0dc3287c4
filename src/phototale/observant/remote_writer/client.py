"""A model on a server: whether it is there, what it can take, and its replies as they grow."""

import logging
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, TypedDict

import msgspec

from phototale.errors import ModelError
from phototale.observant.remote_writer.connection import Connection, Refused
from phototale.observant.remote_writer.settings import RemoteWriter

_ASSUMED_CONTEXT = 4096  # tokens, where the server does not say: the default of Ollama
_REPLY_TOKENS = 500
_THINKING_CHARACTERS = 200_000
_TEMPERATURE = 0.6  # under the servers' own 0.8 or 1, to keep nearer to the descriptions
# Left out once the server has refused them by name.
_OPTIONAL = ("seed", "temperature", "stream_options", "response_format")
_TOO_LONG = re.compile(r"(?i)context.(size|length|window)|too many tokens|prompt is too long")
_THOUGHTS = re.compile(r"(?s)^.*</think>|<think>.*")
_LM_STUDIO, _LLAMA_CPP = "organization_owner", "llamacpp"  # as their lists name a model's owner


class Unusable(Exception):
    """What is wrong with a reply, in words for both the model and the user."""


class TooLong(ModelError):
    """The request does not fit the model's context."""


class _Choice(TypedDict, total=False):
    delta: dict[str, Any]
    message: dict[str, Any]
    finish_reason: str | None


class _Chunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: dict[str, Any] | None = None


class Server:
    def __init__(self, writer: RemoteWriter) -> None:
        self.settings, self._connection = writer, Connection(writer)
        self._refused: set[str] = set()

    def check(self) -> None:
        """Fail before any download if the server or the model is not there, or cannot see."""
        name, listing = self.settings.model, self._connection.get("models")
        entries = {str(each.get("id")): each for each in _listed(listing, "data")}
        if not (details := self._details(listing)):
            unknown = ModelError(self.said(f"has no model {name}", f"it has {', '.join(entries)}"))
            # These two answer to any name. Others may have names that they do not list.
            if any(each.get("owned_by") in (_LM_STUDIO, _LLAMA_CPP) for each in entries.values()):
                raise unknown
            try:
                with closing(self._chunks([{"role": "user", "content": "Say OK."}])) as chunks:
                    next(chunks, None)
            except Refused as error:
                raise unknown if entries and error.status in (400, 404) else error from None
        sees = _sees(details)
        if self.settings.send_photos and sees is False:  # Ollama would drop the photo and invent
            raise ModelError(self.said(f"{name} cannot see", hint="leave out --send-photos"))
        if sees and not self.settings.send_photos:
            line = f"{name} can see. With --send-photos it describes the photos itself."
            logging.getLogger("phototale").info(line)

    def fits(self, messages: list[Any], thinking: int = 0) -> bool:
        """Whether these texts and a reply surely have room. A token has about four bytes."""
        return (_bytes(messages) + thinking) / 3 + _REPLY_TOKENS <= (
            self.context or _ASSUMED_CONTEXT
        )

    def reply(self, messages: list[Any], **settings: Any) -> Iterator[str]:
        """The answer so far, without any thinking. Only its end shows that all was read."""
        content = answer = thinking = refusal = ""
        finish, usage = None, dict[str, Any]()
        for chunk in self._chunks(messages, **settings):
            usage = chunk.usage or usage
            for choice in (chunk.choices or [])[:1]:
                new = choice.get("delta") or choice.get("message") or {}
                finish = choice.get("finish_reason") or finish
                content += _text(new, "content")
                thinking += _text(new, "reasoning_content") or _text(new, "reasoning")
                refusal += _text(new, "refusal")
            if len(content) + len(thinking) > _THINKING_CHARACTERS:
                raise Unusable("the reply does not end")
            answer = _THOUGHTS.sub("", content)
            thought = len(thinking) + len(content) - len(answer)  # it may have filled the context
            if answer and (not (thought and self.context) or self.fits(messages, thought)):
                yield answer
        self._check_read(messages, usage)
        if refusal or finish == "content_filter":
            raise Unusable(f"the model refused: {refusal or 'its content filter stopped it'}")
        if finish in (None, "length", "error"):
            raise Unusable("the reply was cut short")
        misplaced = not content.strip() and "response_format" in settings  # as by LM Studio
        yield thinking if misplaced else answer

    def said(self, what: str, why: object = "", hint: str = "") -> str:
        return self._connection.said(what, why, hint)

    @cached_property
    def context(self) -> int | None:
        """Its length in tokens. Ollama tells it only of a model that is loaded."""
        entry = self._details(self._connection.get("models"))
        if "model_info" in entry:
            self._connection.get("../api/generate", {"model": entry["id"]})
            loaded = _listed(self._connection.get("../api/ps"), "models")
            entry = next((each for each in loaded if each.get("name") == entry["id"]), {})
        names = "loaded_context_length", "context_length", "max_model_len", "n_ctx"
        return next((size for name in names if type(size := entry.get(name)) is int), None)

    def _details(self, listing: dict[str, Any]) -> dict[str, Any]:
        """What the server says of the model, if it lists it. Each kind has its own place for it."""
        named = {_plain(str(each.get("id"))): each for each in _listed(listing, "data")}
        if not (entry := named.get(_plain(self.settings.model))):
            return {}
        if entry.get("owned_by") == _LLAMA_CPP:
            more = [each for each in _listed(listing, "models") if each.get("name") == entry["id"]]
        elif entry.get("owned_by") == _LM_STUDIO:
            listed = _listed(self._connection.get("../api/v0/models"), "data")
            more = [each for each in listed if each.get("id") == entry["id"]]
        else:
            more = [self._connection.get("../api/show", {"model": entry.get("id")})]
        more += _listed(entry, "meta") + _listed(entry, "architecture")
        return {key: value for each in (*more, entry) for key, value in each.items()}

    def _chunks(self, messages: list[Any], **settings: Any) -> Generator[_Chunk, None, None]:
        body = {"model": self.settings.model, "messages": messages, "stream": True}
        body |= {"stream_options": {"include_usage": True}, "temperature": _TEMPERATURE}
        body = {key: value for key, value in (body | settings).items() if key not in self._refused}
        try:
            for each in self._connection.objects("chat/completions", body):
                yield msgspec.convert(each, _Chunk)
        except msgspec.ValidationError as error:
            raise ModelError(self.said("not a chat completion", error, "check the URL")) from None
        except Refused as error:
            if _TOO_LONG.search(error.reason):
                raise self._too_long(error.reason) from None
            named = {key for key in _OPTIONAL if key in body and key in error.reason}
            if not named or error.status not in (400, 422):
                raise
            self._refused |= named
            yield from self._chunks(messages, **settings)

    def _check_read(self, messages: list[Any], usage: dict[str, Any]) -> None:
        """Ollama drops the start of what does not fit. Only its counts of tokens show that."""
        read, total = (usage.get(name) or 0 for name in ("prompt_tokens", "total_tokens"))
        full = self.context and max(read + 1, total) > self.context
        if full or 0 < read < _bytes(messages) / 8:
            raise self._too_long(f"it had room for only {self.context if full else read} tokens")

    def _too_long(self, why: str) -> TooLong:
        vars(self).pop("context", None)  # asked anew, since the user may now lengthen it
        hint = "give the model a longer context, as with OLLAMA_CONTEXT_LENGTH or llama-server -c"
        return TooLong(self.said("the request does not fit", why, hint))


def _sees(details: dict[str, Any]) -> bool | None:
    if isinstance(able := details.get("input_modalities") or details.get("capabilities"), list):
        return any(word in able for word in ("image", "vision", "multimodal"))
    return {"vlm": True, "llm": False}.get(str(details.get("type")))


def _plain(name: str) -> str:
    """Without what Gemini, Ollama and llama.cpp add to a model's name."""
    return re.sub(r"^models/|:latest$|^(.*[/\\])?(.*)\.gguf$", r"\2", name.lower())


def _listed(reply: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = reply.get(key)
    return [each for each in (found if isinstance(found, list) else [found]) if type(each) is dict]


def _text(message: dict[str, Any], key: str) -> str:
    return text if isinstance(text := message.get(key), str) else ""


def _bytes(messages: list[Any]) -> int:
    return sum(len(_text(message, "content").encode()) for message in messages)
