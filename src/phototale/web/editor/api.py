"""The routes of one story. docs/editor.md describes them."""

import hashlib
import os
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from phototale.album.ordering import GUESSED
from phototale.album.photo import Photo
from phototale.render.pictures import picture
from phototale.story import Moment
from phototale.web.editor import arranging, bodies, choosing, exports, settings, uploads
from phototale.web.editor.draft import Draft, new_id
from phototale.web.editor.editor import Editor
from phototale.web.editor.history import UndoStep
from phototale.web.editor.library import Library
from phototale.web.editor.store import Change
from phototale.web.editor.views import answer, story_view, work_view
from phototale.web.guard import UPLOADS

routes = APIRouter(prefix="/api")


# These and the routes that read are async, so that they never queue behind slow work for a thread.
async def _library(request: Request) -> Library:
    return request.app.state.library


Stories = Annotated[Library, Depends(_library)]


async def _editor(library: Stories, story: str) -> Editor:
    return library.editors.get(story) or await run_in_threadpool(library.editor, story)


Open = Annotated[Editor, Depends(_editor)]


def _view(editor: Editor, **more: object) -> Response:
    return answer(story_view(editor) | more)


def _edit(
    editor: Editor, revision: int, step: UndoStep, change: Change, **more: object
) -> Response:
    editor.store.edit(step, change, revision)
    return _view(editor, **more)


@routes.get("/story")
async def read(editor: Open) -> Response:
    return _view(editor)


@routes.get("/work")
async def work(editor: Open) -> Response:
    return answer(work_view(editor))


@routes.patch("/story")
def configure(editor: Open, revision: int, changes: bodies.Settings) -> Response:
    settings.configure(editor, changes.model_dump(exclude_unset=True), revision)
    return _view(editor)


@routes.post("/undo")
def undo(editor: Open, revision: int) -> Response:
    editor.store.undo_or_redo(-1, revision)
    return _view(editor)


@routes.post("/redo")
def redo(editor: Open, revision: int) -> Response:
    editor.store.undo_or_redo(1, revision)
    return _view(editor)


@routes.post("/write")
def write(editor: Open) -> Response:
    editor.writing.start()
    return _view(editor)


@routes.post("/retell")
def retell(
    editor: Open, revision: int, seed: Annotated[int | None, Query(ge=0)] = None
) -> Response:
    settings.retell(editor, seed, revision)
    return _view(editor)


@routes.put("/order")
def reorder(editor: Open, revision: int, order: bodies.Order) -> Response:
    change = partial(arranging.reordered, keys=order.ids, chapters=order.chapters)
    return _edit(editor, revision, UndoStep("Move"), change)


@routes.delete("/notices/{kind}")
def dismiss(editor: Open, kind: Literal["guess", "model", "spare", "left-out"]) -> Response:
    def change(draft: Draft) -> Draft:
        if kind == "left-out":
            return draft.with_story(skipped=())
        if kind == "spare":
            return draft.remembering(spare=False)
        read = (n for n in draft.story.notices if n.startswith(GUESSED) == (kind == "guess"))
        return draft.remembering(dismissed=tuple({*draft.memory.dismissed, *read}))

    editor.store.amend(change)
    return _view(editor)


@routes.post("/uploads")
def announce(editor: Open, upload: bodies.Upload) -> Response:
    return _view(editor, wanted=uploads.announce(editor, upload.files))


@routes.post(UPLOADS.removeprefix("/api"))
async def upload(editor: Open, name: str, request: Request) -> Response:
    content = await request.body()
    await run_in_threadpool(uploads.add, editor, name, content)
    sha256 = (await run_in_threadpool(hashlib.sha256, content)).hexdigest()
    same = (key for key, m in editor.store.draft.everything.items() if m.sha256 == sha256)
    return _view(editor, id=next(same, None))


@routes.post("/events")
def split(library: Stories, editor: Open, events: bodies.Events) -> Response:
    library.split(editor, events.chosen)
    return _view(editor)


@routes.post("/folder")
def look_in(library: Stories, editor: Open, folder: bodies.Folder) -> Response:
    if folder.path is None:
        file, _ = editor.photos.find([folder.beside], required=True)[folder.beside]
        library.look_in(editor, Path(file).parent, add=True)
    else:
        path = os.path.expanduser(folder.path.strip(" \"'"))  # noqa: PTH111  (pathlib's can raise)
        library.look_in(editor, Path(path), add=False)
    return _view(editor)


@routes.get("/photos/{key}")
def photo(editor: Open, key: str, side: Annotated[int, Query(ge=32, le=2400)] = 640) -> Response:
    file, _ = editor.photos.find([key], required=True)[key]
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(picture(Photo(file, file), side).jpeg, media_type="image/jpeg", headers=headers)


