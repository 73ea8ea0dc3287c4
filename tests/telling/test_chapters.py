"""Chapters, silent photos, the cover and what is left out."""

from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from phototale import AlbumError, OptionError, Photo, Story
from phototale.narrators.base import Sentence, Title


def sizes(story):
    return [len(chapter) for chapter in story.chapters]


def test_a_long_day_is_one_chapter_that_the_narrator_takes_in_parts(fake, namer, outing):
    story = fake.tell(outing("06-11 09:00", 22) + outing("06-12 09:00", 4), all=True)
    [outline] = namer.outlines
    assert sizes(story) == [22, 4] and outline.chapters == [range(22), range(22, 26)]
    assert max(map(len, outline.spans)) <= 9 and outline.spans[-1] == range(22, 26)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([("03-01 10:00", 2, 0), ("06-11 10:00", 1, 0), ("09-01 10:00", 3, 0)], [2, 1, 3]),
        ([("06-11 22:30", 20, 0)], [20]),  # a party that runs to five in the morning
        ([("06-11 10:00", 1, 0), ("06-12 10:00", 2, 0), ("06-13 10:00", 4, 0)], [3, 4]),
        ([("06-11 10:00", 2, 0), ("06-12 10:00", 2, 1)], [2, 2]),
        ([("06-11 10:00", 4, 0), (None, 3, 1)], [4, 3]),
        ([(None, 6, 0), (None, 5, 1)], [6, 5]),
    ],
)
def test_no_chapter_joins_unrelated_days(fake, outing, days, expected):
    assert sizes(fake.tell([p for day in days for p in outing(*day)], all=True)) == expected


def test_a_title_heads_a_chapter_only_if_it_was_written_for_that_one(fake, namer, outing):
    def narrate(outline, progress):
        yield from (Sentence(slot, "Hi.") for slot in range(len(outline.slots)))
        yield from (Title(f"Part\n{n + 1}", n + 1) for n in range(len(outline.spans)))

    namer.narrate = narrate
    photos = outing("03-01 10:00", 10) + outing("04-01 10:00", 1) + outing("05-01 10:00", 2)
    assert fake.tell(photos, all=True).headings == ("Part 2", None, None)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.integers(1, 8), st.integers(0, 20))
def test_silent_photos_stand_in_their_own_day_and_reach_no_narrator(
    fake, namer, outing, lengths, sentences, more
):
    photos = [p for n, size in enumerate(lengths) for p in outing(f"0{n + 1}-05 10:00", size, n)]
    notes = {0: "first", 1: "second"}
    story = fake.tell(photos, sentences=sentences, photo_count=sentences + more, notes=notes)
    shown = [moment for moment in story.moments if moment.photo]
    told = [moment for moment in shown if not moment.silent]
    assert (
        len({moment.photo for moment in shown}) == len(shown) == min(sentences + more, len(photos))
    )
    assert len(told) == min(sentences, len(photos)) == len(namer.outlines[-1].slots) - 2
    assert all(bool(moment.text) != moment.silent for moment in story.moments)
    days = [{moment.date for moment in chapter if moment.photo} for chapter in story.chapters]
    assert days == [{day} for day in sorted({moment.date for moment in shown})]
    assert len({moment.date for moment in told}) == min(len(told), len(days))
    assert story.moments[story.index(3)].chapter == told[0].chapter
    assert sum(moment.cover for moment in story.moments) == 1


def test_a_silent_photo_stands_with_the_told_one_of_its_scene(fake, outing, tmp_path):
    first, second = outing("06-11 09:00", 4, 0), outing("06-11 11:00", 6, 1)
    story = fake.tell(first + second, photo_count=10, sentences=2, say={2: "Mine."})
    assert [n for n, moment in enumerate(story.moments) if not moment.silent] == [0, 4]
    assert [{m.photo for m in group} for group in (story.moments[:4], story.moments[4:])] == [
        {photo.id for photo in scene} for scene in (first, second)
    ]
    assert story.moments[4].text == "Mine." and story.text.endswith(". Mine.")
    story.save(tmp_path / "a.json")
    assert Story.load(tmp_path / "a.json") == story


def test_the_cover_is_typical_or_named_and_never_hidden(fake, outing):
    photos = outing("06-11 09:00", 2, 1) + outing("06-11 10:00", 14, 0)
    story = fake.tell(photos, all=True)
    assert story.cover.photo > "p-001.jpg" and story.cover.score == 1
    assert fake.tell(photos, sentences=1, cover="p-001.jpg").cover.photo == "p-001.jpg"
    assert fake.tell(photos[1:4], hide=[2, 3]).cover.photo == "p-001.jpg"
    for cause, options in {
        "no photo of the album": {"cover": "gone.jpg"},
        "10 photos match": {"cover": "p-00*"},
        "hidden photo cannot": {"cover": "p-000.jpg", "hide": 1},
    }.items():
        with pytest.raises(OptionError, match=cause):
            fake.tell(photos, **options)


def test_each_photo_that_is_left_out_has_its_reason(fake, outing):
    photos = outing("06-11 09:00", 16) + outing("07-01 09:00", 1) + outing(None, 1)
    image = photos[0].source
    photos += [Photo("Screenshot.png", image, time="2024-06-12"), *outing("06-13", 1, rating=-1)]
    photos.append(Photo("copy.jpg", image, time="2024-06-14"))
    options = {"exclude": "p-003.jpg", "keep": "p-000.jpg", "until": "2024-06"}
    stream = fake.stream(photos, since=date(2024, 6, 11), **options)
    story, why = stream.finished(), {each.photo: each.reason for each in stream.left_out}
    assert sorted([*why, *(m.photo for m in story.moments)]) == sorted(p.id for p in photos)
    assert why.items() >= {
        ("p-003.jpg", "excluded"),
        ("p-016.jpg", "outside the dates"),
        ("p-017.jpg", "undated"),
        ("p-018.jpg", "marked rejected or archived"),
        ("Screenshot.png", "a screenshot, receipt or ticket"),
        ("copy.jpg", "a near-duplicate: p-000.jpg is shown"),
    }
    assert "receipt or ticket (1)" in " ".join(story.notices) and "copy.jpg" not in story.to_json()
    with pytest.raises(AlbumError, match="outside the dates or undated"):
        fake.tell(photos, since=2025)


@pytest.mark.parametrize(
    "options",
    [
        {"since": "11/6/2024"},
        {"until": "2024-13"},
        {"since": "2024-07", "until": "2024-06-30"},
        {"photo_count": 3, "sentences": 4},
        {"photo_count": 3, "all": True},
    ],
)
def test_impossible_options_are_refused(fake, options):
    with pytest.raises(OptionError):
        fake.tell("nowhere", **options)


def test_silent_photos_keep_their_days_in_order_and_an_undated_one_has_no_day(fake, outing):
    photos = outing("06-01 10:00", 3, 1) + outing("12-24 10:00", 1) + outing("12-25 10:00", 1)
    photos += outing(None, 1, 2)
    story = fake.tell(photos, photo_count=6, sentences=2, keep=[photos[0].id, photos[4].id])
    days = [{moment.date for moment in chapter} for chapter in story.chapters]
    assert days == [{"2024-06-01"}, {"2024-12-24", "2024-12-25"}, {None}]
    assert [moment.photo for moment in story.moments[3:]] == [photo.id for photo in photos[3:]]
