"""Stories as a photo book, in PDF. It is laid out here, and Typst and pypdf draw it."""

from pathlib import Path

from phototale.album.photo import Photo
from phototale.plurals import counted
from phototale.render.book.binding import Book, bound, spine_of, wrapped
from phototale.render.book.fonts import opened_fonts
from phototale.render.book.plates import INCH
from phototale.render.book.sheets import Paper
from phototale.render.book.typesetting import page_pictures, write_pdf
from phototale.render.contents import Contents, contents
from phototale.render.pictures import Finder
from phototale.render.printing import Printing
from phototale.story import Story

_FEWEST_PAGES = 32


def write_book(shown: Contents, printing: Printing, path: Path) -> list[str]:
    """Returns what the user should know of it."""
    paper = Paper(printing)
    with opened_fonts(printing.font) as fonts:
        fonts.check(shown.texts)
        book = bound(shown, printing)
        if cover := printing.cover_of(path):
            wide = Paper(printing)
            wide.width += paper.width + spine_of(book, printing)
            write_pdf(cover, shown.title, [wrapped(book, shown.title, printing)], wide, fonts)
            write_pdf(path, shown.title, book.pages, paper, fonts)
        else:
            write_pdf(path, shown.title, [book.front, *book.pages], paper, fonts)
    notices = _too_small(book, paper.least_ppi)
    if printing.for_printer:
        short = f"; Lulu's paperbacks have {_FEWEST_PAGES} pages or more"
        size = f"{len(book.pages)} pages, and a spine of {spine_of(book, printing):.1f} mm"
        notices.append(size + short * (len(book.pages) < _FEWEST_PAGES))
    return notices


def preview(story: Story, printing: Printing, side: int = 900) -> list[bytes]:
    """The book's pages as JPEGs, `side` pixels on their longer side.

    The front cover is first. Then comes page 1, a right page, and then the spreads: 2 and 3, ...
    """
    shown = contents([story], None, Finder(None).photo)
    with opened_fonts(printing.font) as fonts:
        fonts.check(shown.texts)
        book, ppi = bound(shown, printing), side / max(printing.size) * INCH
        return page_pictures([book.front, *book.pages], Paper(printing), fonts, ppi)


def _too_small(book: Book, least: int) -> list[str]:
    small: dict[Photo, str] = {}
    for where, sheet in [
        *((f"page {n}", s) for n, s in enumerate(book.pages, 1)),
        ("cover", book.front),
    ]:
        for frame in sheet.frames:
            if (ppi := frame.plate.ppi(*frame.box[2:])) < least - 0.5:
                photo = frame.plate.photo
                small.setdefault(photo, f"{photo.name} ({where}, {ppi:.0f} an inch)")
    cause = f"too small for sharp print, under {least} pixels an inch"
    return [f"{counted(len(small), 'photo')} {cause}: {', '.join(small.values())}"] * bool(small)
