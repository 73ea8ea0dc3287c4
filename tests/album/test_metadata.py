"""Each source as the programs write it, and the order of trust among them."""

import io
import json
import struct
import unicodedata
import warnings
from datetime import UTC, date, datetime, timedelta, timezone
from xml.sax.saxutils import escape

import pytest
from PIL import ExifTags, Image

from phototale import OptionError, Photo
from phototale.album.decoding import decode
from phototale.album.facts import Facts
from phototale.album.shots import read_album

TAG = ExifTags.Base
CAMERA = "2024:06:01 12:00:00"
SPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "ps": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "dm": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "phototale": "urn:phototale:xmp:1",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}


def xmp(attributes="", elements=""):
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in SPACES.items())
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {spaces}>'
        f"<rdf:Description {attributes}/><rdf:Description>{elements}</rdf:Description>"
        "</rdf:RDF></x:xmpmeta>"
    )


def described(text, name="dc:description"):
    return f'<{name}><rdf:Alt><rdf:li xml:lang="x-default">{text}</rdf:li></rdf:Alt></{name}>'


def takeout(utc=None, **fields):
    seconds = datetime.fromisoformat(f"{utc}Z").timestamp() if utc else 0
    return json.dumps({"photoTakenTime": {"timestamp": str(int(seconds))}, **fields})


def jpeg(inner=None, main=None, gps=None, packet="", iptc=None):
    exif, content, extra = Image.Exif(), io.BytesIO(), b""
    exif.update(main or {})
    for section, tags in ((ExifTags.IFD.Exif, inner), (ExifTags.IFD.GPSInfo, gps)):
        if tags:
            exif.get_ifd(section).update(tags)
    if iptc:
        sets = b"".join(struct.pack(">BBBH", 28, 2, n, len(v)) + v for n, v in iptc.items())
        block = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(sets)) + sets
        extra = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    Image.new("RGB", (8, 8)).save(content, "JPEG", exif=exif, xmp=packet.encode(), extra=extra)
    return content.getvalue()


@pytest.fixture
def album(tmp_path):
    def read(files):
        for name, content in {"a.jpg": jpeg(), **files}.items():
            if content is not None:
                data = content.encode() if isinstance(content, str) else content
                (tmp_path / name).write_bytes(data)
        return read_album(tmp_path)

    return read


def clock(shot):
    time = shot.capture
    zone = time.offset is not None and timezone(time.offset)
    return time.clock.replace(tzinfo=zone or None).isoformat().replace("+00:00", "Z" * time.utc)


