import json
import os
import time
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from phototale.album.capture import Capture, capture_of
from phototale.album.ordering import by_time, instants
from phototale.album.shots import read_album

TAG = ExifTags.Base


def photo(folder, name, when=None, fraction=None, zone=None):
    exif = Image.Exif()
    exif[TAG.DateTime] = "2001:01:01 00:00:00"  # when an editor saved it
    tags = {
        TAG.DateTimeOriginal: when,
        TAG.SubsecTimeOriginal: fraction,
        TAG.OffsetTimeOriginal: zone,
    }
    exif.get_ifd(ExifTags.IFD.Exif).update({tag: value for tag, value in tags.items() if value})
    Image.new("RGB", (8, 8)).save(folder / name, "JPEG", exif=exif)
    return folder / name


def names(photos, order=None):
    return [shot.photo.name for shot in read_album(photos, order).shots]


NOON = "2024:06:01 12:00:00"
CASES = {
    "equal times go by name": [("a.jpg", NOON), ("b.jpg", NOON)],
    "sub-seconds are fractions": [("b.jpg", NOON, "057"), ("a.jpg", NOON, "1")],
    "offsets count": [
        ("b.jpg", "2024:06:02 07:00:00", None, "+09:00"),
        ("a.jpg", "2024:06:01 23:30:00", None, "+00:00"),
    ],
    "numbers go by size": [("p2.jpg",), ("P3.jpg",), ("p10.jpg",)],
    "a photo comes before its copies": [("p.jpg",), ("p (2).jpg",), ("p-edited.jpg",)],
    "zeros are no date": [("b.jpg", NOON), ("a.jpg", "0000:00:00 00:00:00")],
    "undated photos come last": [("z.jpg", NOON), ("a.jpg",), ("b.jpg", "    :  :     :  :  ")],
    "a time with no offset borrows its neighbour's": [
        ("c.jpg", "2024:06:01 11:00:00", None, "+09:00"),
        ("b.jpg", NOON),
        ("a.jpg", "2024:06:01 13:00:00", None, "+09:00"),
    ],
    "names hold dates": [
        ("z.jpg", "2024:02:03 20:00:00"),
        ("IMG-20240203-WA0001.jpg",),
        ("IMG-20240203-WA0002.jpg",),
        ("WhatsApp Image 2026-08-31 at 15.41.14.jpeg",),
        ("Photo 2026-08-31 at 4.00.00\u202fPM.jpg",),
        ("IMG_20260831_170000.jpg",),
        ("12345678901.jpg",),
    ],
    "EXIF outranks the name": [("IMG_20250101_000000.jpg", NOON), ("IMG_20240701_000000.jpg",)],
}


@pytest.mark.parametrize("case", CASES)
def test_capture_order(case, tmp_path, monkeypatch):
    for age, details in enumerate(CASES[case]):
        os.utime(photo(tmp_path, *details), (1e9 - age, 1e9 - age))
    for zone in ("UTC0", "JST-9", "PST8"):
        monkeypatch.setenv("TZ", zone)
        getattr(time, "tzset", bool)()
        assert names(tmp_path) == [details[0] for details in CASES[case]]
    monkeypatch.undo()
    getattr(time, "tzset", bool)()


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        (
            "PXL_20200101_000000000.PORTRAIT.jpg",
            "PXL_20200101_000000000.PORTRAIT.jpg.supplement.json",
        ),
    ],
)
def test_takeout_sidecars(name, sidecar, tmp_path):
    content = {"creationTime": {"timestamp": "5"}, "photoTakenTime": {"timestamp": "1717243200"}}
    (tmp_path / sidecar).write_text(json.dumps(content), "utf-8-sig")
    expected = Capture(datetime(2024, 6, 1, 12), timedelta(0), "sidecar")
    assert capture_of(Image.Exif(), tmp_path / name) == expected


@pytest.mark.parametrize(
    "content", ["", "[]", '{"photoTakenTime": {"timestamp": "0"}}', '{"photoTakenTime": 1}']
)
def test_a_useless_sidecar_is_no_date(content, tmp_path):
    (tmp_path / "a.jpg.json").write_text(content)
    assert capture_of(Image.Exif(), tmp_path / "a.jpg") is None


def test_files_keep_the_order_given_unless_asked(tmp_path):
    files = [
        photo(tmp_path, f"{name}.jpg", f"2024:06:0{day} 12:00:00")
        for name, day in ("b3", "c1", "a2")
    ]
    assert names(files) == names(files, "given") == ["b.jpg", "c.jpg", "a.jpg"]
    assert names(files, "time") == names(tmp_path) == ["c.jpg", "a.jpg", "b.jpg"]
    assert names(files, "name") == names(tmp_path, "given") == ["a.jpg", "b.jpg", "c.jpg"]


def test_a_guess_is_called_one(tmp_path):
    photo(tmp_path, "a.jpg", NOON), photo(tmp_path, "b.jpg", NOON)
    assert read_album(tmp_path).notices == []
    photo(tmp_path, "c.jpg")
    assert "guess" in read_album(tmp_path).notices[0]


CAPTURES = st.builds(
    Capture,
    st.datetimes(datetime(2024, 6, 1), datetime(2024, 6, 3)),
    st.none() | st.integers(-12, 14).map(lambda hours: timedelta(hours=hours)),
    st.just("exif"),
)


@given(st.dictionaries(st.text(max_size=5), st.none() | CAPTURES, max_size=8), st.randoms())
def test_the_order_is_total_and_ignores_how_files_are_listed(photos, random):
    def ordered(keys):
        return [keys[index] for index in by_time(keys, [photos[key] for key in keys])]

    found = ordered(list(photos))
    assert found == ordered(random.sample(list(photos), len(photos)))
    assert sorted(found) == sorted(photos)
    times = [t or float("inf") for t in instants([photos[key] for key in found])]
    assert times == sorted(times)
