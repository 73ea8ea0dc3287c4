"""Our limit on a picture's size, in place of Pillow's while we read one.

Pillow's would refuse a phone's 200 megapixels. It is a global setting, which belongs to the program
that calls us, and some readers apply it to the header. So the function that applies it is wrapped.
"""

from types import SimpleNamespace
from typing import Any

from PIL import Image

from phototale.album.formats.quiet import reading

MOST_PIXELS = 260_000_000
_pillows = Image._decompression_bomb_check


def check_pixels(size: tuple[int, int]) -> None:
    if (pixels := size[0] * size[1]) > MOST_PIXELS:
        limit = f"{pixels // 10**6:,} megapixels; the limit is {MOST_PIXELS // 10**6}"
        raise Image.DecompressionBombError(limit)


def raise_avif_limit(image: Any) -> None:
    """From Pillow 13.1 its decoder is given half the setting, which refuses 48 megapixels."""
    decode = image._decoder.get_frame
    image._decoder = SimpleNamespace(
        get_frame=lambda frame, *limit: decode(frame, *[MOST_PIXELS] * len(limit))
    )


def _check(size: tuple[int, int], **options: Any) -> None:
    if reading.get():
        check_pixels(size)
    else:
        _pillows(size, **options)


Image._decompression_bomb_check = _check
