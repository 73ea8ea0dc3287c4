"""Which rules a search runs under."""

import re
from collections.abc import Sequence

from phototale.english import lexicon
from phototale.english.facts import is_destination
from phototale.errors import OptionError
from phototale.options import Options
from phototale.papers.beam_search import facts, grammar, variety
from phototale.papers.beam_search.beam import Rule, WordIds
from phototale.papers.beam_search.cues import Cues
from phototale.papers.beam_search.grammar import Ban, after
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.vocabulary import END, UNKNOWN, Vocabulary

_WORD = re.compile(r"[.,!]|'s|n't|[a-z][a-zà-ÿ'-]*[a-zé]|[ai]")
_OTHER_VOICES = {
    "i": lexicon.PLURAL,
    "we": lexicon.SINGULAR,
    "they": lexicon.SINGULAR | lexicon.PLURAL,
}


def rules_for(
    search: Search,
    options: Options,
    vocabulary: Vocabulary,
    cues: Sequence[Cues],
    avoided: Sequence[Sequence[WordIds]],
    opening: int = 0,
) -> list[Rule]:
    rules: list[Rule] = [Ban([UNKNOWN]), variety.NoStutter()]
    stops = vocabulary.known(lexicon.STOPS)
    if search.shortest > 1:
        rules.append(Ban([END, *stops], lambda words: words.shape[1] < search.shortest - 1))
    if search.punctuated and stops:
        rules.append(Ban([END], lambda words: ~after(stops)(words)))
    if search.wrap_up:  # ReCo-RL's marks, of which a question mark is not one
        stopped, onward = after(vocabulary.known(".!;")), range(END + 1, len(vocabulary))
        rules.append(Ban(onward, lambda words: stopped(words) & (words.shape[1] > search.wrap_up)))
    if search.unique_pairs:
        rules.append(variety.UniquePairs())
    if search.divisor:
        rules.append(variety.Divided(vocabulary, search.divisor))
    if search.repeated_word:
        rules.append(variety.FreshWords(vocabulary, search.repeated_word))
    if search.repeated_opening:
        rules.append(variety.FreshOpenings(search.repeated_opening))
    if search.repeated_phrase:
        rules.append(variety.FreshPhrases(vocabulary, search.repeated_phrase))
    if search.safe or search.grounding or search.doubt or search.plainness:
        rules.append(facts.WordBias(lambda story, told: cues[story].bias(told)))
    if options.seed:
        rules.append(variety.Noise(vocabulary, 1.0, lambda _, slot: [options.seed, slot]))
    elif search.chance:
        rules.append(variety.Noise(vocabulary, search.chance, lambda i, at: cues[i].seed(at)))
    if search.finished:
        rules += _finishing(options, vocabulary, opening)
    if search.safe:
        rules.append(variety.NeverTwice(vocabulary, avoided))
    if search.finished and options.names:
        rules.append(facts.Subject(opening, _subject(options, vocabulary)))
    return rules


def _finishing(options: Options, vocabulary: Vocabulary, opening: int) -> list[Rule]:
    known = vocabulary.known
    if options.place and not known([lexicon.PLACE]):
        raise OptionError("this model never learnt to name a place")
    unfit = lexicon.UNTIDY | lexicon.MASKS - {lexicon.PLACE} | lexicon.READER
    unfit |= _OTHER_VOICES[options.voice]
    # A number is a fact that no photo vouches for, and a stray mark is no word.
    unfit |= {word for word in vocabulary.words[UNKNOWN + 1 :] if not _WORD.fullmatch(word)}
    return [
        Ban(known(unfit | lexicon.PRESENT)),
        Ban(known(lexicon.KIN | lexicon.MOURNING), after(known(["my", "our"]))),
        Ban(known(lexicon.PERIODS), after(known(["last", "this"]))),
        grammar.MainClause(vocabulary),
        grammar.Antecedent(vocabulary),
        grammar.Agreement(vocabulary),
        variety.FreshWords(vocabulary, 5.0, recent=0),  # "a parade in the parade"
        facts.Place(
            vocabulary, opening if options.place else None, is_destination(options.place or "")
        ),
        grammar.OneSentence(vocabulary),
    ]


def _subject(options: Options, vocabulary: Vocabulary) -> list[int]:
    """The names stand in one mask, or in two when "and" has to come before the last."""
    words = [lexicon.PERSON]
    if options.voice != "they":
        words += ["and", "i"]
    elif len(options.names) > 1:
        words += ["and", lexicon.PERSON]
    if not all(word in vocabulary.ids for word in words):
        raise OptionError("this model never learnt to name a person")
    return vocabulary.encode(" ".join(words))
