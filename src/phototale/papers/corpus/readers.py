"""Reading human stories: VIST's official files, and one's own JSON Lines."""

import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from phototale.english.tokens import tokenise
from phototale.errors import DataError
from phototale.files import read_json, read_json_lines
from phototale.plurals import counted

SPLITS = ("train", "val", "test")
_MADE_ID = re.compile(r"(\d+)~[0-9a-f]{8}")


@dataclass(frozen=True)
class Example:
    """One human story."""

    id: str
    album: str
    photos: tuple[str, ...]
    """Flickr ids, or paths as the JSON Lines file spells them. Empty when they are unknown."""
    sentences: tuple[str, ...]
    """Tokenised."""
    captions: tuple[tuple[str, ...], ...] = ()
    """Each photo's captions in the file's order. Empty when none was read."""

    @property
    def captioned(self) -> bool:
        return bool(self.captions) and all(self.captions)


def is_json_lines(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() != ".json"


def numbered(name: str) -> str:
    """The record's number for an id that `read_own` made, and any other id as it is."""
    return made[1] if (made := _MADE_ID.fullmatch(name)) else name


def read_stories(path: Path, split: str = "train") -> list[Example]:
    """The stories of a JSON Lines file, an SIS file, or one split of a VIST folder."""
    if path.is_dir():
        stories = read_sis(_official(path, "sis", f"{split}.story-in-sequence.json"))
        return with_captions(stories, read_captions(path, split))
    return read_own(path) if is_json_lines(path) else read_sis(path)


def read_captions(path: Path, split: str = "train") -> dict[str, tuple[str, ...]]:
    """Captions by photo, of whatever `read_stories` reads. An SIS file has none."""
    if path.is_dir():
        file = _official(path, "dii", f"{split}.description-in-isolation.json")
        return read_dii(file) if file.exists() else {}
    found: dict[str, tuple[str, ...]] = {}
    for photo, captions in captioned_photos(read_stories(path)):
        found.setdefault(photo, captions)
    return found


def captioned_photos(stories: list[Example]) -> list[tuple[str, tuple[str, ...]]]:
    return [(p, c) for s in stories for p, c in zip(s.photos, s.captions, strict=False) if c]


def with_captions(stories: list[Example], captions: dict[str, tuple[str, ...]]) -> list[Example]:
    return [replace(s, captions=tuple(captions.get(p, ()) for p in s.photos)) for s in stories]


def first_of_each_album(stories: list[Example]) -> list[Example]:
    firsts: dict[str, Example] = {}
    for story in stories:
        firsts.setdefault(story.album, story)
    return list(firsts.values())


def read_sis(path: Path) -> list[Example]:
    fields = ("story_id", "worker_arranged_photo_order", "album_id", "photo_flickr_id", "text")
    parts = defaultdict(list)
    for story, order, *rest in _annotations(path, fields):
        if not order.isdecimal():
            raise DataError(f"{path}: story {story} has the photo order {order!r}")
        parts[story].append((int(order), *rest))
    stories = []
    for story, rows in parts.items():
        orders, albums, photos, sentences = zip(*sorted(rows), strict=True)
        if len(set(orders)) < len(orders):
            raise DataError(f"{path}: story {story} has two sentences in one place")
        stories.append(Example(story, albums[0], photos, sentences))
    return stories


def read_dii(path: Path) -> dict[str, tuple[str, ...]]:
    captions = defaultdict(list)
    for photo, text in _annotations(path, ("photo_flickr_id", "text")):
        captions[photo].append(text)
    return {photo: tuple(texts) for photo, texts in captions.items()}


def read_own(path: Path) -> list[Example]:
    stories: dict[str, Example] = {}
    for number, record in read_json_lines(path):
        try:
            story = _own(msgspec.convert(record, _Record), len(stories))
        except (ValueError, msgspec.ValidationError) as error:
            raise DataError(f"{path}, line {number}: {error}") from error
        if stories.setdefault(story.id, story) is not story:
            raise DataError(f"{path}, line {number}: the id {story.id!r} is used twice")
    if not stories:
        raise DataError(f"{path}: no stories")
    return list(stories.values())


class _Record(msgspec.Struct):
    sentences: list[str]
    photos: tuple[str, ...] | None = None
    captions: list[str | tuple[str, ...] | None] | None = None
    id: str | int | float | None = None
    album: str | int | float | None = None


def _own(record: _Record, number: int) -> Example:
    sentences, photos = tuple(map(tokenise, record.sentences)), record.photos or ()
    if not record.sentences or not all(sentence.strip() for sentence in record.sentences):
        raise ValueError("a sentence is empty")
    captions = tuple(
        (c,) if c and isinstance(c, str) else tuple(c or ()) for c in record.captions or ()
    )
    for name, items in (("photo", photos), ("caption", captions)):
        if items and len(items) != len(sentences):
            raise ValueError(
                f"{counted(len(items), name)} for {counted(len(sentences), 'sentence')}"
            )
    # A number alone could be another record's id, and is one in every other file.
    made = f"{number}~{zlib.crc32(ascii(photos or sentences).encode()):08x}"
    story = made if record.id is None else str(record.id)
    album = story if record.album is None else str(record.album)
    return Example(story, album, photos, sentences, captions)


def _official(folder: Path, tier: str, name: str) -> Path:
    return folder / name if (folder / name).exists() else folder / tier / name


def _annotations(path: Path, fields: tuple[str, ...]) -> list[list[str]]:
    content = read_json(path)
    try:
        # The official files wrap each record in a list of one.
        return [[str(r[name]) for name in fields] for item in content["annotations"] for r in item]
    except KeyError as error:
        raise DataError(f"{path}: not the VIST file expected here ({error} is missing)") from error
    except TypeError as error:
        raise DataError(f"{path}: not laid out like VIST's official files") from error
