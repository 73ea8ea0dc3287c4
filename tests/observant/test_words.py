"""Tact, the guard and the weighing of descriptions."""

import pytest

from phototale.english.tact import tactful, tactless
from phototale.observant.evidence import agreed, best_supported
from phototale.observant.guard import Guard, beginnings


@pytest.mark.parametrize(
    ("text", "found", "left"),
    [
        ("an asian woman at a stall", {"asian"}, "a woman at a stall"),
        ("a black elderly man", {"black"}, "an elderly man"),
        ("an overweight bald man", {"overweight", "bald"}, "a man"),
        ("an overweight, bald man", {"overweight", "bald"}, "a man"),
        ("a girl with dark skin, waving", {"dark skin"}, "a girl, waving"),
        ("a girl with dark skin", {"dark skin"}, "a girl"),
        ("a woman who is pregnant", {"pregnant"}, "a woman"),
        ("an ugly hour-long queue", {"ugly"}, "an hour-long queue"),
        ("Drunk guests", {"drunk"}, "guests"),
        ("a black dog and a white boat", set(), None),
        ("a chinese lantern in a thin mist", set(), None),
        ("a bald eagle over a killer whale", set(), None),
        ("fluffy chicks on the grass", set(), None),
    ],
)
def test_tact(text, found, left):
    assert (tactless(text), tactful(text)) == (found, left or text)


@pytest.mark.parametrize(
    ("guard", "text", "allowed"),
    [
        (Guard(), "We had fun.\n", True),
        (Guard(), "We met an ugly", False),
        (Guard(), "We ended", True),
        (Guard(), "A white man", False),
        (Guard(), "We left.\nThen", False),
        (Guard(), "We\x1b", False),
        (Guard(own=frozenset({"ugly"})), "An ugly duck", True),
        (Guard(own=frozenset({"big", "belly"})), "A big belly", True),
        (Guard(own=frozenset({"big"})), "His big belly", False),
        (Guard(), "We left Paris.", False),
        (Guard(english=False), "Ein Hund, hell.", True),
        (Guard(sombre=True), "We had fun", False),
        (Guard(sombre=True), "At the funeral", True),
        (Guard(voice="they"), "Then our", False),
        (Guard(voice="they"), "Then their", True),
        (Guard(taken=beginnings(["We went on, uphill."], 3)), "we went on,", False),
        (Guard(taken=beginnings(["We went on, uphill."], 3)), "We went back", True),
    ],
)
def test_guard(guard, text, allowed):
    assert guard(text) is allowed


@pytest.mark.parametrize(
    ("descriptions", "alt", "shows"),
    [
        (
            ["a cat with a hat", "a dog on the grass", "dogs running", "setting: dogs and grass"],
            "A dog on the grass.",
            ("dogs", "grass"),
        ),
        (["an ugly boat", "an ugly boat at sea"], "A boat.", ("boat",)),
        (["", "detail: a kite"], None, ()),
        ([], None, ()),
    ],
)
def test_what_the_descriptions_agree_on(descriptions, alt, shows):
    assert (best_supported(descriptions), agreed(descriptions)) == (alt, shows)
