import numpy as np
import pytest

from phototale.options import Options
from phototale.papers.beam_search.cues import Cues
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.vision.bridge import Bridge

WORDS = ["<end>", "<unk>", "dog", "beach", "beer", "ended", "red"]
SEARCH = Search(cues=3, doubt=4.0, finished=True)


def subjects(chances, slots=3, from_text=True):
    """Every slot has these chances of a dog, a beach and a beer."""
    bridge = Bridge(
        mean=np.zeros(768, np.float32),
        levels=np.ones((1, 768), np.int8),
        scales=np.ones(1, np.float32),
        words=np.array([[2, 3, 4]]),
        shares=np.array([chances]),
        tellable=np.array([0, 0, 0.5, 0.5, 0.5, 0, 0]),
    )
    outline = SlotVectors(
        np.ones((slots, 768), "f"), np.ones(slots, bool), np.full(slots, from_text)
    )
    return Cues(outline, bridge, Vocabulary(WORDS), SEARCH, Options())


@pytest.mark.parametrize(
    ("chances", "told", "cues"),
    [
        ((0.15, 0.1, 0.07), [], ["dog", "beach"]),
        ((0.05, 0.04, 0.03), [], ["dog"]),
        ((0.5, 0.2, 0.01), [(2,)], ["beach", "dog"]),
        ((0.9, 0.05, 0.05), [(2, 2), (2,)], ["dog"]),
    ],
)
def test_a_slot_has_a_cue_and_no_unlikely_ones_beside_it(chances, told, cues):
    assert [WORDS[cue] for cue in subjects(chances).cues(told) if cue] == cues


def test_the_day_ends_only_in_the_last_sentence():
    story = subjects((0.5, 0.5, 0.5))
    assert [story.bias([()] * slot)[WORDS.index("ended")] for slot in range(3)] == [-3, -3, 0]


def test_a_photos_colours_are_not_guessed():
    photo, note = (
        subjects((0.5, 0.5, 0.5), from_text=from_text).bias([]) for from_text in (False, True)
    )
    assert (photo[WORDS.index("red")], note[WORDS.index("red")]) == (-4, 0)
