"""From VIST's tokens to written English."""

import re

from phototale.corpus import lexicon
from phototale.telling.settings import Wishes

_ATTACHED = re.compile(r" (?=[.,!?;:)]|n't\b|'(?:s|m|d|re|ve|ll)\b)")
_STAND_INS = {
    "[male]": "a friend",
    "[female]": "a friend",
    "location": "the place",
    "organization": "the group",
    "<unk>": "something",
}
"""For masks that the search let through, as the `benchmark` preset does."""


def finish(sentence: str, wishes: Wishes) -> str:
    words = sentence.split()
    if words[-1] not in lexicon.STOPS:
        words.append(".")
    names = list(wishes.names)
    people = words.count(lexicon.PERSON)
    written: list[str] = []
    for place, word in enumerate(words):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word == lexicon.PERSON and names:
            people -= 1
            count = max(1, len(names) - people)
            written.append(", ".join(names[:count]))
            del names[:count]
        elif word == lexicon.PLACE and wishes.place:
            written.append(wishes.place)
        elif word in _STAND_INS:
            if word != following:
                has_article = place and words[place - 1] in lexicon.DETERMINERS
                text = _STAND_INS[word].split()[-1] if has_article else _STAND_INS[word]
                written.append(text if written else text.capitalize())
        else:
            word = _article(following) if word in ("a", "an") else lexicon.spelling(word)
            opens = not written or written[-1] in lexicon.STOPS
            written.append(word[0].upper() + word[1:] if opens else word)
    text = _ATTACHED.sub("", " ".join(written))
    return text.replace("`` ", "“").replace(" ''", "”").replace("( ", "(")


def _article(word: str) -> str:
    if word in _STAND_INS or re.match(r"uni|us[eu]|eu|one\b|once", word):
        return "a"
    return "an" if re.match(r"[aeiou]|hour|hon(or|est)|rv\b", word) else "a"