SHOT = {TAG.DateTimeOriginal: CAMERA, TAG.DateTimeDigitized: CAMERA}
ZONED = SHOT | {TAG.OffsetTimeOriginal: "+02:00"}
CORRECTED = SHOT | {TAG.DateTimeOriginal: "1994:07:10 09:00:00"}
ICLOUD = (
    'imgName,hidden,deleted,originalCreationDate\nA.JPG,no,no,"Saturday June 1,2024 4:00 PM GMT"'
)
PRISM = "TakenAt: 1994-07-10T09:00:00Z\n"
TIMES = {
    "a sidecar corrects the camera": (
        {"a.jpg": jpeg(SHOT), "a.xmp": xmp('ps:DateCreated="1994-07-10T09:00:00+01:00"')},
        "1994-07-10T09:00:00+01:00",
    ),
    "whichever of its two fields does": (
        {
            "a.jpg": jpeg(SHOT),
            "A.JPG.XMP": xmp(
                'ps:DateCreated="2024-06-01T12:00" exif:DateTimeOriginal="1994:07:10 09:00:00.000"'
            ),
        },
        "1994-07-10T09:00:00",
    ),
    "so does embedded XMP": (
        {"a.jpg": jpeg(SHOT, packet=xmp('ps:DateCreated="1894-07-10T09:00"'))},
        "1894-07-10T09:00:00",
    ),
    "a stale sidecar does not undo corrected EXIF": (
        {"a.jpg": jpeg(CORRECTED), "a.xmp": xmp('ps:DateCreated="2024-06-01T12:00:00"')},
        "1994-07-10T09:00:00",
    ),
    "a bare day keeps the camera's hour": (
        {"a.jpg": jpeg(ZONED), "a.xmp": xmp('ps:DateCreated="2024-06-01"')},
        "2024-06-01T12:00:00+02:00",
    ),
    "a bare year corrects a scanner": (
        {"a.jpg": jpeg(SHOT), "a.xmp": xmp('ps:DateCreated="1962"')},
        "1962-01-01T00:00:00",
    ),
    "the longer name comes first": (
        {
            "a.xmp": xmp('ps:DateCreated="2001-01-01T10:00"'),
            "a.jpg.xmp": xmp('ps:DateCreated="2002-02-02T10:00"'),
        },
        "2002-02-02T10:00:00",
    ),
    "the time of saving and a clock's zero correct nothing": (
        {
            "a.jpg": jpeg(SHOT),
            "a.xmp": xmp(
                'xmp:CreateDate="2025-01-01T10:00" exif:DateTimeOriginal="1970-01-01T00:00:00"'
            ),
        },
        "2024-06-01T12:00:00",
    ),
    "another picture's sidecar is not ours": (
        {"a.jpg": jpeg(SHOT), "a.xmp": xmp('ps:SidecarForExtension="PNG" ps:DateCreated="1999"')},
        "2024-06-01T12:00:00",
    ),
    "Takeout gives the camera its zone": (
        {"a.jpg": jpeg(SHOT), "a.jpg.json": takeout("2024-06-01T06:15:00")},
        "2024-06-01T12:00:00+05:45",
    ),
    "Takeout corrects the camera, in the camera's zone": (
        {"a.jpg": jpeg(ZONED), "a.jpg.json": takeout("2024-06-01T13:00:00")},
        "2024-06-01T15:00:00+02:00",
    ),
    "Takeout dates a scan before 1970": (
        {"a.jpg": jpeg(SHOT), "a.jpg.json": takeout("1962-03-04T13:00:00")},
        "1962-03-04T13:00:00Z",
    ),
    "a name gives Takeout its zone": (
        {"a.jpg": None, "20240601_120000.jpg": jpeg()}
        | {"20240601_120000.jpg.json": takeout("2024-06-01T19:00:00")},
        "2024-06-01T12:00:00-07:00",
    ),
    "the time of upload comes after the name": (
        {
            "a.jpg": None,
            "IMG-20200203-WA1.jpg": jpeg(),
            "IMG-20200203-WA1.jpg.json": takeout(
                "2024-06-01T12:00:00", creationTime={"timestamp": "1717243200"}
            ),
        },
        "2020-02-03T00:00:00",
    ),
    "an upload on the spot still gives the zone": (
        {
            "a.jpg": jpeg(SHOT | {TAG.DateTimeOriginal: "2024:06:01 21:00:00", 0x9004: ""}),
            "a.json": takeout("2024-06-01T12:00:00", creationTime={"timestamp": "1717243200"}),
        },
        "2024-06-01T21:00:00+09:00",
    ),
    "the camera's instant at +00:00 corrects nothing": (
        {"a.jpg": jpeg(SHOT), "a.xmp": xmp('ps:DateCreated="2024-06-01T02:30:00+00:00"')},
        "2024-06-01T12:00:00+09:30",
    ),
    "another instant there does": (
        {"a.jpg": jpeg(SHOT), "a.xmp": xmp('ps:DateCreated="2024-01-05T02:30:00+00:00"')},
        "2024-01-05T02:30:00",
    ),
    "iCloud gives the camera its zone": (
        {"a.jpg": jpeg(SHOT), "Photo Details-1.csv": ICLOUD},
        "2024-06-01T12:00:00-04:00",
    ),
    "and dates what has no time": ({"Photo Details.csv": ICLOUD}, "2024-06-01T16:00:00Z"),
    "PhotoPrism's owner corrects the camera": (
        {"a.jpg": jpeg(SHOT), "a.yml": PRISM + "TakenSrc: manual\nTimeZone: Asia/Tokyo"},
        "1994-07-10T18:00:00+09:00",
    ),
    "its guess does not": ({"a.jpg": jpeg(SHOT), "a.yml": PRISM}, "2024-06-01T12:00:00"),
    "its Z is local without a zone": ({"a.yml": PRISM + "TakenSrc: meta"}, "1994-07-10T09:00:00"),
    "its local time gives the zone": (
        {"a.yml": PRISM + "TakenAtLocal: 1994-07-10T11:00:00Z"},
        "1994-07-10T11:00:00+02:00",
    ),
    "an offset is kept": ({"a.yml": PRISM.replace("Z", "+05:30")}, "1994-07-10T09:00:00+05:30"),
    "it may know no day": ({"a.yml": PRISM + "TakenSrc: manual\nDay: -1"}, "1994-07-01T00:00:00"),
    "IPTC corrects the camera": (
        {"a.jpg": jpeg(SHOT, iptc={55: b"19940710", 60: b"090000-0330"})},
        "1994-07-10T09:00:00-03:30",
    ),
}


