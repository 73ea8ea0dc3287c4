"""The editor with no model in it."""

import itertools
import socket
import threading
import time
from pathlib import Path

import numpy as np
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image

from phototale.narrators.base import Narrator, Notice, Occasion, Partial, Sentence, Title
from phototale.web.access import Access
from phototale.web.editor.app import editor_app
from phototale.web.editor.library import Library

THINGS = "apple", "boat", "cat", "dune"
PRIVATE, SHARED = (Access("a-long-secret", shared) for shared in (False, True))


def client_of(app):
    return TestClient(app, "http://localhost", headers={"Authorization": f"Bearer {PRIVATE.token}"})


class Counter(Narrator):
    """Numbers its sentences, so that any rewriting shows. Each needs one of its `permits`."""

    name = "counter"

    def __init__(self):
        self.numbers, self.outlines, self.failure = itertools.count(1), [], None
        self.notice = None
        self.permits = threading.Semaphore(10**6)

    def hold(self):
        self.permits = threading.Semaphore(0)

    def narrate(self, outline, progress):
        self.outlines.append(outline)
        if self.failure:
            raise self.failure
        options, fixed = outline.options, " ".join(slot.text or "" for slot in outline.slots)
        names = [name for name in options.names if name not in fixed]
        yield Occasion("a day out")
        if self.notice:
            yield Notice(self.notice)
        for index, slot in enumerate(outline.slots):
            if slot.text is None:
                progress("Writing", index, len(outline.slots))
                yield Partial(index, "We saw")
                assert self.permits.acquire(timeout=60)
                thing = slot.sight and Path(slot.sight.shot.photo.name).stem.split("_")[0]
                who, names = " and ".join([*names, options.voice.title()]), []
                text = f"{who} saw the {slot.caption or thing or 'sky'} ({next(self.numbers)})."
                yield Sentence(index, text, description=thing and f"A photo of the {thing}")
        for part in range(len(outline.spans)):
            yield Title(f"Part {part + 1}", part + 1)
        yield Title("A fine day")


def make_photos(folder, names=THINGS):
    """Each name has a picture of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        pixels = np.random.default_rng(list(name.encode())).integers(0, 256, (4, 6, 3), np.uint8)
        Image.fromarray(pixels).resize((96, 64)).save(folder / f"{name}.jpg")
    return [folder / f"{name}.jpg" for name in names]


def dated(day, *things):
    """Names that say that they were taken on that day of May 2024, a minute apart."""
    return [f"{thing}_202405{day:02}_09{minute:02}00" for minute, thing in enumerate(things)]


def until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.005)
    raise AssertionError("it never came about")


class Served:
    """`phototale serve` within this process. It listens on a port only when asked to."""

    def __init__(self, source=None, wait=True, **settings):
        self.narrator = settings.pop("model", None) or Counter()
        self.port, self._server, self._settings = 0, None, settings
        self.start(source, wait)

    def start(self, source=None, wait=True):
        self.library = Library(source, model=self.narrator, **self._settings)
        self.editor = self.library.given
        self.app = editor_app(self.library, PRIVATE)
        self.client = client_of(self.app)
        self.story = self.editor and self.editor.store.id
        if wait:
            self.rest()
        if self.port:
            self.listen()

    def listen(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, lifespan="off"))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        self.address = f"http://127.0.0.1:{self.port}"
        return self.address

    def rest(self):
        until(lambda: all(editor.status is None for editor in list(self.library.editors.values())))

    def stop(self):
        if isinstance(self.narrator, Counter):
            self.narrator.permits.release(10**3)
        if self._server:
            self._server.should_exit = True
            self._thread.join()
            self._server = None
        self.rest()
        for editor in self.library.editors.values():
            editor.store.close()

    def view(self):
        return self.client.get("/api/story", params={"story": self.story}).raise_for_status().json()

    def send(self, method, route, content=None, query=(), **body):
        """As a page that shows the story as it stands."""
        names = {"story": self.story, "revision": self.view()["revision"], **dict(query)}
        return self.client.request(
            method, f"/api/{route}", params=names, json=body or None, content=content
        )

    def do(self, *request, **body):
        """The view once the change is made and its sentences are written."""
        answer = self.send(*request, **body)
        assert answer.is_success, answer.text
        self.send("POST", "write")
        self.rest()
        return answer.json() | self.view()

    def upload(self, paths, root=None):
        names = [path.relative_to(root or path.parent).as_posix() for path in paths]
        sizes = [(name, path.stat().st_size) for name, path in zip(names, paths, strict=True)]
        for n in self.send("POST", "uploads", files=sizes).json()["wanted"]:
            self.send("POST", "photos", paths[n].read_bytes(), {"name": names[n]})
        return self.do("POST", "write")

    def new(self):
        self.story = self.client.post("/api/stories").json()["story"]
        return self

    def stories(self):
        return self.client.get("/api/stories").json()["stories"]

    def ids(self):
        return [moment["id"] for moment in self.view()["moments"]]

    def order(self):
        """Each photo's first letter, a dash for anything else, and a bar between chapters."""
        view = self.view()
        firsts = [chapter["first"] for chapter in view["chapters"][1:]]
        return "".join("|" * (m["id"] in firsts) + (m["name"] or "-")[0] for m in view["moments"])

    def page(self):
        return self.send("GET", "export/html").raise_for_status().text

    def texts(self):
        return [moment["text"] for moment in self.view()["moments"]]
