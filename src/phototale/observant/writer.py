"""The writer that runs on this machine. Every prompt that it reads is put together here."""

import threading
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from phototale.english import facts
from phototale.narrators.base import Partial, Sentence
from phototale.observant import script
from phototale.observant.draft import Draft
from phototale.observant.lines import LineModel, Prompt, Request
from phototale.observant.model import Graphs, load_adapters
from phototale.observant.weighing import weighed
from phototale.progress import Progress, silent
from phototale.runtime.sessions import Runtime

_OVERVIEW = 8  # photos that give a long story's occasion or title: no more than it was taught on
_RECENT = 4  # sentences whose words the next one is discouraged from using


class LocalWriter:
    def __init__(self, folder: Path, graphs: Graphs, runtime: Runtime) -> None:
        self._folder, self._graphs, self._runtime = folder, graphs, runtime
        self._model: LineModel | None = None
        self._lock = threading.Lock()

    def load(self, progress: Progress = silent) -> LineModel:
        with self._lock:
            if self._model is None:
                progress("Loading", 0, 1)
                path = self._graphs.path("writer")
                self._model = LineModel(self._runtime, path, load_adapters(self._folder))
                progress("Loading", 1, 1)
            return self._model

    def occasion(self, draft: Draft) -> tuple[str, bool]:
        model, question, about = self.load(), _question(draft, draft.whole), draft.occasion
        if not about:
            prompt = _prompt(question, [], script.OCCASION)
            about = model.line(Request(prompt, draft.guard, recent=()))
        if draft.options.tone != "auto":
            return about, False
        prompt = _prompt(question, [(script.OCCASION, about)], script.MOOD)
        return about, bool(model.choice(prompt, tuple(map(script.value, script.MOODS))))

    def sentences(self, draft: Draft, part: range) -> Iterator[Partial | Sentence]:
        voice, question = draft.options.voice, _question(draft, part)
        for index in part:
            if index in draft.texts:
                continue
            # A time is written for it: left to copy "four days later", it may say "the next day".
            when = f"{draft.scenes[index].when}," if draft.scenes[index].when else ""
            text = yield from self._sentence(draft, question, part, index, when)
            names, place = draft.required(index)
            named = not names or facts.names_well(text, names, voice)
            if not named or (place and not facts.mentions(text, place)):
                where = f"{facts.place_phrase(place)}," if place else ""
                who = facts.company(names, voice) if names else ""
                opening = " ".join(filter(None, (when, where, who)))
                text = yield from self._sentence(draft, question, part, index, opening)
            yield Sentence(index, facts.as_sentence(text))

    def title(self, draft: Draft, slots: range) -> str:
        prompt = _prompt(_question(draft, slots), _answer(draft, slots, slots.stop), script.TITLE)
        return self.load().line(Request(prompt, replace(draft.guard, title=True))).strip('."')

    def _sentence(
        self, draft: Draft, question: str, part: range, index: int, opening: str
    ) -> Generator[Partial, None, str]:
        opening = facts.capitalised(opening)
        start = f"{index - part.start + 1}. {script.safe(opening)}".strip()
        prompt = _prompt(question, _answer(draft, part, index), start)
        guard = draft.guard_for(index, opening)
        recent = [script.value(draft.texts[n]) for n in range(index)[-_RECENT:]]
        seed = (draft.options.seed, index) if draft.options.seed else ()
        text, request = opening, Request(prompt, guard, opening, seed, tuple(recent), brief=True)
        for text in self.load().stream(request):
            yield Partial(index, text)
        return text


def _question(draft: Draft, slots: range) -> str:
    scenes = draft.scenes[slots.start : slots.stop]
    if slots not in draft.outline.spans:
        scenes = draft.overview(slots, _OVERVIEW)
    return script.question(list(map(weighed, scenes)), draft.hints)


def _answer(draft: Draft, slots: range, stop: int) -> list[tuple[str, str]]:
    """Its labelled lines, up to the slot `stop`. An overview of several parts has no sentences."""
    options = draft.options
    lines = [(script.OCCASION, draft.occasion), (script.MOOD, script.MOODS[draft.guard.sombre])]
    if slots not in draft.outline.spans:
        return lines + script.Telling(options.voice).lines()
    position, before = draft.position(slots), draft.texts.get(slots.start - 1)
    names, place = ((), None) if before else (options.names, options.place)
    lines += script.Telling(options.voice, names, place, position, before).lines()
    return lines + [(f"{n}.", draft.texts[i]) for n, i in enumerate(range(slots.start, stop), 1)]


def _prompt(question: str, lines: list[tuple[str, str]], start: str) -> Prompt:
    pieces = [piece for label, text in lines for piece in (label, script.value(text))]
    return question, *pieces, start
