"""Several outputs at once, and what is said of an input with no photos."""

import shutil
from pathlib import Path

import pytest
from outside_narrator import Namer
from PIL import Image
from tiny_models import Thumbnails

from phototale import Moment, Story, Storyteller


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Story((Moment(None, "Hi."),)).save("story.json")


def test_every_output_is_written_or_none(command):
    def run(line):
        return command(*line.split())

    assert run("render story.json -o a.md -o a.pdf -o a.md --paper Letter")[0] == 0
    assert Path("a.md").exists() and Path("a.pdf").exists()
    assert "a.md: exists" in run("render story.json -o b.txt -o a.md")[2]
    assert "for a book" in run("render story.json -o b.txt -o b.md --paper square")[2]
    assert "another's variant" in run("tell . -o b.txt -o b-2.txt --variants 2")[2]
    assert not list(Path().glob("b*"))


def test_an_album_is_done_when_it_has_every_output(command, samples):
    Path("library/a").mkdir(parents=True)
    shutil.copy(samples / "3-coffee.jpg", "library/a")
    line = ["tell", "library", "--each", "--model", "compact", "-o", "library/out/{album}.txt"]
    assert "{album}" in command(*line, "-o", "one.md")[2]
    assert command(*line)[0] == command(*line, "-o", "{album}.md")[0] == 0
    assert Path("library/out/a.txt").exists() and Path("a.md").exists()
    assert (
        command(*["tell", "library/a", "--model", "compact", "-o", "b.txt", "-o", "b.json"])[0] == 0
    )
    assert Path("b.txt").read_text("utf-8").strip() == Story.load("b.json").text


def test_the_hint_fits_what_was_given(command):
    def error(given):
        return command("tell", given, "--model", "compact")[2]

    Path("film.mov").touch()
    Path(".hidden").mkdir()
    assert "phototale render" in error("story.json") and "recursive" not in error("story.json")
    assert error("film.mov").endswith("film.mov: not a photo\n")
    assert error(".").endswith("no photos here\n")
    Path("inner").mkdir()
    assert "--recursive, or recursive=True" in error(".")


@pytest.fixture
def namer(monkeypatch):
    """Tells the folder `album`, of three photos."""
    Path("album").mkdir()
    for number, colour in enumerate(["red", "blue", "lime"]):
        Image.new("RGB", (40, 30), colour).save(f"album/{number}-{colour}.jpg")
    monkeypatch.setattr("phototale.telling.pipeline.open_narrator", lambda *_: narrator)
    monkeypatch.setattr("phototale.telling.pipeline.encoder_named", lambda *_: Thumbnails())
    return (narrator := Namer())


def test_force_replaces_a_text_variant_until_the_user_changes_it(namer, command):
    line = ["tell", "album", "--variants", "2", "-o", "a.txt", "--force"]
    assert command(*line)[0] == command(*line, "--title", "Again")[0] == 0
    text = Path("a-2.txt").read_text()
    assert text == Path("a.txt").read_text() and "Again" in text
    Path("a-2.txt").write_text(text + "Mine.")
    assert "may be yours" in command(*line)[2] and Path("a-2.txt").read_text().endswith("Mine.")


def test_a_file_that_appears_during_the_telling_is_not_replaced(namer, command):
    namer.load = lambda: Path("a.txt").write_text("Mine.")
    assert "a.txt: exists" in command("tell", "album", "-o", "a.txt")[2]
    assert Path("a.txt").read_text() == "Mine."


def test_a_photo_is_still_known_once_it_has_been_rated(namer, command):
    command("tell", "album", "-o", "a.json")
    content = (photo := Path("album/1-blue.jpg")).read_bytes()
    photo.write_bytes(content[:2] + b"\xff\xfe\0\x09starred" + content[2:])
    assert command("render", "a.json", "-o", "a.html")[0] == 0
    assert "blue again" in Storyteller(namer).reword(Story.load("a.json"), 2).text


def test_changed_and_deleted_photos_stop_a_book_until_they_are_accepted(namer, command):
    command("tell", "album", "-o", "a.json")
    Image.new("RGB", (40, 30), "white").save("album/0-red.jpg")
    Path("album/1-blue.jpg").unlink()
    status, _, errors = command(*(line := ["render", "story.json", "a.json", "-o", "a.md"]))
    assert status == 1 and errors.startswith("error: a.json: ") and "--accept-changes" in errors
    status, _, errors = command(*line, "--accept-changes")
    assert status == 0 and "red.jpg: has changed" in errors and "blue.jpg: is not there" in errors
    text = Path("a.md").read_text()
    assert text.count("![") == 2 and "We saw the blue." in text and "photo of the red" not in text


def test_the_images_of_our_markdown_are_no_photos_of_the_album(namer, command):
    command("tell", "album", "-o", "album/a.md")
    command("tell", "album", "--recursive", "--all", "-o", "b.json")
    assert len(Story.load("b.json").moments) == len(list(Path("album/a-images").iterdir())) == 3


def test_a_folder_of_stories_is_bound_with_each_once_or_written_one_by_one(command):
    Story((Moment(None, "Bye.", date="2024-06-11"),)).save("last.json")
    assert command("render", ".", "story.json", "-o", "all.md", "-o", "out/{album}.txt")[0] == 0
    text = Path("all.md").read_text()
    assert text.count("Hi.") == text.count("## 11 June 2024") == 1
    assert [path.read_text() for path in sorted(Path("out").iterdir())] == ["Bye.\n", "Hi.\n"]
