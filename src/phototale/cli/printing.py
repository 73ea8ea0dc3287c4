"""Stories on standard output as they are written, and what goes with them on standard error."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from phototale.cli.console import say
from phototale.errors import OutputError
from phototale.story import Skipped, Story

if TYPE_CHECKING:
    from phototale.telling.stream import Stream


class Printer:
    """With `patient`, it outlives standard output, because there are files still to write.
    With `left_out`, it names each file that is not told."""

    def __init__(self, patient: bool = False, left_out: bool = False) -> None:
        self._patient, self._left_out, self._printed = patient, left_out, False
        self._said: set[str] = set()
        self._failure: OSError | None = None

    def story(self, stream: "Stream") -> None:
        """A sentence a line and a paragraph a chapter, under the user's own title."""
        self.report(stream.story)
        lines = ["", "---", ""] if self._printed else []
        if stream.story.title:
            lines += [stream.story.title, ""]
        chapter = 0
        for moment in stream:
            self.report(stream.story)
            if not moment.silent:
                self.lines([*lines, *[""] * (chapter not in (0, moment.chapter)), moment.text])
                lines, chapter = [], moment.chapter

    def report(self, story: Story, left_out: Sequence[Skipped] = ()) -> None:
        occasion = [f"Occasion: {story.occasion}"] if story.occasion else []
        self.notify(story.skipped, [*story.notices, *occasion], left_out)

    def notify(
        self, skipped: Sequence[Skipped], notices: Sequence[str], left_out: Sequence[Skipped]
    ) -> None:
        """Say what has not been said yet."""
        lines = [f"warning: skipped {each.photo}: {each.reason}" for each in skipped]
        lines += [text.removesuffix(" --left-out names them." * self._left_out) for text in notices]
        lines += [f"left out {each.photo}: {each.reason}" for each in left_out if self._left_out]
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                say(line)

    def lines(self, lines: Iterable[str]) -> None:
        self._printed = True
        try:
            print(*lines, sep="\n", flush=True)
        except OSError as error:
            # Python flushes what is left when it exits, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._failure = error
            if not self._patient:
                self.close()
                sys.exit(1)

    def close(self) -> None:
        """A reader that has had enough, as `head` does, is no error to report."""
        if self._failure and not isinstance(self._failure, BrokenPipeError):
            raise OutputError(f"standard output: cannot be written ({self._failure.strerror})")
