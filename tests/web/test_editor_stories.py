"""The list of stories, their files, and what other programs do to those."""

import os
import shutil
import sqlite3
from dataclasses import replace
from unittest.mock import Mock

import pytest
from editing import THINGS, Counter, make_photos

from phototale import Moment, Photo, Story
from phototale.album.decoding import picture_sha256
from phototale.errors import Conflict, DataError
from phototale.observant.scenes import Scenes
from phototale.progress import silent
from phototale.runtime.cache import cache_folder
from phototale.runtime.content_cache import ContentCache


@pytest.fixture
def served(serve, album):
    served = serve(album)
    served.do("PATCH", f"moments/{served.ids()[0]}", text="Mine.")
    return served


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def others_of_the_same_names(album):
    for path, thing in zip(make_photos(album, "wxyz"), THINGS, strict=True):
        path.rename(album / f"{thing}.jpg")


@pytest.mark.parametrize("running", [True, False])
def test_a_change_by_another_program_is_kept_and_can_be_undone(served, album, running):
    gap, path = served.do("POST", "moments", note="mine")["id"], served.editor.store.path
    if not running:
        served.stop()
    replace(Story.load(path), title="From outside").save(path)
    if running:
        assert served.send("PATCH", "story", title="Ours").status_code == 409
    else:
        served.start(album)
    assert (served.view()["title"], served.ids()[0]) == ("From outside", gap)
    assert served.do("POST", "undo")["title"] == "A fine day"


