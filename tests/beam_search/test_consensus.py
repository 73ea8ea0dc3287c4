from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phototale.papers.beam_search.beam import Drafts
from phototale.papers.beam_search.consensus import PHRASES, Consensus, Phrases
from phototale.papers.corpus.readers import Example, read_stories
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.papers.training.fit_phrases import fit_phrases
from phototale.runtime.weights import write_arrays


@pytest.fixture(scope="module")
def fitted(toy):
    stories, store = read_stories(toy.stories), FeatureStore(toy.features)
    vocabulary = Vocabulary.of((text for story in stories for text in story.sentences), 1)
    return vocabulary, store, fit_phrases(stories * 30, store, vocabulary, None)


@pytest.mark.parametrize("phrase", ["saw a cake", "saw a boat"])
def test_a_phrase_gains_more_where_the_photos_suggest_it(fitted, toy, phrase):
    vocabulary, store, phrases = fitted
    stories = read_stories(toy.stories)
    vectors = np.array([store.read(story.photos).astype("f").mean(0) for story in stories])
    gains = phrases.gains(vectors)[:, phrases.rows[tuple(vocabulary.encode(phrase)), 0]]
    held = np.array([phrase in " ".join(story.sentences) for story in stories])
    assert (gains[held, None] > gains[~held]).mean() > 0.9  # of all pairs; chance gives 0.5


@given(text=st.lists(st.sampled_from(["we saw a", "cake .", "the dog", "ran up to us .", "a"])))
def test_a_story_earns_each_use_of_each_phrase_once(fitted, text):
    vocabulary, _, phrases = fitted
    gains = np.random.default_rng(0).random((1, len(phrases.words)))
    rule, words = Consensus(phrases, gains), tuple(vocabulary.encode(" ".join(text)))
    earned = 0
    for at, word in enumerate(words):
        scores, begun = np.zeros((1, len(vocabulary)), "f"), at - at % 5
        draft = np.array([words[begun:at]], np.int64)
        rule.apply(scores, Drafts(1, np.array([0]), draft, [[words[:begun]]]))
        earned += scores[0, word]
    counts = Counter(words[i : i + n] for n in range(1, 5) for i in range(len(words) - n + 1))
    rows = [row for (phrase, earlier), row in phrases.rows.items() if counts[phrase] > earlier]
    assert earned == pytest.approx(gains[0, rows].sum(), rel=1e-4)


def test_no_phrase_of_a_few_stories_is_kept(fitted, tmp_path):
    vocabulary, store, _ = fitted
    story = Example("1", "album", (min(store.photos()),), ("we saw a cake .",))
    write_arrays(tmp_path / PHRASES, vars(fit_phrases([story] * 14, store, vocabulary, None)))
    assert Phrases.load(tmp_path).rows == {}