@pytest.mark.parametrize("case", TIMES)
def test_the_order_of_trust_for_times(case, album):
    files, expected = TIMES[case]
    assert clock(album(files).shots[0]) == expected


def test_a_time_in_utc_takes_the_zone_of_its_neighbours(album):
    files = {"a.jpg": jpeg(ZONED), "b.jpg": jpeg(), "b.jpg.json": takeout("2024-06-01T23:00:00")}
    assert clock(album(files).shots[1]) == "2024-06-02T01:00:00+02:00"


LONG = "a_photo_with_a_name_that_is_longer_than_takeout_allows"
MAC = unicodedata.normalize("NFD", "été-modifié.jpg")


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("a.jpg", "a.json"),
        ("a.JPG", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.suppl.json"),
        ("a.jpg", "a.jpg..json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("a-bearbeitet.jpg", "a.HEIC.json"),
        ("a-已编辑.jpg", "a.jpg.json"),
        (MAC, "été.jpg.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json"),
    ],
)
def test_takeouts_names(name, sidecar, album):
    content = takeout("2024-06-01T12:00:00", description="Ours").encode("utf-8-sig")
    [shot] = album({"a.jpg": None, name: jpeg(), sidecar: content}).shots
    assert (clock(shot), shot.facts.caption) == ("2024-06-01T12:00:00Z", "Ours")


