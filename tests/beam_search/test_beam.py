import itertools
from functools import partial

import numpy as np
import pytest

from phototale.papers.beam_search import grammar, variety
from phototale.papers.beam_search.beam import BeamSearch, Drafts
from phototale.papers.corpus.vocabulary import END, Vocabulary
from phototale.papers.planned.writers import Brief, GuidedWriter, RecurrentWriter

WORDS = ["<end>", "<unk>", ".", "the", "dog", "dogs", "ran", "a", "man", "he"]
VOCABULARY = Vocabulary(WORDS)
_rng = np.random.default_rng(0)
MIX, EMBEDDING = _rng.normal(size=(2, len(WORDS), len(WORDS)))
CONTEXT = _rng.normal(size=(6, 4, len(WORDS)))


def step(words, state, context, cues):
    state = np.tanh(state @ MIX + EMBEDDING[words] + context)
    return 2 * state - np.log(np.exp(2 * state).sum(1, keepdims=True)), state


def brief(context):
    return Brief(context, context, lambda *_: np.zeros(3))


def writer(context=CONTEXT):
    return RecurrentWriter(step, brief(context))


def guided_writer(context):
    return GuidedWriter(partial(RecurrentWriter, step), brief(context), brief(0 * context), 1)


def told_by(search, *arguments):
    return list(search.telling(*arguments))[-1]


def log_probability(context, words):
    total, state, last = 0, context[None], END
    for word in words:
        scores, state = step([last], state, context, None)
        total, last = total + scores[0, word], word
    return total


def test_a_beam_of_one_is_greedy():
    told = told_by(BeamSearch(1, max_tokens=8), writer(), [4] * 6)
    for story, slot in itertools.product(range(6), range(4)):
        words = ()
        while len(words) < 8 and END not in words:
            merit = partial(log_probability, CONTEXT[story, slot])
            words = max(((*words, word) for word in range(len(WORDS))), key=merit)
        assert told[story][slot] == tuple(word for word in words if word != END)


def test_a_wide_beam_finds_the_best_mean_log_probability():
    told = told_by(BeamSearch(1000, max_tokens=3), writer(), [1] * 3)
    every = [s for n in range(4) for s in itertools.product(range(1, len(WORDS)), repeat=n)]
    for story in range(3):
        merits = [log_probability(CONTEXT[story, 0], (*s, END)) / (len(s) + 1) for s in every]
        assert told[story] == [every[np.argmax(merits)]]


@pytest.mark.parametrize("guided", [False, True])
def test_a_batch_decodes_as_its_stories_do_alone(guided):
    def tell(stories):
        rules = [
            variety.NoStutter(),
            variety.FreshWords(VOCABULARY, 1),
            variety.FreshPhrases(VOCABULARY, 1),
            variety.FreshOpenings(1),
            variety.Noise(VOCABULARY, 1.0, lambda story, slot: [7, slot]),
            variety.NeverTwice(VOCABULARY, [[]] * len(stories)),
            grammar.OneSentence(VOCABULARY),
        ]
        seen = (guided_writer if guided else writer)(CONTEXT[stories])
        return told_by(BeamSearch(3, rules), seen, [[4, 1, 3, 4, 2, 4][story] for story in stories])

    assert tell(list(range(6))) == [tell([story])[0] for story in range(6)]


def test_guidance_compares_each_draft_with_its_own_blind_twin():
    def scores(each):
        each.begin(1, np.array([1, 4]), [[]] * 6)
        each.step(np.array([0, 1, 1]), np.array([3, 4, 5]))
        return each.step(np.array([2, 0]), np.array([6, 7]))

    seen, blind, guided = map(scores, (writer(), writer(0 * CONTEXT), guided_writer(CONTEXT)))
    best = np.arange(2), seen.argmax(1)
    assert guided[best] == pytest.approx(seen[best] + (seen - blind)[best].clip(-3, 3))


def test_a_margin_saves_steps_and_a_narrow_one_is_greedy():
    def tell(beam, margin):
        rows = []
        counting = RecurrentWriter(lambda *x: rows.append(len(x[0])) or step(*x), brief(CONTEXT))
        return told_by(BeamSearch(beam, margin=margin), counting, [4] * 6), sum(rows)

    assert tell(5, 1e-9) == tell(1, 0)
    assert tell(5, 1000) == tell(5, 0)
    assert tell(5, 2)[1] < tell(5, 0)[1]


def test_the_same_slot_sixteen_times_gives_sixteen_sentences():
    rules = [variety.NoStutter(), variety.NeverTwice(VOCABULARY, [[]])]
    same = np.repeat(CONTEXT[:1, :1], 16, 1)
    assert len(set(told_by(BeamSearch(2), writer(same), [16])[0])) == 1
    assert len(set(told_by(BeamSearch(2, rules), writer(same), [16])[0])) == 16


def test_a_given_sentence_is_kept():
    assert told_by(BeamSearch(2), writer(), [3], [{1: (4, 4, 4)}])[0][1] == (4, 4, 4)


def changes(rule, told, draft):
    """What `rule` adds to each next word of `draft`."""
    story = [[tuple(VOCABULARY.encode(sentence)) for sentence in told]]
    words = np.array([VOCABULARY.encode(draft)], np.int64)
    for length in range(words.shape[1] + 1):
        scores = np.zeros((1, len(WORDS)), np.float32)
        rule.apply(scores, Drafts(len(told), np.array([0]), words[:, :length], story))
    return {word: score for word, score in zip(WORDS, scores[0].tolist(), strict=True) if score}


def test_each_use_of_a_content_word_or_its_plural_costs():
    found = changes(variety.FreshWords(VOCABULARY, 3), ["the dog ran .", "the dogs ."], "a man")
    assert found == {"dog": -6, "dogs": -6, "ran": -3, "man": -3}


def test_a_pronoun_needs_someone_to_be():
    assert list(changes(grammar.Antecedent(VOCABULARY), ["a man ran .", "the dogs ran ."], "")) == [
        "he"
    ]
    assert not changes(grammar.Antecedent(VOCABULARY), ["a man ran ."], "")


@pytest.mark.parametrize(("verb", "unfit"), [("was", "dogs"), ("were", "food")])
def test_there_agrees_with_what_there_was(verb, unfit):
    vocabulary = Vocabulary(
        ["<end>", "<unk>", "there", "was", "were", "some", "dog", "dogs", "food"]
    )
    words, scores = np.array([vocabulary.encode(f"there {verb} some")]), np.zeros((1, 9))
    grammar.Agreement(vocabulary).apply(scores, Drafts(0, np.array([0]), words, [[]]))
    assert vocabulary.decode(scores[0].nonzero()[0]) == unfit
