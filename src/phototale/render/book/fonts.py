"""The fonts of a book, and the characters that none of them has."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from phototale.errors import OptionError, OutputError
from phototale.files import writing
from phototale.plurals import first_few
from phototale.render.characters import printable

_SERIF = "Libertinus Serif"  # inside Typst, so a Latin, Greek or Cyrillic book is the same anywhere
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
# A character with its accents, or an emoji with all that is joined to it.
_CLUSTER = re.compile(
    ".(?:[\u0300-\u036f\u20e3\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d\\S)*"
)
_MOST_NAMED = 8


@dataclass(frozen=True)
class Fonts:
    known: typst.Fonts
    families: list[str]
    """Tried in order for each character, before the rest of `known`."""

    def settings(self) -> dict[str, Any]:
        """For templates/fonts.typ."""
        emoji = [family for family in self.known.families() if "emoji" in family.lower()]
        emoji.sort(key=lambda family: (family not in self.families, "color" not in family.lower()))
        # An emoji font has digits and a space too, which are not meant for text.
        return {"text": sorted(self.families, key=emoji.__contains__), "emoji": emoji or [_SERIF]}

    def check(self, texts: Iterable[str]) -> None:
        """Typst draws a box in silence, unless it is making PDF/A: then it quotes the line."""
        clusters = sorted(
            {c for text in texts for c in _CLUSTER.findall(printable(text)) if not c.isascii()}
        )
        # Each part too: a font that has one part of a cluster hides the loss of the others.
        lines = (
            "".join(f"\\u{{{ord(c):x}}}" for c in f"{each} {' '.join(each)}") for each in clusters
        )
        source = '#import "fonts.typ": fonts\n#show: fonts\n'
        source += "".join(f"{line} // {n}\n\n" for n, line in enumerate(lines))
        try:
            self.compile({"main.typ": source.encode()}, pdf_standards=["a-2b"])
        except typst.TypstError as error:
            found = re.findall(r"could not be displayed.*\n.*\n.*\n.*// (\d+)", error.diagnostic)
            if lacking := [clusters[n] for n in sorted(set(map(int, found)))]:
                named = first_few([f"{c} (U+{ord(c[0]):04X})" for c in lacking], _MOST_NAMED)
                hint = "install one that does, such as Noto's, or name it with --font"
                raise OutputError(
                    f"the book needs {named}, which no font here has; {hint}"
                ) from None

    def compile(self, sources: dict[str, bytes], **options: Any) -> Any:
        """Typeset `main.typ`. All is in memory, and no temporary file is made."""
        own = {
            "fonts.typ": template("fonts.typ"),
            "fonts.json": json.dumps(self.settings()).encode(),
        }
        return typst.compile(sources | own, font_paths=self.known, **options)  # type: ignore[call-overload]


def template(name: str) -> bytes:
    return (files("phototale.render") / "templates" / name).read_bytes()


@contextmanager
def opened_fonts(font: str | None) -> Iterator[Fonts]:
    """`font` is a file or an installed family."""
    if font is None:
        yield Fonts(typst.Fonts(), [_SERIF])
    elif (suffix := Path(font).suffix.lower()) not in _SUFFIXES:
        if font.lower() not in map(str.lower, (known := typst.Fonts()).families()):
            cause = f"no such font is installed, and it is no {', '.join(_SUFFIXES)} file"
            raise OptionError(f"{font}: {cause}")
        yield Fonts(known, [font, _SERIF])
    else:
        try:
            content = Path(font).read_bytes()
        except OSError as error:
            raise OptionError(f"{font}: {str(error.strerror).lower()}") from error
        with ExitStack() as stack:
            with writing("the temporary folder"):
                folder = stack.enter_context(TemporaryDirectory())  # Typst takes only folders
                Path(folder, f"font{suffix}").write_bytes(content)
            if not (own := typst.Fonts(False, False, [folder]).families()):
                raise OptionError(f"{font}: not a TrueType or OpenType font")
            yield Fonts(typst.Fonts(font_paths=[folder]), [*own, _SERIF])
