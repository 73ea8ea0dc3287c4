"""From a file to the picture that a person sees, without touching Pillow's global settings."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib.util import find_spec
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from phototale.album.formats import colour, jpeg, png
from phototale.album.formats.boxes import colour_codes, is_cut
from phototale.album.formats.pixel_limit import check_pixels, raise_avif_limit
from phototale.album.formats.quiet import quietly
from phototale.album.photo import Photo, exif_of, loaded, unreadable
from phototale.errors import PhotoError

_LARGE_PIXELS = 30_000_000  # pixels: such pictures are decoded one at a time, which caps the memory
_one_large = threading.Lock()
_INCOMPLETE = "damaged: part of the picture is missing, as after an unfinished copy"
_FORMATS = ("WEBP", "AVIF", "TIFF", "GIF", "BMP")


@contextmanager
def opened(photo: Photo) -> Iterator[Image.Image]:
    """The photo with its header read. Whatever a decoder raises in the block is a PhotoError."""
    try:
        if isinstance(photo.source, Image.Image):
            with quietly():
                yield _within_limit(photo, photo.source)
            return
        with quietly(), photo.open() as file:
            yield _within_limit(photo, _identify(photo, file))
    except PhotoError:
        raise
    except Exception as error:
        raise unreadable(photo, error) from error


def decode(photo: Photo, side: int) -> Image.Image:
    """Upright, 8-bit sRGB on white, with no metadata. It is reduced by a whole factor, as far
    as leaves both sides at least `side`."""
    with opened(photo) as image:
        if not isinstance(photo.source, Image.Image):
            image.draft(None, (side, side))  # a JPEG then decodes at down to an eighth
        with _one_large if image.width * image.height > _LARGE_PIXELS else nullcontext():
            image = _load(photo, image, side)
            orientation = exif_of(image).get(ExifTags.Base.Orientation)
            profile, codes = image.info.get("icc_profile"), colour.codes_of(image)
            small = _reduced(image, max(1, min(image.size) // side))
            if not isinstance(photo.source, Image.Image):
                image.close()
        small = colour.in_srgb(small, profile, codes)
        small.info = {}
        small.getexif()[ExifTags.Base.Orientation] = orientation
        return ImageOps.exif_transpose(small)


def picture_sha256(photo: Photo) -> str | None:
    """Of all that follows a JPEG's headers, which photo managers rewrite. None for other files."""
    with suppress(PhotoError), opened(photo) as image:
        if image is not photo.source and isinstance(image, jpeg.JpegImage) and image.fp:
            return hashlib.sha256(image.fp.read()).hexdigest()
    return None


def _load(photo: Photo, image: Image.Image, side: int) -> Image.Image:
    if image is photo.source:
        return loaded(photo, image)
    if image.format in ("JPEG", "HEIF", "AVIF", "WEBP"):  # these decode what is not there
        with photo.open() as file:
            content = file.read()
        if image.format == "JPEG":
            if whole := jpeg.load_whole(image, content, side):
                return whole
            raise PhotoError(photo.id, _INCOMPLETE)
        unwritten = content.endswith(bytes(max(1024, len(content) // 10)))
        if unwritten or (image.format != "WEBP" and is_cut(content)):
            raise PhotoError(photo.id, _INCOMPLETE)
    if image.format == "AVIF":
        raise_avif_limit(image)
    image.load()
    return image


def _identify(photo: Photo, file: BinaryIO) -> Image.Image:
    """`Image.open` would try every format, and needs HEIF registered globally."""
    start = file.read(16)
    file.seek(0)
    if start.startswith(b"\xff\xd8\xff"):
        return jpeg.JpegImage(file, "")
    if start.startswith(png.SIGNATURE):
        return png.open_png(file)
    if start.startswith((b"\xff\x0a", b"\0\0\0\x0cJXL ")):
        if not find_spec("imagecodecs"):
            hint = 'in phototale\'s folder, run: pip install ".[jxl]"'
            raise PhotoError(photo.id, f"JPEG XL needs imagecodecs; {hint}")
        from phototale.album.formats.jxl import JxlImage

        return JxlImage(file, "")
    from PIL import (  # noqa: F401
        AvifImagePlugin,
        BmpImagePlugin,
        GifImagePlugin,
        TiffImagePlugin,
        WebPImagePlugin,
    )

    codes = colour_codes(file) if start[4:8] == b"ftyp" else None
    for name in _FORMATS:
        reader, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            file.seek(0)
            try:
                return colour.marked(reader(file, ""), codes)
            except SyntaxError:
                if name != "AVIF":  # which claims some HEIC files too
                    raise
    if start[4:8] == b"ftyp":
        from pillow_heif import HeifImageFile

        file.seek(0)
        return colour.marked(HeifImageFile(file, ""), codes)
    raise PhotoError(photo.id, "not a picture in a format that phototale reads")


def _within_limit(photo: Photo, image: Image.Image) -> Image.Image:
    check_pixels(image.size)
    if not all(image.size):
        raise PhotoError(photo.id, "the picture is empty")
    return image


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """A new image in L, RGB, RGBA or CMYK."""
    if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor)
    # Converting at full size would double the memory, so most of the pixels are dropped first.
    if factor > 3:
        size = image.width // factor * 3, image.height // factor * 3
        image, factor = image.resize(size, Image.Resampling.NEAREST), 3
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these to white
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        # Scanners and instruments keep 10 to 14 bits in a 16-bit file.
        white = next(
            (2**b - 1 for b in (1, 8, 10, 12, 14, 16) if values.max() < 2**b), values.max()
        )
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    elif image.mode == "LAB":
        profiles = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
        image = ImageCms.buildTransform(*profiles, "LAB", "RGB").apply(image)
    return image.convert("RGBA" if image.has_transparency_data else "RGB").reduce(factor)