@pytest.mark.parametrize(
    ("name", "sidecar", "title"),
    [
        ("a(1).jpg", "a.jpg.json", "a.jpg"),
        ("a.jpg", "a.png.json", "a.png"),
        ("a-2.jpg", "a.jpg.json", "a.jpg"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json", f"{LONG[:46]}_other.jpg"),
    ],
)
def test_another_photos_takeout_is_not_read(name, sidecar, title, album):
    content = takeout("2024-06-01T12:00:00", title=title)
    assert album({"a.jpg": None, name: jpeg(), sidecar: content}).shots[0].capture is None


def test_an_unknown_ending_borrows_a_time_and_nothing_else(album):
    content = takeout("2024-06-01T12:00:00", description="Ours")
    [shot] = album({"a.jpg": None, "a-golygwyd.jpg": jpeg(), "a.jpg.json": content}).shots
    assert (clock(shot), shot.facts) == ("2024-06-01T12:00:00Z", Facts())


REGIONS = """<rs:Regions rdf:parseType="Resource"><rs:RegionList><rdf:Bag>
<rdf:li><rdf:Description rs:Name="Ana" rs:Type="Face"><rs:Area/></rdf:Description></rdf:li>
<rdf:li rdf:parseType="Resource"><rs:Name>Zoë</rs:Name><rs:Type>Face</rs:Type></rdf:li>
<rdf:li rs:Name="Centre" rs:Type="Focus"/><rdf:li rs:Type="Face"/><rdf:li rs:Name="Unknown"/>
</rdf:Bag></rs:RegionList></rs:Regions>"""
WINDOWS = """<MP:RegionInfo><rdf:Description><MPRI:Regions><rdf:Bag>
<rdf:li MPReg:PersonDisplayName="Ana"/></rdf:Bag></MPRI:Regions></rdf:Description>
</MP:RegionInfo>"""
PERSONS = "<ext:PersonInImage><rdf:Bag><rdf:li>Zoë</rdf:li></rdf:Bag></ext:PersonInImage>"
PRESET = (
    f'<crs:Look><rdf:Description xmp:Rating="5">{described("Vivid")}</rdf:Description></crs:Look>'
)
SOUTH_WEST = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 45.0, 0.0)}
APPLE = 'exif:GPSLatitude="33.5" exif:GPSLatitudeRef="S" exif:GPSLongitude="70.75"'
THERE, NOWHERE = Facts(coordinates=(-33.5, -70.75)), {"latitude": 0.0, "longitude": 0.0}
OURS = xmp('phototale:Sentence="We ate."', described("We  ate.\n"))
FACTS = {
    "EXIF's position": ({"a.jpg": jpeg(gps=SOUTH_WEST)}, THERE),
    "with no fix": ({"a.jpg": jpeg(gps=SOUTH_WEST | {9: "V"})}, Facts()),
    "with no hemisphere": ({"a.jpg": jpeg(gps={2: SOUTH_WEST[2], 4: SOUTH_WEST[4]})}, Facts()),
    "XMP's": ({"a.xmp": xmp('exif:GPSLatitude="33,30.0S" exif:GPSLongitude="70,45,0W"')}, THERE),
    "Apple's": ({"a.xmp": xmp(APPLE, "<exif:GPSLongitudeRef>W</exif:GPSLongitudeRef>")}, THERE),
    "Takeout's zeros": (
        {"a.jpg": jpeg(gps=SOUTH_WEST), "a.json": takeout(geoData=NOWHERE)},
        THERE,
    ),
    "a moved photo loses its old town": (
        {
            "a.jpg": jpeg(iptc={90: b"Oban"}),
            "a.json": takeout(
                geoData={"latitude": -33.5, "longitude": -70.75},
                geoDataExif={"latitude": 1, "longitude": 1},
            ),
        },
        THERE,
    ),
    "faces": ({"a.xmp": xmp("", REGIONS + PERSONS)}, Facts(people=("Zoë", "Ana"))),
    "Windows' faces": ({"a.jpg": jpeg(packet=xmp("", WINDOWS))}, Facts(people=("Ana",))),
    "Takeout's": (
        {"a.json": takeout(people=[{"name": "Ana"}, {}], favorited=True, description="Hi\0\n you")},
        Facts("Hi you", ("Ana",), rating=5),
    ),
    "PhotoPrism's": (
        {"a.yml": "Details:\n  Caption: x\nCaption: |-\n  No: we\n  swam\nFavorite: true"},
        Facts("No: we swam", rating=5),
    ),
    "its older field": (
        {"a.yml": "Description: Oban\nLat: -33.5\nLng: -70.75"},
        Facts("Oban").over(THERE),
    ),
    "its guesses": (
        {
            "a.yml": "Title: Dog / 2020\nCaption: A dog\nCaptionSrc: ollama\n"
            "Lat: 1\nLng: 1\nPlaceSrc: estimate"
        },
        Facts(),
    ),
    "a preset is not the photo": ({"a.xmp": xmp("", PRESET)}, Facts()),
    "UTF-8 in EXIF": ({"a.jpg": jpeg(main={270: "Été".encode()})}, Facts("Été")),
    "Windows' title": (
        {"a.jpg": jpeg(main={TAG.XPTitle: "写真\0".encode("utf-16-le"), TAG.Rating: 4})},
        Facts("写真", rating=4),
    ),
    "old IPTC": (
        {"a.jpg": jpeg(iptc={120: b"\xc9t\xe9", 90: b"Oban"})},
        Facts("Été", place="Oban"),
    ),
    "a caption before a title": (
        {"a.jpg": jpeg(main={270: "Lunch"}), "a.xmp": xmp("", described("Day 1", "dc:title"))},
        Facts("Lunch"),
    ),
    "stars taken away": (
        {"a.jpg": jpeg(packet=xmp('xmp:Rating="5"')), "a.xmp": xmp('xmp:Rating="0"')},
        Facts(rating=0),
    ),
    "Bridge rejects": ({"a.xmp": xmp('xmp:Rating="-1"')}, Facts(rating=-1)),
    "Lightroom rejects": ({"a.xmp": xmp('xmp:Rating="3" dm:pick="-1"')}, Facts(rating=-1)),
    "digiKam rejects": ({"a.xmp": xmp('digiKam:PickLabel="1"')}, Facts(rating=-1)),
    "digiKam accepts": ({"a.xmp": xmp('xmp:Rating="0" digiKam:PickLabel="3"')}, Facts(rating=4)),
    "Google's archive": ({"a.json": takeout(archived=True)}, Facts(rating=-1)),
    "our own sentence, wherever it was copied": (
        {"a.jpg": jpeg(main={270: "We ate."}), "a.jpg.xmp": OURS},
        Facts(),
    ),
    "hides no caption": ({"a.jpg": jpeg(iptc={120: b"Lunch"}), "a.jpg.xmp": OURS}, Facts("Lunch")),
    "and is the user's once changed": (
        {"a.xmp": xmp('phototale:Sentence="We ate."', described("We ate well."))},
        Facts("We ate well."),
    ),
    "damaged XMP spoils nothing else": ({"a.jpg": jpeg(gps=SOUTH_WEST, packet="<x")}, THERE),
    "fields of the wrong type": (
        {"a.json": takeout(people=3, geoData={"latitude": "x"}, description=[], favorited="false")},
        Facts(),
    ),
}


