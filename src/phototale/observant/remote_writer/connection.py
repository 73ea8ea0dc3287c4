"""HTTP to the user's server: its credentials, retries, and errors that give no secret away."""

import json
import os
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

import httpx2

from phototale.errors import ModelError, OptionError
from phototale.observant.remote_writer.settings import KEY, RemoteWriter

TRIES = 3
_FIRST_WAIT, _LONGEST_WAIT = 1, 120  # seconds before another try
_HINTS = {
    **dict.fromkeys(range(300, 400), "redirects are not followed, so give the final URL"),
    **dict.fromkeys((401, 403), f"check {KEY}"),
    404: "check the model's name, and that the URL ends as the server says, often in /v1",
    429: "try again later",
}


class Refused(ModelError):
    """The server answered with an error."""

    status, reason = 0, ""


class Connection:
    def __init__(self, writer: RemoteWriter) -> None:
        self._writer, url = writer, urlsplit(writer.url)
        self._headers, self._query = {"User-Agent": "phototale"}, dict(parse_qsl(url.query))
        key, password = os.environ.get(KEY, "").strip(), unquote(url.password or "")
        if not (key.isascii() and key.isprintable()):
            raise OptionError(f"{KEY} holds a character that no key has")
        if url.username is not None:
            if key:
                raise OptionError(f"give a password in the writer's URL or set {KEY}, not both")
            key = b64encode(f"{unquote(url.username)}:{password}".encode()).decode()
        if key:
            self._headers["Authorization"] = (
                f"{'Bearer' if url.username is None else 'Basic'} {key}"
            )
        keylike = (value for value in self._query.values() if len(value) > 7)
        self._secrets = list(filter(None, [key, password, *keylike]))
        self._here = _is_this_machine(url.hostname or "")
        if self._secrets and url.scheme == "http" and not self._here:
            plain = "a key or password is never sent over plain http to another machine"
            raise OptionError(f"{writer.address}: {plain}; use https, or give none")

    def get(self, path: str, body: object = None) -> dict[str, Any]:
        """What the server says of itself, or nothing if it has no such page."""
        try:
            return next(self.objects(path, body), {})
        except Refused:
            return {}

    def objects(self, path: str, body: object = None) -> Iterator[dict[str, Any]]:
        """The reply's JSON object, or each of a stream's. With a `body` the request is a POST."""
        url = urljoin(f"{self._writer.address.rstrip('/')}/", path)
        for turn in range(1, TRIES + 1):
            begun, wait = False, float(_FIRST_WAIT * turn)
            try:
                with self._client.stream("POST" if body else "GET", url, json=body) as response:
                    with suppress(ValueError):
                        wait = float(response.headers.get("Retry-After", wait))
                    for each in self._read(response):
                        begun = True
                        yield each
                return
            except Refused as error:
                passing = error.status in (408, 409, 429) or error.status >= 500
                if begun or turn == TRIES or not (passing and 0 <= wait <= _LONGEST_WAIT):
                    raise
            except httpx2.TimeoutException:
                silent = f"silent for {self._writer.timeout:g} s"
                raise ModelError(self.said(silent, hint="--writer-timeout allows longer")) from None
            except httpx2.RequestError as error:
                if begun or turn == TRIES or isinstance(error, httpx2.ConnectError):
                    what = "broke off its reply" if begun else "cannot be reached"
                    raise ModelError(self.said(what, error)) from None
            time.sleep(wait)

    def said(self, what: str, why: object = "", hint: str = "") -> str:
        """A server's words may quote the key, or hold codes that a terminal would obey."""
        why = str(why or "")
        for secret in self._secrets:
            why = why.replace(secret, "***")
        why = "".join(filter(str.isprintable, " ".join(why.split())[:600]))
        return "".join(
            [f"{self._writer.address}: {what}", why and f" ({why})", hint and f"; {hint}"]
        )

    @cached_property
    def _client(self) -> httpx2.Client:
        return httpx2.Client(
            headers=self._headers,
            params=self._query,
            timeout=self._writer.timeout,
            trust_env=not self._here,  # no proxy for this machine's own server
            limits=httpx2.Limits(max_keepalive_connections=0),  # so that nothing is left to close
        )

    def _read(self, response: httpx2.Response) -> Iterator[dict[str, Any]]:
        status = response.status_code
        streams = status == 200 and "text/event-stream" in response.headers.get("Content-Type", "")
        events = (event.data for event in httpx2.EventSource(response))
        for text in events if streams else [response.read().decode(errors="replace")]:
            if streams and text.strip() in ("", "[DONE]"):
                continue
            try:
                found = json.loads(text)
            except (ValueError, RecursionError):
                found = None
            found = found[0] if found and isinstance(found, list) else found  # as Gemini's errors
            if not isinstance(found, dict):
                found = {"error": text if status != 200 else "the reply is not JSON; check the URL"}
            if status != 200 or found.get("error"):
                raise self._refusal(found, status)
            yield found

    def _refusal(self, reply: dict[str, Any], status: int) -> Refused:
        """An error that comes after a status of 200 has its own code."""
        reason = reply.get("error", reply)
        if isinstance(reason, dict):
            status = code if status == 200 and type(code := reason.get("code")) is int else status
            reason = reason.get("message", reason)
        what = "failed" if status == 200 else f"answered {status}"
        error = Refused(self.said(what, reason, _HINTS.get(status, "")))
        error.status, error.reason = status, str(reason)
        return error


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"
