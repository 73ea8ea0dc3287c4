"""What the page is told of a story, and of the list of stories."""

import json
import os
import re
from dataclasses import replace
from typing import Any

from fastapi import Response

from phototale.album import archives
from phototale.album.ordering import GUESSED
from phototale.errors import PhototaleError
from phototale.render.contents import alt_text
from phototale.render.headings import dateline, headed
from phototale.story import Moment, Story
from phototale.web.editor.catalog import Catalog, Listing
from phototale.web.editor.editor import Editor
from phototale.web.editor.settings import untold
from phototale.web.editor.uploads import AWAITED
from phototale.web.guard import MOST_UPLOAD_BYTES

View = dict[str, Any]
_name = os.path.basename  # pathlib is slow over a thousand photos
_SETTINGS = ("about", "language", "names", "place", "voice", "tone", "seed", "no_metadata")


def answer(view: View) -> Response:
    """FastAPI's own encoder takes longer over 500 moments than all the rest of an edit."""
    # A file's name need not be valid Unicode.
    content = json.dumps(view, ensure_ascii=False).encode(errors="replace")
    return Response(content, media_type="application/json")


def work_view(editor: Editor) -> View:
    """What changes from one instant to the next. It is small, so the page can ask often."""
    # The status comes first, so that a view with no work in it has all that the work wrote.
    return {
        "working": editor.status,
        "failure": editor.writing.failure,
        "growing": editor.writing.growing,
        "offer": editor.writing.offer,
        "revision": editor.store.version.revision,
    }


def story_view(editor: Editor) -> View:
    work, version = work_view(editor), editor.store.version
    draft, story, lost = version.draft, version.draft.story, editor.photos.lost
    whole, keys, chapters, headings = draft.as_story(), iter(draft.told), [], {}
    for heading, moments in headed(whole):
        first, *_ = (next(keys) for _ in moments)
        headings[first] = heading and str(heading)
        label, title = (heading.label, heading.title) if heading else (None, None)
        typed = title in draft.listed("typed_headings")
        chapters.append({"first": first, "label": label, "title": title, "typed": typed})
    shots = {} if story.options.get("no_metadata") else editor.photos.known

    def told(key: str, m: Moment) -> View:
        shot = None if m.imagined else shots.get(m.file)
        caption, loss = shot and shot.facts.caption, _loss(m) if key in lost else None
        more = {"heading": headings.get(key), "lost": loss, "file_caption": caption}
        return _moment(key, m) | more

    # The advice on the command's options is of no use on the page.
    notices = [
        re.sub(r"(?<=\.) --.*", "", n) for n in story.notices if n not in draft.memory.dismissed
    ]
    return work | {
        "story": editor.store.id,
        "revision": version.revision,
        "undo": version.undo,
        "redo": version.redo,
        "moments": [told(*item) for item in draft.told.items()],
        "aside": [_moment(key, m) for key, m in draft.aside.items() if m.photo],
        "chapters": chapters,
        "cover": next((key for key, m in draft.told.items() if m.cover and not m.imagined), None),
        "dates": dateline(whole),
        "blanks": len(draft.blanks),
        "ideas": [vars(idea) for idea in story.ideas],
        "title": story.title,
        "title_generated": story.title_generated,
        "occasion": story.occasion,
        **{name: story.options.get(name) for name in _SETTINGS},
        "untold": untold(draft),
        "model": story.model,
        "models": editor.models.names,
        "saved": str(editor.store.path),
        "events": [] if draft.told else [{"name": n, "photos": p} for n, p in draft.memory.events],
        "spare": draft.memory.spare and bool(draft.aside),
        "guess": next((notice for notice in notices if notice.startswith(GUESSED)), None),
        "notices": [notice for notice in notices if not notice.startswith(GUESSED)],
        "left_out": [
            {"name": _name(each.photo), "reason": each.reason, "unfinished": each.reason == AWAITED}
            for each in story.skipped
        ],
        "trouble": editor.trouble,
        "most_upload_bytes": MOST_UPLOAD_BYTES,
    }


def entry_view(catalog: Catalog, entry: Listing) -> View | None:
    """None for a story with nothing in it, and for a file of the user's that never was one."""
    there = entry.path.is_file()
    try:
        story, problem = catalog.story(entry), None
    except PhototaleError as error:
        story, problem = Story(()), str(error) if there and entry.ours else None
    if not (story.moments or story.aside or story.title or problem):
        return None
    photos = [moment for moment in story.moments or story.aside if moment.photo]
    return {
        "id": entry.id,
        "title": story.title,
        "album": entry.folder and entry.folder.name,
        "photos": len(photos),
        "dates": dateline(replace(story, moments=tuple(photos))),
        "changed": entry.path.stat().st_mtime if there else 0,
        "missing": not there,
        "deleted": entry.deleted,
        "saved": str(entry.path),
        "own_file": not entry.ours,
        "problem": problem,
    }


def _loss(moment: Moment) -> str:
    return "changed" if archives.is_file(moment.file or "") else "missing"


def _moment(key: str, m: Moment) -> View:
    return {
        "id": key,
        "name": m.photo and _name(m.photo),
        "version": m.sha256 and m.sha256[:8],
        "text": m.text,
        "imagined": m.imagined,
        "edited": m.edited,
        "silent": m.silent,
        "note": m.note,
        "chapter": m.chapter,
        "date": m.date,
        "alt": alt_text(m),
        "caption": m.caption,
        "description": m.description or ", ".join(m.shows) or None,
    }
