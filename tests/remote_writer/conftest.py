import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from replies import chat

from phototale.narrators import folders
from phototale.observant.remote_writer import connection


@pytest.fixture(autouse=True)
def tiny_describer(tiny, monkeypatch):
    monkeypatch.setattr(folders, "model_folder", lambda _: tiny.folder)
    monkeypatch.setattr(connection, "_FIRST_WAIT", 0)
    for name in ("", "_KEY", "_MODEL", "_TIMEOUT", "_SEND_PHOTOS", "_SEND_METADATA"):
        monkeypatch.delenv(f"PHOTOTALE_WRITER{name}", raising=False)


class Mock(ThreadingHTTPServer):
    """Streams what is asked for. Each of `faults` spoils one reply with sentences: it changes the
    values that it is given, or returns a reply to send in their place. `always` does so for every
    chat. A reply is a status, headers, and a body or an iterator of events."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.pages = {"/v1/models": {"data": [{"id": "big", "owned_by": "someone"}]}}
        self.faults, self.always = [], lambda body, values: None
        self.bodies, self.albums, self.headers, self.paths = [], [], [], []

    @property
    def parts(self):
        return [album for album in self.albums if album["wanted"][0].isdigit()]

    @property
    def photos(self):
        contents = (body["messages"][0]["content"] for body in self.bodies)
        return [content for content in contents if isinstance(content, list)]

    def answer(self, path, body):
        if path != "/v1/chat/completions":
            return (200, {}, self.pages[path]) if path in self.pages else (404, {}, "not found")
        self.bodies.append(body)
        if len(body["messages"]) == 1:
            return self.always(body, {}) or chat(f"A kite over field {len(self.photos)}.")
        self.albums.append(album := json.loads(body["messages"][1]["content"]))
        known = {"occasion": "a walk", "sombre": False, "title": f"Part {len(self.parts)}"}
        for slot in filter(lambda slot: "number" in slot, album["slots"]):
            text = f"Moment {slot['number']} of take {len(self.parts)}"
            text += "".join(f" with {name}" for name in slot.get("names", []))
            known[str(slot["number"])] = text + (f" in {slot['place']}" if "place" in slot else "")
        values = {key: known[key] for key in album["wanted"]}
        other = self.always(body, values)
        if self.faults and album["wanted"][0].isdigit():
            other = self.faults.pop(0)(values)
        return other if isinstance(other, tuple) else chat(json.dumps(values))

    def handle_error(self, *_):
        """A client that has timed out, or has read enough, is gone."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers.append({name.lower(): text for name, text in self.headers.items()})
        self.server.paths.append(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status, headers, reply = self.server.answer(self.path.partition("?")[0], body)
        streams = not isinstance(reply, str | dict | list)
        kind = "text/event-stream" if streams else "application/json"
        self.send_response(status)
        for name, text in ({"Content-Type": kind} | headers).items():
            self.send_header(name, text)
        self.end_headers()
        for each in reply if streams else [reply]:
            text = each if isinstance(each, str) else json.dumps(each)
            self.wfile.write((f"data: {text}\n\n" if streams and text[0] != ":" else text).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