@pytest.mark.parametrize("case", FACTS)
def test_facts(case, album):
    files, expected = FACTS[case]
    read = album(files)
    assert (read.shots[0].facts, read.notices) == (expected, [])


FIRMWARE = """OLYMPUS DIGITAL CAMERA   |SONY DSC|default|    |DCIM\\100MEDIA\\DJI_0001.JPG|cof
|KODAK Digital Still Camera|Created with GIMP|Acme Z9|<KENOX S630  / Samsung S630>|oznorWO
|sdr_HDRB|MEDION DIGITAL CAMERA|PENTAX Image|DCF 1.0|Scanner|charset=Ascii|P1010007|HDRB
|Processed with VSCO with a6 preset|Made with Layout|ACME PICTURE|Picture 12
|Maker:S,Date:2017-8-2|IMG_0001|frontbhdp|Exif_JPEG_420"""
PERSONS_WORDS = """Made with love|Dad and his new digital camera|Dave|京都|BEST DAY EVER|été
|Family photo|on the way home|Acme picking|Wow!|Made by Ana|Mum's 60th|Saint-Malo|Rome 2019"""


def test_what_firmware_wrote_is_no_caption_wherever_it_was_copied():
    for text in FIRMWARE.replace("\n", "").split("|"):
        copied = xmp("", described(escape(text)))
        photo = jpeg(main={270: text, TAG.Make: "Acme", TAG.Model: "Z9"}, packet=copied)
        assert read_album(photo).shots[0].facts.caption is None, text


def test_what_a_person_wrote_is_one(album):
    for text in PERSONS_WORDS.replace("\n", "").split("|"):
        photo = jpeg(main={270: text.encode(), TAG.Make: "Acme"})
        assert read_album(photo).shots[0].facts.caption == text
    assert album({"a.json": takeout(description="beach")}).shots[0].facts.caption == "beach"
    assert album({"a.json": takeout(description="A")}).shots[0].facts.caption is None


@pytest.mark.parametrize(
    ("page", "texts"),
    [
        (
            "cp1252",
            "Crème brûlée à Nîmes|¡Feliz año!|Größe “XL” – 5 €|São João|Blåbær på øya|È già",
        ),
        ("cp1250", "Łódź nocą|Gdańsk|Vánoční večeře|Večer|Győr|Piękny dzień|Braşov"),
        ("cp1251", "Дача|Мы на море|Юг"),
        ("cp1253", "Καλοκαίρι"),
        ("cp1254", "Kapadokya'da kış|Boğaz"),
        ("shift_jis", "京都の秋"),
        ("gbk", "长城"),
        ("mac_roman", "Café"),
    ],
)
def test_text_in_an_unnamed_code_page_is_right_or_left_out(page, texts):
    for text in texts.split("|"):
        for photo in (jpeg(iptc={120: text.encode(page)}), jpeg(main={270: text.encode(page)})):
            assert read_album(photo).shots[0].facts.caption == (text if page == "cp1252" else None)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>\r\n{text}'.encode("latin-1"),
        lambda text: f'\n<?xpacket begin="\ufeff"?>{text}  <?xpacket end="w"?>\0'.encode(),
        lambda text: text[text.index("<rdf:RDF") : text.index("</x:")].encode(),
    ],
)
def test_a_sidecar_as_programs_save_it(save, album):
    content = save(xmp("", described("Été &amp; <![CDATA[<b>]]>")))
    assert album({"a.xmp": content}).shots[0].facts.caption == "Été & <b>"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xmp", xmp('xmp:Rating="5"')[:-30], "not sound XML"),
        ("a.xmp", xmp("", described("Été")).encode("latin-1"), "not sound XML"),
        (
            "a.xmp",
            '<!DOCTYPE x [<!ENTITY e SYSTEM "a.jpg">]>' + xmp("", described("&e;")),
            "not sound XML",
        ),
        ("a.xmp", "<html/>", "not XMP"),
        ("a.xmp", "", "empty"),
        ("a.yml", "[" * 100_000, "not sound YAML"),
        ("a.jpg.json", takeout()[:-3], "not sound JSON"),
    ],
    ids=range(7),
)
def test_an_unreadable_sidecar_is_named(name, content, cause, album):
    read = album({name: content})
    assert read.shots[0].facts == Facts() and name in read.notices[0] and cause in read.notices[0]


