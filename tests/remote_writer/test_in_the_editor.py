"""The editor with a server's writer."""

from editing import make_photos
from released.editor_client import at_rest
from released.surface import client


def test_serve_writes_with_the_server_and_asks_it_nothing_unbidden(mock, tmp_path):
    album = make_photos(tmp_path / "album")[0].parent
    writer = "--writer", mock.url, "--writer-model", "big", "--send-photos", "--threads", "1"
    editor = client(tmp_path / "home", "serve", album, *writer)
    told, asked = at_rest(editor), len(mock.bodies)
    assert (told["model"], told["failure"], len(mock.photos)) == ("remote:big", None, 4)
    key = told["moments"][1]["id"]
    editor.app.state.library.given.writing.prepare(key)
    assert len(mock.bodies) == asked
    wordings = editor.post(f"/api/moments/{key}/wordings").json()["wordings"]
    assert len({told["moments"][1]["text"], *wordings}) == 4 and len(mock.photos) == 4
