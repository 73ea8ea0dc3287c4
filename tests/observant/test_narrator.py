"""Telling with random weights: whatever holds here does not depend on what the writer learnt."""

import json
import logging
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from phototale import ModelError, OptionError, Photo, Storyteller
from phototale.observant import lines
from phototale.observant.describer import Describer
from phototale.observant.draft import _typical
from phototale.observant.lines import LineModel
from phototale.observant.scenes import LocalDescriber
from phototale.observant.script import Scene
from phototale.runtime import resources


def picture(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8))


def album(count, first=0):
    return [Photo(f"p{n}", picture(first + n)) for n in range(count)]


def texts(story):
    return [moment.text for moment in story.moments]


@pytest.fixture(autouse=True)
def short_lines(monkeypatch):
    """Random weights seldom end a line."""
    monkeypatch.setattr(lines, "_LINE_TOKENS", 6)


@pytest.fixture
def teller(tiny):
    """In eight bits, the order of a sum can tip a rounding, and with it one of these near ties."""
    return Storyteller(tiny.folder, threads=1, precision="float32")


@pytest.fixture
def in_english(tiny, monkeypatch):
    """A teller whose descriptions are English. Those of random weights are dropped as names."""
    things = ["dog", "cat", "horse", "boat", "cake", "bridge", "tree", "kite"]

    def describe(self, photos, occasion):
        for photo in photos:
            one, two = (things[value % 8] for value in photo.source.getpixel((0, 0))[:2])
            yield [f"a {one} and a {two}"] * 6

    monkeypatch.setattr(LocalDescriber, "describe", describe)
    return Storyteller(tiny.folder, threads=1, precision="float32", cache=False)


@pytest.fixture
def asked(monkeypatch):
    """For each line that is written: its label, all that the writer read, and its guard."""
    calls, write = [], LineModel._write

    def spy(self, request):
        calls.append((request.prompt[-1], "".join(request.prompt), request.allowed))
        return write(self, request)

    monkeypatch.setattr(LineModel, "_write", spy)
    return calls


@pytest.mark.parametrize("count", [1, 14])
def test_every_option_together(teller, asked, count):
    story = teller.tell(
        album(count + 1),
        all=True,
        exclude=f"p{count}",
        order="given",
        hide=count,
        interpolate=True,
        notes={0: "we did not see any bears"},
        captions={1: "Ana's kite"},
        names=["Zoë", "my wife"],
        place="at home",
        title="Tuesday",
        about="a day off",
        language="English",
        voice="i",
        tone="sombre",
        seed=3,
        preset="default",
    )
    assert len(set(texts(story))) == len(story.moments) == 2 * count
    assert (story.title, story.occasion, story.model) == ("Tuesday", "a day off", "tiny")
    assert texts(story)[0] == "We did not see any bears."
    assert texts(story)[1].startswith("At home, Zoë, my wife and I")
    assert story.text.count("Zoë") == 1
    assert story.moments[-1].imagined and story.moments[-1].description is None
    assert len({m.chapter for m in story.moments}) >= count / 4
    for part in ("Ana's kite", "any bears", "Occasion: a day off", "Mood: sombre", "Voice: I"):
        assert part in asked[0][1]
    assert ("Chapter: last\nBefore: " in asked[-1][1]) == (count > 1)
    assert all(guard.sombre for _, _, guard in asked)


@pytest.mark.parametrize("count", [1, 14])
def test_with_no_option_it_finds_an_occasion_a_title_and_alt_text(in_english, count):
    story = in_english.tell(album(count), all=True)
    assert story.occasion and story.title and story.title_generated
    assert len(story.moments) == count and all(m.description for m in story.moments)
    assert in_english.tell(album(count), all=True) == story


def test_a_chapter_gets_a_title_if_there_are_several_and_it_wrote_in_that_one(teller):
    story = teller.tell(album(10), title="Mine", say={n: f"Said {n}." for n in range(1, 10)})
    *fixed, last = story.headings
    assert len(story.headings) == len(story.chapters) > 1 and last and not any(fixed)
    assert teller.tell(album(2)).headings == ()


def test_choosing_variants_and_rewording(teller):
    first, second = teller.variants(album(14), 2, sentences=3, keep="p5")
    assert "p5" in [m.photo for m in first.moments] and len(first.moments) == 3
    assert texts(first) != texts(second)


@pytest.mark.parametrize("names", [None, "Ana and Bo"])
def test_each_rewording_is_new_and_describes_nothing_again(teller, monkeypatch, names):
    photos, shown = album(2), []
    story = teller.tell(photos, names=names)
    monkeypatch.setattr(LocalDescriber, "describe", None)
    for _ in range(8):
        shown.append(teller.reword(story, 1, avoid=shown, photos=photos).moments[0].text)
    assert len({story.moments[0].text, *shown}) == 9


