"""What a narrator learns from the photos' files. No model is loaded."""

import json
import zipfile
from datetime import datetime

import numpy as np
import pytest
from outside_narrator import Namer
from PIL import Image

from phototale import OptionError, Photo, Story, Storyteller, write
from phototale.album.towns import town_at
from phototale.english.times import later
from phototale.narrators.base import Sentence
from phototale.telling import pipeline

AREZZO, ROME = (43.4674, 11.885), (41.8902, 12.4922)


class Colours:
    side, identity = 8, "colours"

    def photo(self, image):
        return np.float32(image.getpixel((0, 0))) + 1


@pytest.fixture
def tell(monkeypatch):
    monkeypatch.setattr(pipeline, "encoder_named", lambda *_: Colours())

    def run(photos, reads_facts=True, **options):
        namer = Namer()
        namer.reads_facts = reads_facts
        story = Storyteller(namer, cache=False).tell(photos, **options)
        return story, [(s.when, s.town, s.people, s.caption) for s in namer.outlines[0].slots]

    return run


@pytest.fixture
def trip():
    facts = [
        {"time": "2024-06-01T09:00", "coordinates": AREZZO, "people": ["Ana"]},
        {"time": "2024-06-01T10:00", "coordinates": AREZZO, "caption": "The square"},
        {"time": "2024-06-01T19:00", "place": "Cortona", "people": ["Bo"], "caption": "Supper"},
        {"time": "2024-06-03T14:00", "coordinates": ROME},
    ]
    return [Photo(f"{n}-photo.jpg", Image.new("RGB", (8, 8)), **f) for n, f in enumerate(facts)]


def test_times_and_towns_are_given_where_they_change(tell, trip, tmp_path):
    story, slots = tell(trip, captions={3: "Pasta"})
    assert slots == [
        (None, "Arezzo", ("Ana",), None),
        (None, None, (), "The square"),
        ("that evening", "Cortona", ("Bo",), "Pasta"),
        ("two days later", "Rome", (), None),
    ]
    assert [moment.date for moment in story.moments] == ["2024-06-01"] * 3 + ["2024-06-03"]
    assert "towns (Arezzo, Cortona, Rome); people (Ana, Bo); 1 caption." in story.notices[0]
    story.save(tmp_path / "story.json")
    assert Story.load(tmp_path / "story.json") == story and "43.4" not in story.to_json()


def test_a_hidden_photo_gives_nothing_away(tell, trip):
    story, slots = tell(trip, hide=[1, 3])
    assert slots[0] == slots[2] == (None, None, (), None) and slots[1][1] == "Arezzo"
    assert [bool(moment.date) for moment in story.moments] == [False, True, False, True]
    assert not any(word in story.to_json() for word in ("Ana", "Bo", "Cortona", "Supper"))


def test_the_users_place_stands_for_the_first_town(tell, trip):
    assert [slot[1] for slot in tell(trip, place="home")[1]] == [None, None, "Cortona", "Rome"]


def test_headings_get_the_town_with_any_model_but_not_without_metadata(tell, trip):
    story, slots = tell(trip, reads_facts=False, hide=[2])
    assert set(slots) == {(None, None, (), None)}
    assert [moment.town for moment in story.moments] == ["Arezzo", None, "Cortona", "Rome"]
    story, slots = tell(trip, no_metadata=True)
    assert set(slots) == {(None, None, (), None)}
    assert {(moment.date, moment.town) for moment in story.moments} == {(None, None)}


def test_a_model_that_reads_no_facts_says_so_and_a_caption_is_never_alt_text(
    tell, trip, tmp_path, monkeypatch
):
    # Like fluent and compact, it now describes no photo.
    monkeypatch.setattr("outside_narrator.Sentence", lambda n, text, **_: Sentence(n, text))
    story, _ = tell(trip, reads_facts=False, hide=[3])
    assert "the photos' captions or people; the model observant does" in story.notices[-2]
    story.save(tmp_path / "a.json")
    saved = json.loads(story.to_json())["moments"]
    assert [each["description"] for each in saved] == [None, "The square", None, None]
    assert Story.load(tmp_path / "a.json") == story and story.moments[1].description is None
    write(story, tmp_path / "a.html", photos=trip)
    assert "The square" not in (tmp_path / "a.html").read_text("utf-8")
    for options in ({"no_metadata": True}, {"captions": {2: "Mine"}}):
        assert "The square" not in tell(trip, reads_facts=False, **options)[0].to_json()
    assert tell([Image.new("RGB", (8, 8))], reads_facts=False)[0].notices == ("Told by name.",)


def test_names_and_a_place_that_no_sentence_is_left_for_get_a_notice(tell):
    photos, facts = [Image.new("RGB", (8, 8))] * 2, {"names": ["Ana", "Bo"], "place": "Rome"}
    story, _ = tell(photos, say={1: "Ana rowed.", 2: "A boat."}, **facts)
    assert story.notices[0].endswith("no sentence to write: Bo, Rome.")
    for said in ({1: "Ana rowed."}, {1: "Ana and Bo rowed.", 2: "In Rome."}):
        assert tell(photos, say=said, **facts)[0].notices == ("Told by name.",)


