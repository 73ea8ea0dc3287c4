"""The editor's app, and its routes for the list of stories."""

import logging
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, FastAPI, Response

from phototale.album.photo import Photo
from phototale.errors import Missing, PhotoError
from phototale.render.pictures import picture
from phototale.web.access import Access
from phototale.web.editor import api
from phototale.web.editor.api import Stories
from phototale.web.editor.library import Library
from phototale.web.editor.views import answer, entry_view, story_view
from phototale.web.guard import guarded_app

routes = APIRouter()


def open_editor(access: Access, **settings: Any) -> FastAPI:
    """The app. A story that was given is read in the background, so the page can show progress."""
    library, log = Library(shared=access.shared, **settings), logging.getLogger("phototale")
    if library.given:
        log.info(f"The story is saved in {library.given.store.path}")
        model, asked = library.given.store.draft.story.model, library.models.default
        if settings["model"] and model not in ("", asked):
            log.info(f"It keeps its model, {model}. To retell it, choose {asked} in its Settings.")
    return editor_app(library, access)


def editor_app(library: Library, access: Access) -> FastAPI:
    app = guarded_app("editor", access)
    app.state.library = library
    app.include_router(routes)
    app.include_router(api.routes)
    return app


@routes.get("/api/stories")
def stories(library: Stories) -> Response:
    listed = [view for entry in library.entries() if (view := entry_view(library.catalog, entry))]
    listed.sort(key=lambda entry: -entry["changed"])
    given = library.given and library.given.store.id
    opened = given if given in library.editors else None
    return answer({"stories": listed, "opened": opened, "alone": library.alone})


@routes.post("/api/stories")
def new_story(library: Stories) -> Response:
    return answer(story_view(library.new()))


@routes.delete("/api/stories/{key}")
def delete_story(library: Stories, key: str, for_good: bool = False) -> Response:
    if for_good:
        library.erase(key)
    else:
        library.catalog.mark(library.entry(key).id, deleted=True)
    return stories(library)


@routes.post("/api/stories/{key}/restore")
def restore_story(library: Stories, key: str) -> Response:
    library.catalog.mark(library.entry(key).id, deleted=False)
    return stories(library)


@routes.get("/api/stories/{key}/cover")
def cover(library: Stories, key: str) -> Response:
    story = library.catalog.story(library.entry(key))
    for moment in [story.cover, *(story.moments or story.aside)][:9]:
        if moment and not moment.imagined and (file := moment.file):
            with suppress(PhotoError):
                if library.catalog.identity.holds(file, moment.sha256):
                    return Response(picture(Photo(file, file), 720).jpeg, media_type="image/jpeg")
    raise Missing("That story has no photo to show.")