def test_a_town_is_told_once(teller, asked, monkeypatch):
    def in_hobart(slots, *_):
        return [replace(slot, town=town) for slot, town in zip(slots, towns, strict=True)]

    towns = ["Hobart", None, "Hobart"]
    monkeypatch.setattr("phototale.telling.evidence.with_facts", in_hobart)
    story = teller.tell(album(3), about="a walk")
    assert story.text.startswith("In Hobart,") and story.text.count("Hobart") == 1
    assert [guard("We left Hobart.") for _, _, guard in asked] == [True, True, False, False, True]


def test_a_time_is_told_as_the_files_give_it_however_often(teller, monkeypatch):
    def dated(slots, *_):
        pairs = zip(slots, [None, None, "Hobart", None], strict=True)
        return [replace(slot, when="four days later", town=town) for slot, town in pairs]

    monkeypatch.setattr("phototale.telling.evidence.with_facts", dated)
    told = texts(teller.tell(album(4), about="a walk", names=["Ana"], voice="they"))
    assert all(re.match(r"Four days later,\W*\w", text) for text in told)
    assert told[0].startswith("Four days later, Ana")
    assert told[2].startswith("Four days later, in Hobart,")


def test_a_typed_caption_takes_the_place_of_what_the_model_saw(teller, asked, monkeypatch):
    monkeypatch.setattr(LocalDescriber, "describe", None)
    story = teller.tell(album(1, 400), captions={1: "It's a goat, not a dog"}, about="a walk")
    _, read, guard = asked[0]
    assert "a goat" in read and "dog" not in read and story.moments[0].description is None
    assert guard("We met a goat.") and not guard("We met a dog.")


def test_the_writer_reads_the_descriptions_weighed(teller, asked, monkeypatch):
    seen = ["a lake near Geneva", "a calm lake", "detail: the lake", "setting: a calm lake"]
    monkeypatch.setattr(LocalDescriber, "describe", lambda *_: iter([seen]))
    teller.tell(album(1, 500), about="a walk")
    assert "Geneva" not in asked[0][1] and "setting: " not in asked[0][1]


def test_the_command_prints_a_sentence_a_line(tiny, samples, command, tmp_path):
    words = ["--say", 2, "lift-off", "--note", 5, "the end", "--threads", 1]
    status, out, err = command(
        "tell", samples, "--model", tiny.folder, *words, "-o", tmp_path / "s.json"
    )
    saved = json.loads((tmp_path / "s.json").read_bytes())
    assert status == 0 and out.splitlines() == [m["text"] for m in saved["moments"]]
    assert out.splitlines()[1::4] == ["lift-off", "The end."] and saved["occasion"] in err


@pytest.mark.parametrize("count", [3, 10])
def test_a_hidden_photos_pixels_cannot_change_the_story(in_english, count):
    photos = album(count)
    other = [photos[0], Photo("p1", picture(99)), *photos[2:]]
    one, two = (in_english.tell(each, hide=2) for each in (photos, other))
    assert (texts(one), one.title, one.occasion) == (texts(two), two.title, two.occasion)
    assert count > 3 or texts(in_english.tell(photos)) != texts(in_english.tell(other))


def test_descriptions_are_kept_by_content(tiny, monkeypatch):
    seen, see = [], Describer.see
    monkeypatch.setattr(Describer, "see", lambda *given: seen.append(1) or see(*given))
    first = Storyteller(tiny.folder, threads=1).tell(album(2, 200))
    renamed = [Photo("other", picture(200)), Photo("p1", picture(300))]
    second = Storyteller(tiny.folder, threads=1).tell(renamed)
    assert len(seen) == 3 and first.moments[0].description == second.moments[0].description
    Storyteller(tiny.folder, threads=1, cache=False).tell(renamed)
    assert len(seen) == 5


def test_a_later_chapter_may_begin_a_sentence_alike_but_not_repeat_it(teller, asked):
    said = "Further on, we came to a quiet village church."
    teller.tell(album(14), all=True, about="a walk", title="A Walk", notes={1: said})
    guard = [guard for label, _, guard in asked if label[0].isdigit()][-1]
    assert guard("Further on, we came to a") and not guard(said)


def test_a_long_story_s_occasion_is_found_from_eight_photos(teller, asked):
    teller.tell(album(20), all=True, title="A Walk")
    label, read, _ = asked[0]
    assert label == "Occasion:" and re.findall(r"(?m)^(\d+)\. ", read) == list("12345678")