def test_an_edit_takes_what_it_lacks_from_its_original_but_not_its_rejection(album):
    original = jpeg(SHOT, gps=SOUTH_WEST)
    files = {"a.jpg": original, "a-Edit-2.jpg": jpeg(), "a.xmp": xmp('xmp:Rating="-1"')}
    first, edit = album(files).shots
    assert first.rejected and (edit.facts, edit.capture) == (THERE, first.capture)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (datetime(1999, 1, 2, 3), "1999-01-02T03:00:00"),
        (datetime(1999, 1, 2, 3, tzinfo=UTC), "1999-01-02T03:00:00Z"),
        (datetime(1999, 1, 2, 3, tzinfo=timezone(timedelta(hours=9))), "1999-01-02T03:00:00+09:00"),
        (date(1999, 1, 2), "1999-01-02T00:00:00"),
        ("1999-01-02T03:00-05:00", "1999-01-02T03:00:00-05:00"),
    ],
)
def test_a_callers_facts_overrule_the_file(time, expected):
    content = jpeg(SHOT, {270: "Lunch"}, SOUTH_WEST)
    [shot] = read_album(Photo(1, content, time=time, place="Oban", people="Ana")).shots
    assert (clock(shot), shot.facts) == (expected, Facts("Lunch", ("Ana",), "Oban"))


@pytest.mark.parametrize(
    "facts",
    [
        {"time": "soon"},
        {"time": 17},
        {"coordinates": (91, 0)},
        {"coordinates": "12"},
        {"coordinates": (float("nan"), 0)},
        {"people": [3]},
        {"caption": "x" * 1001},
    ],
)
def test_a_callers_mistake_names_the_photo(facts):
    with pytest.raises(OptionError, match="db:17: "):
        Photo("db:17", b"", **facts)


@pytest.mark.parametrize("form", ["WEBP", "TIFF", "AVIF", "PNG"])
@pytest.mark.parametrize("endian", ["<", ">"])
def test_every_format_gives_the_same_facts(form, endian):
    exif, content = (
        Image.open(io.BytesIO(jpeg(ZONED, {270: "Lunch"}, SOUTH_WEST))).getexif(),
        io.BytesIO(),
    )
    for section in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        exif.get_ifd(section)
    exif.endian = endian
    Image.new("RGB", (8, 8)).save(content, form, exif=exif.tobytes())
    for source in (content, Image.open(content)):
        [shot] = read_album(source).shots
        assert clock(shot) == "2024-06-01T12:00:00+02:00"
        assert shot.facts == Facts("Lunch", coordinates=THERE.coordinates)


def with_a_tag_past_the_end():
    content = jpeg(SHOT, {TAG.Artist: "Someone or other"})
    row = content.index(struct.pack(">HH", TAG.Artist, 2))
    return content[: row + 8] + b"\0\1\0\0" + content[row + 12 :]


def test_one_damaged_tag_does_not_cost_the_date(album):
    assert clock(album({"a.jpg": with_a_tag_past_the_end()}).shots[0]) == "2024-06-01T12:00:00"


def test_pillow_warns_the_caller_of_damaged_exif_only_in_the_callers_own_calls():
    photo = Photo("a", content := with_a_tag_past_the_end())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert read_album(photo).shots and decode(photo, 8).size == (8, 8) and not caught
        dict(Image.open(io.BytesIO(content)).getexif())
        assert caught
