"""A language model that writes one line at a time, under a guard."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from phototale.english.lexicon import FUNCTION
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.llama import KeyValueCache, Llama
from phototale.runtime.sessions import Runtime

Prompt = tuple[str, ...]
"""The question, then the pieces of the answer so far. Each is encoded alone, as in training."""

_LINE_TOKENS = 48
_CANDIDATES = 64
_DRAWN_TOKENS = 3  # with a seed, the first tokens are drawn and the rest are the likeliest
_DRAW_MARGIN = 2.5  # no token is drawn whose logit is this far under the best
_REPETITION_PENALTY = 0.5  # off a word's logit for each use
_END_BONUS = 4  # on a full stop's logit: what the writer is unsure of adding is mostly filler
_FEWEST_TOKENS = 6  # before that bonus
_KEPT_ANSWERS = 256
_REWINDS = 24  # words that a line may take back


class Request(NamedTuple):
    prompt: Prompt
    allowed: Callable[[str], bool]
    """Whether a line may begin so. A whole line ends in a line break."""
    opening: str = ""
    """The line's first words, with which the prompt ends."""
    seed: tuple[int, ...] = ()
    recent: tuple[str, ...] | None = None
    """Texts whose words are penalised, along with the line's own."""
    brief: bool = False
    """Whether to stop as soon as a full stop is plausible."""


class LineModel:
    """It keeps what it last read, so a call pays only for what differs. Callers take turns on one
    thread of its own, so one that stops reading a stream holds up no other."""

    def __init__(self, runtime: Runtime, path: Path, adapters: Mapping[str, np.ndarray]) -> None:
        self._tokenizer = read_tokenizer(path.with_name("tokenizer.json"))
        self._control = set(self._tokenizer.get_added_tokens_decoder())
        self._llama = Llama(runtime, path, adapters)
        self._cache = KeyValueCache(self._llama.shape)
        self._read: list[int] = []  # the tokens in the cache
        self._thread = ThreadPoolExecutor(1)
        # In eight bits a near tie can fall either way with what the cache held, so answers are
        # kept: the same request always gets the same one.
        self._lines: dict[Request, str] = {}
        self.choice = lru_cache(_KEPT_ANSWERS)(self._choice)

    def line(self, request: Request) -> str:
        return [request.opening, *self.stream(request)][-1]

    def stream(self, request: Request) -> Iterator[str]:
        """The line as it grows. Closing the iterator stops the work."""
        if known := self._lines.get(request):
            yield known
            return
        texts, closed = SimpleQueue[str | None](), threading.Event()

        def write() -> None:
            text = ""
            for text in self._write(request):
                if closed.is_set():
                    return
                texts.put(text)
            self._lines = dict([*self._lines.items(), (request, text)][-_KEPT_ANSWERS:])

        work = self._thread.submit(write)
        work.add_done_callback(lambda _: texts.put(None))
        try:
            yield from iter(texts.get, None)
            work.result()
        finally:
            closed.set()
            work.cancel()

    def _choice(self, prompt: Prompt, texts: tuple[str, ...]) -> int:
        """Which of the texts has the likeliest first token."""
        logits = self._thread.submit(self._logits, *self._tokens(prompt)).result()[0]
        return int(logits[[self._encode(text)[0] for text in texts]].argmax())

    def _write(self, request: Request) -> Iterator[str]:
        prompt, allowed, opening, seed, recent, brief = request
        generator = np.random.default_rng(seed) if seed else None
        asked, given = self._tokens(prompt)
        used = [token for text in recent or () for token in self._encode(text)]
        stops = [self._encode(stop)[0] for stop in (".", ".\n")]
        own: list[int] = []
        undone: set[tuple[int, ...]] = set()  # beginnings whose last token led to a refused word
        text = opening
        while len(own) < _LINE_TOKENS and "\n" not in text:
            logits = self._logits(asked, given + own)[0]
            if recent is not None:
                np.subtract.at(logits, self._words(used + own), _REPETITION_PENALTY)
            if brief and len(own) >= _FEWEST_TOKENS:
                logits[stops] += _END_BONUS
            ranked = _ranked(logits, generator if len(own) < _DRAWN_TOKENS else None)
            # A name can be judged only once it is whole, so then the whole word is taken back.
            refused = own and self._begins_word(ranked[0]) and not allowed(f"{text} ")
            if refused and len(undone) < _REWINDS:
                start = max(n for n, token in enumerate(own) if not n or self._begins_word(token))
                undone.add(tuple(own[: start + 1]))
                own = own[:start]
                text = (opening + self._tokenizer.decode(own)).lstrip(" ")
                continue
            for token in (token for token in ranked if (*own, token) not in undone):
                longer = (opening + self._tokenizer.decode([*own, token])).lstrip(" ")
                if opening and longer[len(opening) :][:1].isalnum():  # "Bo" is not "Bob"
                    continue
                goes_on = longer[len(opening) :].strip()  # a line is more than its opening
                if token not in self._control and goes_on and allowed(longer):
                    own, text = [*own, token], longer
                    break
            else:
                return
            if allowed(f"{text} "):
                yield " ".join(text.split())

    def _begins_word(self, token: int) -> bool:
        return not self._tokenizer.decode([token])[:1].isalnum()

    def _words(self, tokens: list[int]) -> np.ndarray:
        """Not "the" or "with": a sentence that avoids those comes out twisted."""
        words = {token: self._tokenizer.decode([token]).strip().lower() for token in tokens}
        return np.array([t for t in tokens if words[t].isalpha() and words[t] not in FUNCTION], int)

    def _tokens(self, prompt: Prompt) -> tuple[int, list[int]]:
        """The question's length, after which the adapters work, and all the tokens."""
        pieces = list(map(self._encode, prompt))
        return len(pieces[0]), [token for piece in pieces for token in piece]

    def _logits(self, asked: int, tokens: list[int]) -> np.ndarray:
        same = (a == b for a, b in zip(self._read, tokens[:-1], strict=False))
        kept = sum(takewhile(bool, same))
        self._cache.length, self._read = kept, []
        logits = self._llama.read(self._cache, tokens[kept:], adapted_from=asked)
        self._read = tokens
        return logits

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _ranked(logits: np.ndarray, generator: np.random.Generator | None) -> list[int]:
    best = np.argpartition(-logits, _CANDIDATES)[:_CANDIDATES]
    scores = logits[best] - logits.max()
    if generator:
        drawn = 10 + scores + generator.gumbel(size=len(best))
        scores = np.where(scores > -_DRAW_MARGIN, drawn, scores)
    return [int(token) for token in best[np.argsort(-scores, kind="stable")]]
