"""A story as one file to download, and as pictures of its book's pages."""

import io
import re
import zipfile
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from fastapi import Response

from phototale.errors import Conflict
from phototale.render.formats import check_printing, write
from phototale.render.headings import UNTITLED
from phototale.render.printing import Printing
from phototale.story import Story
from phototale.web.editor.editor import Editor
from phototale.web.editor.store import OUTDATED
from phototale.web.editor.uploads import portable

_TYPES = {".html": "text/html", ".zip": "application/zip", ".pdf": "application/pdf"}


def export(editor: Editor, revision: int, form: str, paper: str, bleed: float | None) -> Response:
    """What comes as several files, such as a printer's pages and cover, is zipped."""
    story = _whole(editor, revision)
    title = (story.title or UNTITLED).encode(errors="ignore")[:120].decode(errors="ignore")
    stem = portable(" ".join(re.sub(r'[<>:"/\\|?*%]', " ", title).split()).strip(". ") or "story")
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"{stem}.{'md' if form == 'zip' else form}")
        notices = write(story, path, paper=paper, bleed=bleed)
        single = form != "zip" and list(Path(scratch).iterdir()) == [path]
        content = path.read_bytes() if single else _zipped(Path(scratch))
    name = path.name if single else f"{stem}.zip"
    spelt = f'filename="{name}"' if name.isascii() else f"filename*=UTF-8''{quote(name)}"
    said = quote(" ".join(notices)[:2000], errors="replace")
    headers = {"Content-Disposition": f"attachment; {spelt}", "Phototale-Notices": said}
    return Response(content, media_type=_TYPES[Path(name).suffix], headers=headers)


def pages(editor: Editor, revision: int, paper: str, bleed: float | None) -> list[str]:
    printing = Printing(paper, bleed=bleed)
    check_printing(Path("book.pdf"), printing)
    from phototale.render.book import preview

    jpegs = preview(_whole(editor, revision), printing)
    return [f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" for jpeg in jpegs]


def _whole(editor: Editor, revision: int) -> Story:
    """Exactly that revision, with every sentence and every photo."""
    version = editor.store.version
    if revision != version.revision:
        raise Conflict(OUTDATED)
    if version.draft.blanks or not version.draft.spoken:
        raise Conflict("Some sentences are still to be written.")
    shown = [key for key, m in version.draft.spoken.items() if m.photo and not m.imagined]
    return version.draft.relocated(editor.photos.find(shown, required=True)).as_read()


def _zipped(folder: Path) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                files.write(path, path.relative_to(folder))
    return archive.getvalue()