@routes.post("/photos/{key}/restore")
def restore(editor: Open, revision: int, key: str) -> Response:
    editor.photos.find(keys := key.split(","))
    change = partial(choosing.added, editor, keys=keys)
    return _edit(editor, revision, UndoStep("Add photos" if keys[1:] else "Add a photo"), change)


@routes.post("/photos/{key}/accept")
def accept(editor: Open, key: str) -> Response:
    editor.photos.accept(key)
    return _view(editor)


@routes.post("/moments")
def add(editor: Open, revision: int, gap: bodies.Gap) -> Response:
    key, imagined = new_id(), gap.imagined and not gap.note

    def change(draft: Draft) -> Draft:
        moment = Moment(None, "", imagined, note=gap.note or None)
        return arranging.inserted(draft, key, moment, gap.after).written(key, None)

    step = UndoStep("Add an imagined moment" if imagined else "Add a note")
    return _edit(editor, revision, step, change, id=key)


@routes.patch("/moments/{key}")
def change(editor: Open, revision: int, key: str, edit: bodies.Edit) -> Response:
    def apply(draft: Draft) -> Draft:
        for each in key.split(","):
            draft = _edited(editor, draft, each, edit)
        return draft

    editor.photos.find([edit.swap or ""])
    return _edit(editor, revision, _step(editor.store.draft, key, edit), apply)


@routes.delete("/moments/{key}")
def remove(editor: Open, revision: int, key: str) -> Response:
    def change(draft: Draft) -> Draft:
        return arranging.marked(arranging.without(draft, keys), keys, wanted=False)

    keys = key.split(",")
    return _edit(editor, revision, UndoStep("Remove"), change)


@routes.get("/moments/{key}/nearby")
def nearby(editor: Open, key: str) -> Response:
    found = choosing.nearby(editor, key).items()
    return answer({"nearby": [{"id": other, "seconds": seconds} for other, seconds in found]})


@routes.post("/moments/{key}/wordings")
def wordings(editor: Open, key: str, count: Annotated[int, Query(ge=1, le=10)] = 3) -> Response:
    return answer({"wordings": editor.writing.reword(key, count)})


@routes.post("/moments/{key}/prepare")
def prepare(editor: Open, key: str) -> Response:
    threading.Thread(target=editor.writing.prepare, args=[key], daemon=True).start()
    return answer({})


@routes.get("/pages")
def pages(editor: Open, revision: int, paper: str = "a4", bleed: float | None = None) -> Response:
    return answer({"pages": exports.pages(editor, revision, paper, bleed)})


@routes.get("/export/{form}")
def export(
    editor: Open,
    revision: int,
    form: Literal["html", "zip", "pdf"],
    paper: str = "a4",
    bleed: float | None = None,
) -> Response:
    return exports.export(editor, revision, form, paper, bleed)


def _edited(editor: Editor, draft: Draft, key: str, edit: bodies.Edit) -> Draft:
    given = edit.model_fields_set
    draft.moment(key)
    if edit.hidden is not None:
        draft = editor.photos.dated(draft.hidden(key, edit.hidden), [key])
    if "caption" in given:
        draft = draft.captioned(key, edit.caption)
    if "note" in given:
        draft = draft.noted(key, edit.note or None)
    if "text" in given:
        draft = draft.written(key, edit.text)
    if edit.silent is not None:
        draft = draft.silenced(key, edit.silent)
    if edit.opens_chapter is not None:
        draft = arranging.divided(draft, key, edit.opens_chapter)
    if edit.heading is not None:
        draft = arranging.renamed(draft, key, edit.heading)
    if other := edit.swap:
        draft = editor.photos.dated(arranging.swapped(draft, key, other), [other])
        draft = arranging.marked(arranging.marked(draft, [key], False), [other], True)
    return draft


def _step(draft: Draft, key: str, edit: bodies.Edit) -> UndoStep:
    """Typing that only lengthens a text joins its last step, so no saved word is out of reach."""
    for value, yes, no in (
        (edit.hidden, "Hide a photo", "Show a photo"),
        (edit.silent, "Take away a sentence", "Give a photo a sentence"),
        (edit.opens_chapter, "Split a chapter", "Join two chapters"),
        (edit.caption, "Correct a sentence", "Delete a correction"),
        (edit.swap, "Swap a photo", ""),
    ):
        if value is not None:
            return UndoStep(yes if value else no)
    moment = draft.told.get(key) or Moment(None, "")
    step, new, old = UndoStep("Change a sentence", key), edit.text or edit.note, moment.note
    if edit.heading is not None:
        step, new = UndoStep("Rename a chapter", f"{key} heading"), edit.heading
        old = draft.headings.get(moment.chapter)
    elif moment.edited:
        old = moment.text
    return replace(step, continues=bool(old and new and new.startswith(old)))
