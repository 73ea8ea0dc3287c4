from types import SimpleNamespace

import numpy as np
import pytest

from phototale.errors import OptionError
from phototale.options import Options
from phototale.papers.beam_search.beam import BANNED, BeamSearch, Drafts
from phototale.papers.beam_search.facts import Place, WordBias
from phototale.papers.beam_search.grammar import Ban, OneSentence
from phototale.papers.beam_search.rules import rules_for
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.vocabulary import Vocabulary

WORDS = ["<end>", "<unk>", ".", "'s", "a", "the", "our", "last", "little", "weekend", "dog", "dogs"]
WORDS += ["in", "location", "after", ",", "we", "walked", "dressed", "!", "?", ";"]
NO_PLURALS = ["delicious", "famous", "christmas", "tennis", "gorgeous", "circus", "ferris", "news"]
WORDS += ["there", "was", "were", "lot", "of", "food", "new", "firework", "fireworks", *NO_PLURALS]
VOCABULARY = Vocabulary(WORDS)


def scores_after(text, search, subjects=(), stories=1):
    scores = np.zeros((stories, len(WORDS)), np.float32)
    words = np.array([VOCABULARY.encode(text)] * stories, np.int64)
    for rule in rules_for(search, Options(), VOCABULARY, subjects, [[]] * stories):
        for part, length in ((scores.copy(), 0), (scores, words.shape[1])):
            rule.apply(part, Drafts(0, np.arange(stories), words[:, :length], [[]] * stories))
    return scores


@pytest.mark.parametrize(
    ("before", "refused", "allowed"),
    [
        ("there was a lot of", "dogs", "food"),
        ("there were a lot of", "food", "dogs"),
        ("last", "weekend", "dog"),
        ("our", "little", "dog"),
        ("after we walked the dog", ".", ","),
    ],
)
def test_a_finished_sentence_has_no_slip_date_or_relative(before, refused, allowed):
    scores = scores_after(before, Search(finished=True))[0]
    assert scores[WORDS.index(refused)] <= BANNED and scores[WORDS.index(allowed)] == 0


@pytest.mark.parametrize("before", ["a", "there was a lot of"])
def test_a_final_s_makes_no_plural(before):
    scores = scores_after(before, Search(finished=True))[0]
    assert not scores[VOCABULARY.known(NO_PLURALS)].any()


def test_a_plural_may_begin_a_compound_such_as_a_fireworks_show():
    assert scores_after("a", Search(finished=True))[0, WORDS.index("fireworks")] == 0


@pytest.mark.parametrize(
    "change",
    [{"beam": 0}, {"cues": 4}, {"safe": 1}, {"length_power": 1e3}, {"doubt": np.inf}]
    + [{name: np.nan} for name, value in vars(Search()).items() if isinstance(value, float)],
)
def test_a_wrong_setting_is_named(change):
    with pytest.raises(OptionError, match=next(iter(change))):
        Search().changed(change)


@pytest.mark.parametrize(
    ("text", "whole"),
    [("a little dog", False), ("a little dog walked", True), ("after the weekend we walked", True)],
)
def test_a_sentence_pays_to_end_without_a_verb(text, whole):
    assert (scores_after(text, Search(finished=True))[0, WORDS.index(".")] == 0) == whole


def after(rule, text):
    words = np.array([VOCABULARY.encode(text)], np.int64)
    for length in (0, words.shape[1]):
        scores = np.zeros((1, len(WORDS)), np.float32)
        rule.apply(scores, Drafts(0, np.arange(1), words[:, :length], [[]]))
    return dict(zip(WORDS, scores[0].tolist(), strict=True))


def test_rewards_fade_within_a_sentence_and_doubts_do_not():
    bias = np.array([{"dog": 2.0, "weekend": 1.0, "little": -3.0}.get(word, 0) for word in WORDS])
    scores = after(WordBias(lambda *_: bias), "the dog")
    assert [scores[word] for word in ("dog", "weekend", "little")] == pytest.approx([0, 0.64, -3])


def test_no_one_is_dressed_in_the_place():
    long = "we walked the little dog the last weekend "
    assert after(Place(VOCABULARY, 0), long + "walked in")["dog"] == -np.inf
    scores = after(Place(VOCABULARY, 0), long + "dressed in")
    assert scores["location"] <= BANNED and scores["dog"] == 0


def test_chance_follows_the_album_and_not_its_place_in_the_batch():
    albums = [SimpleNamespace(seed=lambda slot, n=n: [slot, n]) for n in (1, 2, 1)]
    one, other, again = scores_after("the", Search(chance=0.5), albums, stories=3)
    assert (one == again).all() and (one != other).any()


def test_the_place_is_named_though_the_model_would_never_write_it():
    def likes(words):
        scores = np.full((len(words), len(WORDS)), -20.0)
        scores[:, WORDS.index("dog")] = -1
        scores[:, WORDS.index(".")] = -0.5
        return scores

    writer = SimpleNamespace(
        begin=lambda _, stories, told: likes(stories), step=lambda _, words: likes(words)
    )
    short = Ban(VOCABULARY.known(["<end>", "."]), lambda words: words.shape[1] < 8)
    rules = [short, Place(VOCABULARY, 0), OneSentence(VOCABULARY)]
    [[[sentence]]] = BeamSearch(1, rules).telling(writer, [1])
    assert VOCABULARY.decode(sentence) == "dog " * 8 + "in location ."


def scores_under(search, text, told=()):
    """From even odds."""
    scores = np.full((1, len(WORDS)), -np.log(len(WORDS)), np.float32)
    before = [[tuple(VOCABULARY.encode(sentence)) for sentence in told]]
    drafts = Drafts(len(told), np.array([0]), np.array([VOCABULARY.encode(text)], np.int64), before)
    for rule in rules_for(search, Options(), VOCABULARY, (), [[]]):
        rule.apply(scores, drafts)
    return dict(zip(WORDS, scores[0], strict=True))


def test_the_divisor_cuts_the_odds_of_a_word_used_twice_elevenfold():
    arguments = "the dog was in", ["a dog walked ."]
    scores, plain = (scores_under(Search(divisor=d), *arguments) for d in (5.0, 0.0))
    odds = {
        word: np.exp(scores["food"] - scores[word]) for word in ("dog", "walked", "a", "was", ".")
    }
    assert odds == pytest.approx({"dog": 11, "walked": 6, "a": 1, "was": 1, ".": 1}, rel=1e-5)
    assert np.exp([*scores.values()]).sum() == pytest.approx(np.exp([*plain.values()]).sum())


@pytest.mark.parametrize(
    ("search", "before", "refused", "allowed"),
    [
        (Search(unique_pairs=True), "we walked the", "dog", "dogs"),
        (Search(unique_pairs=True), "our food , our", "food", "dog"),
        (Search(punctuated=True), "we walked", "<end>", "."),
        (Search(punctuated=True), "we walked .", "<unk>", "<end>"),
        (Search(wrap_up=3), "we walked in .", "we", "<end>"),
        (Search(wrap_up=3), "we walked in !", "we", "<end>"),
        (Search(wrap_up=3), "we walked in ;", "we", "<end>"),
        (Search(wrap_up=3), "we walked in ?", "<unk>", "we"),
        (Search(wrap_up=3), "we walked .", "<unk>", "we"),
        (Search(wrap_up=3), "we walked in a", "<unk>", "dog"),
    ],
)
def test_pairs_and_endings(search, before, refused, allowed):
    scores = scores_under(search, before, ["the dog walked ."])
    assert scores[refused] < BANNED / 2 and scores[allowed] == pytest.approx(-np.log(len(WORDS)))
