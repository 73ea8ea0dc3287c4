import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from phototale.album import finding
from phototale.album.decoding import decode
from phototale.album.photo import Photo
from phototale.album.shots import read_album
from phototale.errors import AlbumError, PhotoError

PIXELS = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((32, 32, 1))).astype(
    "u1"
)
PICTURE = Image.fromarray(PIXELS)


def saved(image, form, **settings):
    content = io.BytesIO()
    image.save(content, form, **settings)
    return Photo("photo", content.getvalue())


def distance(photo, pixels):
    return np.abs(np.asarray(decode(photo, 224), int) - pixels).mean()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(orientation, form):
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # the turn that undoes it
    turned = PICTURE.copy()
    turned.info["exif"] = exif.tobytes()
    turned = Image.fromarray(np.asarray(ImageOps.exif_transpose(turned)))
    exif[0x0112] = orientation
    assert distance(saved(turned, form, exif=exif.tobytes()), PIXELS) < 6


@pytest.mark.parametrize(
    ("mode", "form"), [("CMYK", "JPEG"), ("P", "GIF"), ("P", "PNG"), ("CMYK", "TIFF")]
)
def test_other_modes_keep_their_colours(mode, form):
    assert distance(saved(PICTURE.quantize(6).convert(mode), form), PIXELS) < 3


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_white(mode):
    assert distance(saved(Image.new(mode, (9, 9)), "PNG"), 255) == 0
    assert distance(saved(Image.new("P", (9, 9)), "GIF", transparency=0), 255) == 0


@pytest.mark.parametrize("form", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [65535, 4095])
def test_sixteen_bits_are_not_clipped_to_white(form, white):
    ramp = np.tile(np.linspace(0, 1, 50), (4, 1))
    assert (
        distance(saved(Image.fromarray((ramp * white).astype("u2")), form), 255 * ramp[..., None])
        < 1
    )


def test_a_200_megapixel_photo_is_read_and_pillow_is_left_alone(tmp_path):
    path = tmp_path / "huge.jpg"
    Image.new("L", (16320, 12240), 90).save(path)
    script = f"""
from pathlib import Path
from PIL import Image, ImageFile
before = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES
from phototale.album.decoding import Photo, PhotoError, decode
assert decode(Photo("huge", Path({str(path)!r})), 224).getpixel((5, 5)) == (90, 90, 90)
try:
    decode(Photo("heic", b"\\0\\0\\0\\x18ftypheic" + bytes(20)), 224)
except PhotoError:
    pass
assert (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES) == before
assert "HEIF" not in Image.OPEN
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF"])
def test_pillows_limit_holds_for_the_caller_and_ours_for_us(form, monkeypatch):
    photo = saved(PICTURE, form)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert decode(photo, 224).size == PICTURE.size
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(photo.source))
    monkeypatch.setattr("phototale.album.formats.pixel_limit.MOST_PIXELS", 10)
    with pytest.raises(PhotoError, match="megapixels; the limit is"):
        decode(photo, 224)


def test_a_picture_past_the_limit_is_refused_from_its_header():
    content = bytearray(saved(PICTURE, "PNG").source)
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(PhotoError, match="3,600 megapixels; the limit is 260"):
        decode(Photo("bomb", bytes(content)), 224)


def test_a_callers_image_is_not_changed():
    image = Image.open(io.BytesIO(saved(PICTURE.resize((2000, 1500)), "JPEG").source))
    assert min(decode(Photo("mine", image), 224).size) < 448
    assert image.size == (2000, 1500) and image.getpixel((0, 0))


def test_every_sample_format_is_read(outside):
    album = read_album(outside / "photos" / "formats", recursive=True)
    assert not album.skipped and len(album.shots) == 42


@pytest.fixture
def messy(tmp_path):
    jpeg = saved(PICTURE, "JPEG").source
    video = b"\0\0\0\x14ftypqt  " + bytes(30)
    files = {
        "Été 写真.JPG": jpeg,
        "no suffix": jpeg,
        "png.jpg": saved(PICTURE, "PNG").source,
        "sub/inner.jpg": jpeg,
    }
    files |= {"._x.jpg": b"fork", "@eaDir/t.jpg": jpeg, ".hidden/h.jpg": jpeg, "v.THM": jpeg}
    files |= {"live.MOV": video, "a.AAE": b"<", "Thumbs.db": b"\xd0\xcf", "notes.txt": b""}
    files |= {"empty.jpg": b"", "text.png": b"hello", "raw.CR2": b"II*\0"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_clutter_is_passed_over_and_the_unreadable_is_listed(messy):
    album = read_album(messy)
    assert {shot.photo.name for shot in album.shots} == {"Été 写真.JPG", "png.jpg"}
    assert read_album(messy / "no suffix").shots
    reasons = {item.photo: item.reason for item in album.skipped}
    expected = {"empty.jpg": "empty", "text.png": "not a picture", "raw.CR2": "raw"}
    assert len(reasons) == 3 and all(
        word in reasons[str(messy / name)] for name, word in expected.items()
    )


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_recursion_survives_link_loops(messy):
    (messy / "sub" / "up").symlink_to(messy)
    (messy / "self").symlink_to(messy / "self")
    found = [shot.photo.name for shot in read_album(messy, recursive=True).shots]
    assert len(found) == 3 and "inner.jpg" in found


def test_too_many_photos_are_refused_before_any_is_read(messy, monkeypatch):
    monkeypatch.setattr(finding, "MOST_PHOTOS", 2)
    monkeypatch.setattr(Photo, "open", None)
    with pytest.raises(AlbumError, match="limit of 2 photos"):
        read_album(messy)
