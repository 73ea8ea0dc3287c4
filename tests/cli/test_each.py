import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from pypdf import PdfReader

from phototale import DownloadError, ModelError, Moment, Story
from phototale.cli.each import album_jobs, tell_each
from phototale.cli.outputs import Outputs
from phototale.telling import pipeline


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a {0}", "b.2024", "c", ".hidden", "@eaDir"):
        Path("library", name).mkdir(parents=True)
        Path("library", name, "x.jpg").write_text("no photo")
    return Path("library")


def each(pattern, fail=lambda name: None, force=False, variants=1):
    """The albums that were asked for."""
    asked = []

    def tell(album):
        asked.append(Path(album[0]).name)
        fail(asked[-1])
        return [Story((Moment(None, "Hi."),))] * variants

    tell_each(album_jobs(["library"], False), Outputs([Path(pattern)], force), variants, tell)
    return asked


def test_one_model_tells_every_album_past_a_bad_one(library, samples, command, monkeypatch):
    opened, open_narrator = [], pipeline.open_narrator
    monkeypatch.setattr(pipeline, "open_narrator", lambda *a: opened.append(a) or open_narrator(*a))
    for name in ("a {0}", "c"):
        shutil.copy(samples / "3-coffee.jpg", library / name / "x.jpg")
    line = "tell library --each --model compact --write-xmp --paper square -o books/{album}.pdf"
    status, out, errors = command(*line.split())
    assert (status, out, len(opened)) == (1, "", 1)
    assert "not a picture" in errors and errors.endswith("1 of 3 albums failed: b.2024\n")
    cover = PdfReader("books/a {0}.pdf").pages[0]
    assert cover.extract_text().strip() == "a {0}" and cover.mediabox.width == cover.mediabox.height
    assert (library / "c" / "x.jpg.xmp").exists()
    shutil.copy(samples / "3-coffee.jpg", library / "b.2024" / "x.jpg")
    status, _, errors = command(*line.split())
    assert status == 0 and "2 albums already told" in errors and errors.count(".pdf") == 1


@pytest.mark.parametrize(
    "pattern", ["library/out/{album}.txt", "library/{album}/story.txt", "library/{album}.md"]
)
def test_it_resumes_and_takes_no_output_for_an_album(library, pattern):
    def interrupt(name):
        if name == "b.2024":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        each(pattern, interrupt)
    if pattern.endswith(".md"):
        (library / "c-images").mkdir()
    assert each(pattern) == ["b.2024", "c"] and each(pattern) == []
    assert each(pattern, force=True) == ["a {0}", "b.2024", "c"]


def test_zip_files_are_albums_and_a_downloads_parts_are_one(library, samples, command):
    first, second = sorted(samples.iterdir())[1:3]
    for name, photo in {"rome-001.zip": first, "rome-002.zip": second, "x.y.ZIP": first}.items():
        with zipfile.ZipFile(library / name, "w") as archive:
            archive.write(photo, f"Photos/{photo.name}")
    (library / "broken.zip").write_text("cut short")
    line = "tell library --each --model compact -o {album}.json"
    status, _, errors = command(*line.split())
    assert status == 1 and errors.endswith("4 of 6 albums failed: a {0}, b.2024, broken, c\n")
    stories = [Story.load(name) for name in ("rome.json", "x.y.json")]
    assert [(story.title, len(story.moments)) for story in stories] == [("rome", 2), ("x.y", 1)]


def test_a_zip_file_gives_way_to_its_unpacked_folder_but_not_to_its_output(library, capsys):
    for name in ("C.zip", "c/x.jpg", "d.zip", "._d.zip"):
        (library / name).touch()
    for _ in range(2):
        assert each("library/{album}/story.txt", force=True) == ["a {0}", "b.2024", "c", "d.zip"]
        assert "C.zip: another album has its name" in capsys.readouterr().err


def test_resuming_replaces_no_telling_that_is_there(library):
    Path("c.txt").write_text("mine")
    assert "c" in each("{album}.txt", variants=2)
    assert Path("c.txt").read_text() == "mine" and "Hi." in Path("c-2.txt").read_text()


@pytest.mark.parametrize(("kind", "tries"), [(DownloadError, 1), (ModelError, 2)])
def test_a_model_that_cannot_work_stops_it(library, kind, tries):
    tried = []

    def fail(name):
        tried.append(name)
        raise kind("no weights")

    with pytest.raises(kind):
        each("{album}.txt", fail)
    assert len(tried) == tries


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tell library --each", "{album}"),
        ("tell library --each -o book.pdf", "{album}"),
        ("tell library --each -o {album}.doc", "must end in"),
        ("tell library --each -o {album}.txt --json", "prints no story"),
        ("tell library --each -o {album}.txt --voice you", "the voice is"),
        ("tell library/c --each -o {album}.txt", "no subfolders"),
        ("tell library library --each -o {album}.txt", "one folder"),
        ("tell library -o a.pdf --paper a3", "a4, letter or square"),
        ("tell library -o a.pdf --font gone.ttf", "gone.ttf"),
        ("tell library -o a.html --paper letter", "for a book"),
        ("render story.json", "--write-xmp"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(library, command, line, cause):
    status, _, errors = command(*line.split())
    assert status == 1 and cause in errors and errors.count("\n") == 1


def test_a_missing_output_is_made_from_the_saved_story(library):
    Story((Moment(None, "Edited."),)).save("c.json")
    outputs = Outputs([Path("{album}.txt"), Path("{album}.json")])
    tell_each({"c": album_jobs(["library"], False)["c"]}, outputs, 1, tell=None)
    assert Path("c.txt").read_text() == "Edited.\n"


def test_years_and_folders_of_folders_give_way_to_their_albums(library):
    inner = ["2023", "2023/06/11", "2023/Rome", "2024/2024-06-11 Pisa", "c/raw", "c-images"]
    for name in inner:
        (library / name).mkdir(parents=True)
        (library / name / "01-20081022.jpg").write_text("a photo")
    others = ["a {0}", "b.2024", "c", "c-images"]
    days = ["2023", "2023 Rome", "2023-06-11", "2024-06-11 Pisa"]
    assert list(album_jobs(["library"], False)) == [*days, *others]
    assert list(album_jobs(["library"], True)) == ["2023", "2024", *others]


def test_force_keeps_an_edited_story_and_makes_its_other_files_from_it(library):
    outputs = Outputs([Path("{album}.txt"), Path("{album}.json")], force=True)
    mine = Story((Moment(None, "Hi."),)).edit(1, "Mine.")
    mine.save("c.json")
    replace(mine, options={"say": [[1, "Mine."]]}).save("b.2024.json")
    Path("a {0}.json").write_text("no story")
    tell_each(
        album_jobs(["library"], False), outputs, 1, lambda _: [Story((Moment(None, "New."),))]
    )
    texts = [Path(f"{name}.txt").read_text().split()[-1] for name in ("a {0}", "b.2024", "c")]
    assert texts == ["New.", "New.", "Mine."] and Story.load("c.json") == mine
