"""What a change of settings does to a draft: it blanks each sentence that the change outdates."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from phototale.english.facts import mentions, pattern, people
from phototale.errors import OptionError
from phototale.options import Options
from phototale.story import Moment
from phototale.telling.evidence import dated
from phototale.telling.pipeline import options_of
from phototale.web.editor import choosing
from phototale.web.editor.draft import Draft, users_part
from phototale.web.editor.editor import Editor
from phototale.web.editor.history import UndoStep


def configure(editor: Editor, changes: dict[str, Any], base: int) -> None:
    """Settings that are given together are one step."""
    step = UndoStep("Choose the cover" if changes.get("cover") else "Change the settings")
    if list(changes) == ["title"]:
        old, new = editor.store.draft.story.options.get("title"), changes["title"]
        step = UndoStep("Change the title", "title", bool(old and new and new.startswith(old)))
    model, cover = changes.pop("model", None), changes.pop("cover", None)
    length, sentences = changes.pop("length", None), changes.pop("sentences", None)
    if model not in (None, *editor.models.names):
        raise OptionError(f"The models here are {', '.join(editor.models.names)}, not {model!r}.")
    given = Options.of({name: value or None for name, value in changes.items()}).recorded()
    resize = None
    if length or sentences:
        editor.opened.wait()
        with editor.activity.working() as progress:
            resize = choosing.resize(editor, length, sentences, progress)

    def change(before: Draft) -> Draft:
        draft = before.with_options(**{name: given.get(name) for name in changes})
        if "title" in changes:
            draft = draft.with_story(title=given.get("title"), title_generated=False)
        if "about" in changes:
            draft = draft.with_story(occasion=given.get("about"))
        if model not in (None, draft.story.model):
            draft = draft.with_story(model=model).with_options(preset=None)
        if model or "language" in changes:
            _check(editor, draft)
        # A lost photo's sentence is all that is left of it, so that stays.
        if _style(draft) != _style(before):
            draft = draft.cleared(editor.photos.lost).with_story(notices=())
        elif _facts(draft) != _facts(before):
            draft = _corrected(draft, before, editor.photos.lost)
        if given.get("no_metadata"):
            draft = draft.each(lambda _, moment: dated(moment, None))
        elif "no_metadata" in changes:
            draft = editor.photos.dated(draft, draft.told)
        draft = draft.with_cover(cover) if cover else draft
        return resize(draft) if resize else draft

    editor.store.edit(step, change, base)


def retell(editor: Editor, seed: int | None, base: int) -> None:
    """Blank all that the model wrote, as one step, and have it written again."""

    def change(draft: Draft) -> Draft:
        _check(editor, draft)
        draft = draft.cleared(but=editor.photos.lost)
        return draft if seed is None else draft.with_options(seed=seed)

    editor.store.edit(UndoStep("Retell all"), change, base)
    editor.writing.start()


def untold(draft: Draft) -> list[str]:
    """The user's names and place that no sentence has."""
    text = " ".join(moment.text for moment in draft.told.values())
    return [fact for fact in _facts(draft) if not mentions(text, fact)]


def _check(editor: Editor, draft: Draft) -> None:
    editor.models.pipeline(draft.story.model).narrator.check(options_of(draft.story))


def _style(draft: Draft) -> object:
    return draft.story.model, replace(options_of(draft.story), title=None, names=(), place=None)


def _names(draft: Draft) -> tuple[str, ...]:
    return people(draft.story.options.get("names", ()), "we")


def _facts(draft: Draft) -> list[str]:
    return [*_names(draft), *filter(None, [draft.story.options.get("place")])]


def _corrected(draft: Draft, before: Draft, lost: Collection[str]) -> Draft:
    """One name for another is simply put in. Any other change is the model's to make."""
    gone = [fact for fact in _facts(before) if fact not in _facts(draft)]
    new = [name for name in _names(draft) if name not in _names(before)]
    respelt = len(gone) == len(new) == 1 and gone[0] in _names(before)

    def outdated(text: str | None) -> bool:
        return any(mentions(text or "", fact) for fact in gone)

    def correct(key: str, moment: Moment) -> Moment:
        if users_part(moment).text or not outdated(moment.text):
            return moment
        if respelt:
            return replace(moment, text=pattern(gone[0]).sub(lambda _: new[0], moment.text))
        return moment if key in lost else users_part(moment)

    story, draft = draft.story, draft.each(correct)
    chapters = [n for n, title in draft.headings.items() if outdated(title)]
    if chapters or outdated(story.title):
        draft = draft.untitled(chapters).with_story(occasion=story.occasion)
    if not untold(draft) or draft.blanks:
        return draft
    # The names stand together, so the sentence that has some is the one to take the rest.
    free = {k: m.text for k, m in draft.told.items() if users_part(m) != m and k not in lost}
    named = (key for key, text in free.items() if any(mentions(text, f) for f in _facts(draft)))
    first = next(named, next(iter(free), None))
    return draft.written(first, None) if first else draft