def test_a_stretch_is_stood_for_by_its_most_typical_photo():
    odd, near, middle = ([0.0, 1.0], [1.0, 0.0], [0.8, 0.6])
    scenes = [Scene((str(v),), vector=np.array(v)) for v in (odd, near, middle, near)]
    assert _typical([Scene(note="Off we go."), *scenes]) is scenes[2]
    assert _typical([Scene(note="Off we go."), Scene(note="Home.")]).note == "Off we go."


def test_no_sentence_comes_twice_from_a_writer_with_one_thought(teller, monkeypatch):
    logits = LineModel._logits
    fixed = []

    def same(self, asked, tokens, last=1):
        fixed[:] = fixed or logits(self, asked, tokens)
        return np.array(fixed * last)

    monkeypatch.setattr(LineModel, "_logits", same)
    assert len(set(texts(teller.tell(album(12), interpolate=True)))) == 23


@pytest.mark.parametrize(
    ("options", "opening"),
    [
        ({"names": ["Ana and Bo"], "place": "Skye"}, "In Skye, Ana, Bo and I"),
        ({"names": ["my wife"]}, "My wife and I"),
        ({"names": ["Ana", "Bo"], "voice": "they"}, "Ana and Bo"),
        ({"names": ["Ana", "me"], "voice": "they"}, "Ana and I"),
        ({"names": ["Bo"], "notes": {1: "Boats went by"}}, "Bo and I"),
        ({"place": "Big Belly Deli"}, "In Big Belly Deli,"),
    ],
)
def test_names_and_the_place_stand_as_spelt_in_a_sentence_that_goes_on(teller, options, opening):
    assert re.match(rf"{opening}\W+\w", texts(teller.tell(album(1), **options))[0])


def test_a_sentence_that_adds_to_the_names_is_written_again_without(teller, monkeypatch):
    def write(self, request):
        endings, (_, allowed, opening, *_) = (" and friends set out.", " set out."), request
        lines = [opening + ending for ending in endings if allowed(opening + ending[:4])]
        yield lines[0] if opening else "Ana, Bo and the two of them set out."

    monkeypatch.setattr(LineModel, "_write", write)
    story = teller.tell(album(1), names=["Ana", "Bo"], voice="they", about="a walk")
    assert story.text == "Ana and Bo set out."


def test_a_name_that_the_user_has_used_is_not_forced_in_again(teller):
    assert teller.tell(album(2), names="Zoë", say={2: "Zoë slept."}).text.count("Zoë") == 1


@pytest.mark.parametrize(("tone", "sombre"), [("auto", True), ("light", False)])
def test_a_funeral_is_sombre_unless_the_user_says_not(teller, asked, tone, sombre):
    teller.tell(album(1), about="Gran's funeral", tone=tone)
    assert asked[0][2].sombre is sombre


@pytest.mark.parametrize(
    ("options", "cure"), [({"language": "French"}, "--writer"), ({"preset": "benchmark"}, "fluent")]
)
def test_what_it_cannot_do_is_refused(teller, options, cure):
    with pytest.raises(OptionError, match=cure):
        teller.tell(album(1), **options)


@pytest.mark.parametrize("short", ["disk", "memory"])
def test_too_little_room_is_refused_before_anything_is_built(tiny, tmp_path, monkeypatch, short):
    monkeypatch.setenv("PHOTOTALE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(resources, f"_free_{short}", lambda: 0.1)
    with pytest.raises(ModelError, match=f"^tiny needs .* of {short}"):
        Storyteller(tiny.folder).tell(album(1))
    assert not (tmp_path / "cache").exists()


def test_only_the_first_run_is_announced(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOTALE_CACHE", str(tmp_path))
    said = []
    log = logging.getLogger("phototale")
    monkeypatch.setattr(log, "info", lambda line: said.append((line, list(tmp_path.iterdir()))))
    for _ in range(2):
        Storyteller(tiny.folder).load()
    [(line, built)] = said
    assert "GB of disk" in line and "--model fluent" in line and not built


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("adapters.safetensors", "x", "damaged or missing"),
        ("adapters.safetensors", "\x02\0\0\0\0\0\0\0{}", "not the adapters of"),
        ("model.json", '{"format": 1, "narrator": "observant"}', "not an observant model"),
        ("model.json", '{"format": 9, "narrator": "observant"}', "newer phototale"),
    ],
)
def test_a_damaged_folder_is_named(tiny, tmp_path, file, content, cause):
    shutil.copytree(tiny.folder, tmp_path / "model")
    (tmp_path / "model" / file).write_text(content)
    with pytest.raises(ModelError, match=f"{file}: .*{cause}"):
        Storyteller(tmp_path / "model").tell(album(1))