def test_a_photos_own_id_and_rating_guide_the_choice(tell):
    image = Image.new("RGB", (8, 8))
    photos = [Photo(n, image, rating=stars) for n, stars in enumerate([-1, 2, 5])]
    assert [m.photo for m in tell(photos, exclude=[1])[0].moments] == ["0", "2"]
    assert [m.photo for m in tell(photos, sentences=1)[0].moments] == ["2"]
    assert [m.photo for m in tell(photos, sentences=1, exclude=2)[0].moments] == ["1"]
    for rating in (6, -2, "5", True):
        with pytest.raises(OptionError, match="a: the rating"):
            Photo("a", image, rating=rating)


def test_a_time_in_utc_shows_no_time_of_day(tell):
    image = Image.new("RGB", (8, 8))
    times = ("2024-06-01T09:00Z", "2024-06-01T22:00Z", "2024-07")
    story, slots = tell([Photo(t, image, time=t, coordinates=(35.0, 135.7)) for t in times])
    assert [slot[0] for slot in slots] == [None] * 3
    assert [moment.date for moment in story.moments] == ["2024-06-01", "2024-06-02", None]


def test_a_short_album_tells_one_copy_of_each_photo_and_no_reject(tell, tmp_path):
    colours = {
        "a.jpg": "red",
        "a-bewerkt.jpg": "darkred",
        "IMG_2.jpg": "blue",
        "IMG_E2.jpg": "navy",
    }
    colours |= {"c.jpg": "lime", "c (1).jpg": "lime", "c.webp": "lime", "d.jpg": "gold"}
    colours |= {"e.jpg": "red", "e.png": "blue"}  # namesakes, and no more
    for name, colour in colours.items():
        Image.new("RGB", (8, 8), colour).save(tmp_path / name)
    (tmp_path / "d.jpg.json").write_text('{"archived": true}')

    def told(photos=tmp_path, **options):
        story, _ = tell(photos, **options)
        return [moment.photo[len(str(tmp_path)) + 1 :] for moment in story.moments]

    assert told() == ["a-bewerkt.jpg", "c.jpg", "e.jpg", "e.png", "IMG_E2.jpg"]
    notice = tell(tmp_path)[0].notices[1]
    assert "Leaving out 5 photos: a.jpg (a copy of a-bewerkt.jpg), " in notice
    assert "d.jpg (marked rejected or archived)" in notice
    assert {"a.jpg", "d.jpg"} < set(told(keep=["a.jpg", "d.jpg"]))
    assert len(told(all=True)) == len(told([tmp_path / name for name in colours])) == 10


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ("06-01 11:50", "06-01 12:10", None),
        ("06-01 12:10", "06-01 16:00", None),
        ("06-01 09:00", "06-01 14:00", "that afternoon"),
        ("06-01 23:50", "06-02 00:10", None),
        ("06-01 19:00", "06-02 01:00", "that night"),
        ("06-02 01:00", "06-02 10:00", "the next morning"),
        ("06-02 03:30", "06-02 06:00", "that morning"),
        ("06-01 19:00", "06-02 15:00", "the next day"),
        ("06-01 19:00", "06-08 09:00", "a week later"),
        ("06-01 19:00", "08-03 09:00", "two months later"),
        ("06-02 19:00", "06-01 09:00", None),
    ],
)
def test_time_is_told_only_when_the_clocks_show_it(before, now, expected):
    assert later(*(datetime.fromisoformat(f"2024-{time}") for time in (before, now))) == expected


@pytest.mark.parametrize(
    ("coordinates", "town"),
    [
        ((48.8584, 2.2945), "Paris"),
        ((48.8049, 2.1204), "Versailles"),
        ((64.1466, -21.9), "Reykjavík"),
        ((37.746, -119.533), None),  # Half Dome
        ((45, -30), None),
        ((-90, 180), None),
    ],
)
def test_a_town_is_named_only_when_it_is_near(coordinates, town):
    assert town_at(coordinates) == town


def test_the_editor_opens_a_zipped_album_again_with_its_facts(tell, tmp_path, monkeypatch):
    from editing import Served

    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / ".home")
    with zipfile.ZipFile(tmp_path / "trip.zip", "w") as archive:
        for name, colour in {"a.jpg": "red", "a-edited.jpg": "darkred", "b.jpg": "blue"}.items():
            with archive.open(name, "w") as file:
                Image.new("RGB", (8, 8), colour).save(file, "JPEG")
        record = {"photoTakenTime": {"timestamp": "1717243200"}, "people": [{"name": "Ana"}]}
        archive.writestr("a.jpg.json", json.dumps(record))
    for folder in (tmp_path, None):
        served = Served(folder, save=tmp_path / "story.json")
        editor, namer = served.editor, served.narrator
        served.send("POST", "retell")
        served.rest()
        (key, first), _ = editor.store.draft.told.items()
        assert first.photo.endswith("a-edited.jpg") and first.date == "2024-06-01"
        assert namer.outlines[-1].slots[0].people == ("Ana",) and not editor.photos.lost
        assert editor.store.draft.hidden(key, True).told[key].date is None
        served.stop()
