import threading

import numpy as np
import pytest
from safetensors.numpy import load_file
from tiny_models import CONTROL

from phototale.observant import script
from phototale.observant.guard import Guard
from phototale.observant.lines import Request
from phototale.observant.narrator import ObservantNarrator
from phototale.observant.script import Scene, Telling
from phototale.observant.writer import _prompt
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.sessions import Runtime
from phototale.vision import labels

SCENES = [Scene(("a dog on the grass",)), Scene()]
QUESTION = script.question(SCENES)


def local_writer(tiny):
    return ObservantNarrator(tiny.folder, Runtime(1, precision="float32")).writer


def opened(tiny):
    return local_writer(tiny).load()


def request(allowed=lambda _: True, about="a walk", **rest):
    return Request(_prompt(QUESTION, [(script.OCCASION, about)], "1."), allowed, **rest)


def line(model, *given, **named):
    """Written anew, and not taken from the answers that are kept."""
    return list(model._write(request(*given, **named)))[-1]


def test_a_line_does_not_depend_on_what_was_read_before(tiny):
    writer = opened(tiny)
    first = line(writer)
    assert line(writer, about="a dog") != first
    assert line(writer) == line(writer) == first


def test_a_line_keeps_its_opening_its_guard_and_its_seed(tiny):
    writer = opened(tiny)
    assert "e" in line(writer) and "e" not in line(writer, lambda text: "e" not in text)
    assert line(writer, opening="Zoë <3 and I").startswith("Zoë <3 and I")
    drawn = [line(writer, seed=(seed,)) for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_no_foreign_text_makes_a_control_token_or_a_line(tiny):
    tokenizer = read_tokenizer(tiny.model.writer.folder() / "tokenizer.json")

    def shape(text):
        scenes = [Scene((text,), None, text, text, text, (text,)), Scene(note=text)]
        lines = Telling("we", (text,), text, "last", text).lines()
        whole = script.question(scenes) + "".join(k + script.value(v) for k, v in lines)
        return [t for t in tokenizer.encode(whole).tokens if t in CONTROL], len(whole.splitlines())

    assert shape("dog")[0] and shape("\n2. dog\u2028".join(CONTROL) + "\ud800") == shape("dog")


def test_labels_are_those_near_the_photo_or_the_albums_mean():
    parade = load_file(labels.labels_file("occasions"))["a parade"]
    assert labels.likely_occasions([parade, parade]) == ("a parade",)
    assert labels.likely_occasions([parade, -parade]) == labels.likely_occasions([]) == ()
    goat = load_file(labels.labels_file("subjects"))["a goat"]
    assert labels.likely_subjects(goat)[0] == "a goat" and not labels.likely_subjects(0.01 * goat)


def test_the_question_has_all_the_evidence_whole():
    caption = "We met at the old mill. " * 40 + "Then it rained."
    scene = Scene(("a dog", "a dog", "setting: a yard"), caption=caption, subjects=("a goat",))
    asked = script.question([scene, Scene()], ("a day on the farm",))
    seen = "a dog; a dog; setting: a yard; likely: a goat"
    assert f'1. [caption: "{caption}"] {seen}\n2. (not seen)\nPerhaps: a day on the farm' in asked


def test_captions_that_would_overflow_the_window_share_it():
    scenes = [Scene(caption="é" * 2000)] * 8
    assert script.own_limit(scenes[:1]) is None and script.own_limit(scenes) == 500
    assert script.question(scenes).count("é") == 2000


@pytest.mark.parametrize(("likeliest", "after_use"), [("dog", "a"), ("the", "the")])
def test_recent_words_are_penalised_unless_grammar_needs_them(
    tiny, monkeypatch, likeliest, after_use
):
    writer = opened(tiny)
    best, other, end = (writer._encode(text)[-1] for text in (f" {likeliest}", " a", "\n"))

    def logits(asked, tokens):
        scores = np.zeros((1, len(writer._tokenizer.get_vocab())), np.float32)
        scores[0, [best, other, end]] = 9.2, 9, 99 * (tokens[-1] in (best, other))
        return scores

    monkeypatch.setattr(writer, "_logits", logits)

    assert line(writer, recent=(" ?",)) == line(writer) == likeliest
    assert line(writer, recent=(f" {likeliest}", " ?")) == after_use


@pytest.mark.parametrize(("brief", "behind", "tokens"), [(True, 3, 6), (True, 5, 9), (False, 3, 9)])
def test_a_brief_line_stops_where_it_nearly_would(tiny, monkeypatch, brief, behind, tokens):
    model = opened(tiny)
    start = len(model._tokens(request().prompt)[1])
    word, stop, end = (model._encode(text)[-1] for text in (" a", ".", "\n"))

    def logits(asked, read):
        scores = np.zeros((1, len(model._tokenizer.get_vocab())), np.float32)
        scores[0, [word, stop]] = 20 * (len(read) - start < 9), 20 - behind
        scores[0, end] = 99 * (read[-1] == stop and len(read) > start)
        return scores

    monkeypatch.setattr(model, "_logits", logits)
    assert line(model, brief=brief) == " ".join(["a"] * tokens) + "."


def test_a_name_is_taken_back_whole_and_never_shown(tiny, monkeypatch):
    model = opened(tiny)
    start = len(model._tokens(request().prompt)[1])
    wishes = [model._encode(f"We saw {thing}.\n") for thing in ("Matterhorn", "a lake")]

    def logits(asked, tokens):
        scores, own = np.zeros((1, len(model._tokenizer.get_vocab())), np.float32), tokens[start:]
        for score, wish in zip((9, 5), wishes, strict=True):
            if wish[: len(own)] == own:
                scores[0, wish[len(own)]] += score
        return scores

    monkeypatch.setattr(model, "_logits", logits)
    assert line(model) == "We saw Matterhorn."
    shown = list(model.stream(request(Guard())))
    assert shown[-1] == "We saw a lake." and len(shown) > 3 and "Matter" not in str(shown)


def test_a_stream_that_is_left_holds_up_no_other_and_one_that_is_closed_stops(tiny):
    model, calls, go_on = opened(tiny), [], threading.Event()
    left = model.stream(request())
    assert next(left) and model.line(request(about="a dog"))

    def allowed(text):
        calls.append(text)
        return "\n" not in text and (len(calls) < 4 or go_on.wait(60))

    closed = model.stream(request(allowed))
    next(closed)
    closed.close()
    go_on.set()
    model.line(request(about="a cat"))
    assert len(calls) < 12