def test_a_story_file_with_a_bom_and_crlf_is_left_alone_until_edited_and_undone_whole(served):
    texts, path = served.texts(), served.editor.store.path
    served.stop()
    path.write_bytes(saved := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    served.start(path)
    assert path.read_bytes() == saved
    served.do("DELETE", f"moments/{served.ids()[0]}")
    assert [m["text"] for m in served.do("POST", "undo")["moments"]] == texts


@pytest.mark.parametrize(("size", "running"), [(0, False), (300, False), (300, True)])
def test_a_file_cut_short_is_restored_from_the_history(served, album, size, running):
    texts, path = served.texts(), served.editor.store.path
    if not running:
        served.stop()
    path.write_bytes(cut := path.read_bytes()[:size])
    assert served.stories()[0]["photos"] == 4
    if not running:
        served.start(album)
    view = served.do("PATCH", "story", title="Ours")
    assert [m.text for m in Story.load(path).moments] == texts and "damaged" in view["notices"][0]
    assert [copy.read_bytes() for copy in path.parent.glob("*.damaged")] == [cut]


def test_a_file_of_a_newer_format_is_not_written_over(served):
    served.editor.store.path.write_text(newer := '{"format": 99}')
    assert "newer" in served.send("PATCH", "story", title="Ours").json()["error"]
    assert served.editor.store.path.read_text() == newer


def test_an_edit_is_refused_only_if_it_was_not_saved(served, monkeypatch):
    key, path = served.ids()[0], served.editor.store.path

    def full(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", full)
        for text in ("One.", "Two."):
            assert "are saved" in served.do("PATCH", f"moments/{key}", text=text)["trouble"]
            assert Story.load(path).moments[0].text == text
    view = served.do("POST", "undo")
    assert (view["moments"][0]["text"], view["trouble"]) == ("One.", None)
    served.editor.store.path = path / "beneath a file.json"
    assert served.send("PATCH", f"moments/{key}", text="Lost.").status_code == 507
    assert served.texts()[0] == "One."


def test_a_story_keeps_its_model_whatever_the_server_is_given(served, album):
    served.stop()
    served.narrator = Counter()
    served.narrator.name = "other"
    served.start(album)
    view = served.do("POST", "moments", imagined=True)
    assert view["model"] == "counter" and "counter, is not here" in view["failure"]
    assert not served.narrator.outlines
    assert served.do("PATCH", "story", model="other")["blanks"] == 0
    assert served.new().view()["model"] == "other"


@pytest.mark.parametrize("how", ["the page", "--photos", "a drop"])
def test_a_story_opened_from_the_list_finds_its_moved_photos(served, album, tmp_path, how):
    key = served.story
    served.stop()
    moved = shutil.move(album, tmp_path / "disk" / "Skye")
    others_of_the_same_names(album)
    served._settings = {"moved": tmp_path / "disk"} if how == "--photos" else {}
    served.start()
    served.story = key
    served.do("POST", "write")
    if how != "--photos":
        assert [m["lost"] for m in served.view()["moments"]] == ["changed"] * 4
        assert served.client.get(f"/api/stories/{key}/cover").status_code == 404
        assert "None of" in served.send("POST", "folder", path=str(album)).json()["error"]
    if how == "the page":
        served.do("POST", "folder", path=f'"{tmp_path / "disk"}"')
    if how == "a drop":
        assert not served.upload(sorted(moved.iterdir()))["left_out"]
    assert not any(m["lost"] for m in served.view()["moments"]) and served.order() == "abcd"
    assert served.page().count("<img") == 4


@pytest.mark.parametrize("order", [1, -1])
def test_a_folders_story_follows_its_photos_and_not_its_path(served, album, serve, order):
    first = served.story
    copy = serve(make_photos(album.with_name("copy"))[0].parent)
    served.stop()
    moved = album.rename(album.with_name("renamed"))
    others_of_the_same_names(album)
    for folder in [album, moved][::order] * 2:
        served.start(folder)
        assert (served.story == first) == (served.texts()[0] == "Mine.") == (folder == moved)
        assert served.story != copy.story and served.page().count("<img") == 4
        served.stop()
    assert len(served.stories()) == 3
    served.start(moved)
    served.do("POST", "undo")
    assert all("renamed" in m.photo for m in Story.load(served.editor.store.path).moments)


def test_a_rated_photo_is_the_same_and_another_picture_only_once_accepted(served, album):
    served.editor.photos.identity.record_pixels(served.editor.photos.find(served.ids()).values())
    rating = b"http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
    jpeg, segment = (album / "apple.jpg").read_bytes(), b"\xff\xe1" + (len(rating) + 2).to_bytes(2)
    (album / "apple.jpg").write_bytes(jpeg[:2] + segment + rating + jpeg[2:])
    assert served.page().count("<img") == 4
    make_photos(album, ["elm"])[0].replace(album / "boat.jpg")
    assert "boat.jpg" in served.send("GET", "export/html").json()["error"]
    served.do("POST", f"photos/{served.ids()[1]}/accept")
    assert served.page().count("<img") == 4


def test_a_photo_rated_between_telling_and_editing_is_the_same(serve, album, tmp_path):
    photo = Photo("apple", file := album / "apple.jpg")
    sha256, picture = photo.sha256(), picture_sha256(photo)
    moment = Moment(str(file), "An apple.", sha256=sha256, picture_sha256=picture)
    Story((moment,), model="counter").save(tmp_path / "told.json")
    file.write_bytes(file.read_bytes().replace(b"\xff\xd8", b"\xff\xd8\xff\xfe\x00\x03*", 1))
    assert serve(tmp_path / "told.json").view()["moments"][0]["lost"] is None


def test_servers_run_side_by_side_and_no_empty_story_is_listed(served, serve, album):
    first, second = serve().new(), serve().new()
    assert [story["id"] for story in second.stories()] == [served.story]
    taken = first.client.get(f"/api/story?story={served.story}")
    assert taken.status_code == 409 and "open in another" in taken.json()["error"]
    assert first.client.delete(f"/api/stories/{served.story}?for_good=1").status_code == 409
    with pytest.raises(Conflict, match="album: That story is open in another"):
        serve(album)


def test_a_file_that_was_refused_is_not_listed(serve, tmp_path):
    (path := tmp_path / "package.json").write_text("{}")
    with pytest.raises(DataError, match="did not write it"):
        serve(path)
    assert serve().stories() == []


def test_a_shared_story_gives_away_no_other(served, serve, album, tmp_path):
    served.stop()
    shared = serve(album, save=tmp_path / "shared.json", shared=True)
    assert [story["saved"] for story in shared.stories()] == [str(tmp_path / "shared.json")]
    for path in (f"/api/story?story={served.story}", f"/api/stories/{served.story}/cover"):
        assert shared.client.get(path).status_code == 404
    assert shared.client.delete(f"/api/stories/{served.story}").status_code == 404
    assert shared.client.delete(f"/api/stories/{shared.story}?for_good=1").status_code == 400
    assert shared.send("POST", "folder", beside=shared.ids()[0]).status_code == 400


def test_deleting_for_good_erases_all_that_is_ours_and_nothing_else(served, album, tmp_path):
    served.upload(make_photos(tmp_path / "phone", ["elm", "fig"]))
    folder, home = served.editor.store.path.parent, tmp_path / "home"
    served.do("PATCH", "story", title="A secret")
    (folder / "story-photos" / "put here.jpg").write_text("by the user")
    next(folder.rglob("fig.jpg")).write_text("retouched by the user")
    assert served.client.delete(f"/api/stories/{served.story}?for_good=1").json()["stories"] == []
    assert files_in(folder) == ["fig.jpg", "put here.jpg"] and len(files_in(album)) == 4
    with sqlite3.connect(home / "editor.db") as db:
        assert db.execute("SELECT count(*) FROM states").fetchone() == (0,)
        assert db.execute("PRAGMA freelist_count").fetchone() == (0,)
    assert served.client.get(f"/api/story?story={served.story}").status_code == 404

    served.new().upload(make_photos(tmp_path / "phone", ["elm"]))
    served.client.delete(f"/api/stories/{served.story}?for_good=1")
    assert list((home / "stories").iterdir()) == [folder]


def test_deleting_for_good_erases_what_was_seen_in_photos_that_no_other_story_has(
    serve, album, tmp_path, monkeypatch
):
    monkeypatch.setattr("phototale.runtime.content_cache.cache_folder", cache_folder)
    served, cache = serve(album), tmp_path / "cache"
    key, entries = served.story, ContentCache("descriptions", "any")
    describer = Mock(cache=entries, describe=lambda photos, _: ([photo.name] for photo in photos))
    describer.occasion = lambda _, about: about or "a parade"
    for about in ("", "a <secret> party", "a walk"):
        served.do("PATCH", "story", about=about)
        Scenes(describer, cache=True)(served.narrator.outlines[-1], silent)
    served.new().upload([album / "cat.jpg"])

    served.client.delete(f"/api/stories/{key}?for_good=1").raise_for_status()
    left = [path.read_bytes()[4:] for path in cache.glob("descriptions/*/*/*")]
    assert left == [b'["cat.jpg"]'] * 2 and len(files_in(cache / "vectors")) == 1
    with sqlite3.connect(tmp_path / "home" / "editor.db") as db:
        assert db.execute("SELECT count(*) FROM pixels").fetchone() == (1,)
    served.client.delete(f"/api/stories/{served.story}?for_good=1").raise_for_status()
    assert files_in(cache) == []


def test_the_history_of_a_story_whose_file_has_gone_can_be_erased(served, tmp_path):
    key, path = served.story, served.editor.store.path
    served.stop()
    path.unlink()
    served.start()
    assert [(s["id"], s["deleted"], s["missing"]) for s in served.stories()] == [(key, True, True)]
    assert served.client.get(f"/api/story?story={key}").status_code == 404
    assert served.client.delete(f"/api/stories/{key}?for_good=1").json()["stories"] == []
    with sqlite3.connect(tmp_path / "home" / "editor.db") as db:
        assert db.execute("SELECT count(*) FROM states").fetchone() == (0,)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_uploads_beside_the_users_own_file_are_private_and_stay_with_it(serve, tmp_path):
    theirs = make_photos(tmp_path / "trip-photos")[0].parent
    mode, served = theirs.stat().st_mode, serve(save=tmp_path / "trip.json")
    served.upload(make_photos(tmp_path / "phone", ["elm"]))
    upload, home = next(theirs.rglob("elm.jpg")), tmp_path / "home"
    assert not any(
        p.stat().st_mode & 0o77 for p in (upload, upload.parent, home, home / "editor.db")
    )
    assert served.client.delete(f"/api/stories/{served.story}?for_good=1").json()["stories"] == []
    assert len(files_in(theirs)) == 5 and theirs.stat().st_mode == mode
    assert Story.load(tmp_path / "trip.json").moments
