"""Stories as tensors: batches, with their hidden slots, noise, cue words and manner flags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from phototale.networks.baselines.selectors import Candidates
from phototale.networks.decoders.base import Sentences
from phototale.papers.corpus.albums import Distractors, Mix, albums_of, generator_of
from phototale.papers.corpus.manner import CUES, FLAGS, manner_of
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import END, Vocabulary
from phototale.papers.planned.side import Side
from phototale.papers.training.recipe import Recipe
from phototale.vision.bridge import Bridge

_SUGGESTED = 24  # cue words kept for each photo, best first
_UNCUED = 0.4  # the share of unprompted stories taught with no cue words at all
_UNFLAGGED = 0.12  # the share with no manner flags; a flag also goes unset alone, twice as often


@dataclass
class Batch:
    vectors: Tensor
    """(stories, slots, features): each slot's own photo, hidden or not."""
    visible: Tensor
    lengths: Tensor
    manner: Tensor
    sentences: Sentences
    stories: Sequence[Example] = ()
    references: Sequence[Sequence[Sequence[str]]] = ()
    """By story and slot: every sentence that this split holds for that photo."""
    bags: Tensor | None = None
    """(stories, slots, items, longest): the side inputs."""
    album: Candidates | None = None
    """What a selector is given in place of `vectors`."""

    def planned(self) -> tuple[Tensor, ...]:
        """The arguments of `StoryNetwork.plan`."""
        if album := self.album:
            choice = album.counts, album.allowed
            return album.vectors, album.visible, self.lengths, self.manner, *choice
        bags = () if self.bags is None else (self.bags,)
        return self.vectors, self.visible, self.lengths, self.manner, *bags

    def to(self, device: torch.device) -> "Batch":
        return _changed(self, lambda tensor: tensor.to(device))

    def repeated(self, times: int) -> "Batch":
        batch = _changed(self, lambda tensor: torch.cat([tensor] * times))
        return replace(
            batch, stories=[*self.stories] * times, references=[*self.references] * times
        )

    def blinded(self) -> "Batch":
        """With every photo hidden."""
        album = self.album and replace(self.album, visible=torch.zeros_like(self.album.visible))
        sentences = replace(self.sentences, cues=torch.full_like(self.sentences.cues, END))
        visible = torch.zeros_like(self.visible)
        return replace(self, visible=visible, sentences=sentences, album=album)


def _changed(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(value, Batch | Candidates | Sentences):
        return replace(value, **{k: _changed(v, change) for k, v in vars(value).items()})
    return change(value) if isinstance(value, Tensor) else value


class Batches:
    def __init__(
        self,
        stories: Sequence[Example],
        store: FeatureStore,
        vocabulary: Vocabulary,
        bridge: Bridge | None,
        recipe: Recipe,
        side: Side | None = None,
    ) -> None:
        self.stories = list(stories)
        self.vocabulary, self._bridge, self.recipe = vocabulary, bridge, recipe
        photos = list(dict.fromkeys(photo for story in stories for photo in story.photos))
        self._rows = {photo: row for row, photo in enumerate(photos)}
        self._vectors, self.features = store.read(photos), store.features.width
        self._suggested = np.full((len(photos), _SUGGESTED), END)
        self._distractors = Distractors(stories) if recipe.selector.kind else None
        self.references: dict[str, list[str]] = {}
        """Each photo's sentences."""
        for story in stories:
            for photo, sentence in zip(story.photos, story.sentences, strict=False):
                self.references.setdefault(photo, []).append(sentence)
        from_text, self._bags = store.features.source == "captions", None
        if side:
            # By album too, since a source may have to pass over what a story's own album says.
            pairs = list(dict.fromkeys((p, story.album) for story in stories for p in story.photos))
            found = side.bags(self.vectors([p for p, _ in pairs]), from_text, [a for _, a in pairs])
            self._bags = dict(zip(pairs, found, strict=True))
        if bridge:
            for start in range(0, len(photos), 1024):
                part = slice(start, start + 1024)
                if recipe.data.guided:
                    appeal = bridge.appeal(bridge.chances(self._vectors[part], from_text))
                    best, words = torch.from_numpy(appeal).topk(min(_SUGGESTED, len(vocabulary)))
                    self._suggested[part, : words.shape[1]] = words.where(best > 0, END).numpy()
                self._vectors[part] = bridge.cross(self._vectors[part], from_text)
        self.sample = self._vectors[:: 1 + len(photos) // 10_000].astype(np.float32)
        """Enough of the vectors to find their mean and spread."""
        self._mean = self.sample.mean(0) if recipe.planner.centred and not bridge else 0

    def __len__(self) -> int:
        return len(self.stories)

    def vectors(self, photos: Sequence[str]) -> np.ndarray:
        """As the network reads them."""
        return self._vectors[[self._rows[photo] for photo in photos]]

    def size(self, index: int) -> int:
        """The words that a story is scored on."""
        longest = self.recipe.data.longest
        return sum(min(len(s.split()), longest) + 1 for s in self.stories[index].sentences)

    def word_counts(self) -> np.ndarray:
        sentences = (sentence for story in self.stories for sentence in story.sentences)
        words = [
            word for sentence in sentences for word in (*self.vocabulary.encode(sentence), END)
        ]
        return np.bincount(words, minlength=len(self.vocabulary))

    def grounded(self, story: Example) -> list[float]:
        """For each sentence, from 0 to 1, how far it speaks of what its photo shows."""
        if self._bridge is None:
            return [0.0] * len(story.sentences)
        said = [self._cue_words(self.vocabulary.encode(s)) for s in story.sentences]
        if not story.photos:
            return [0.35 * bool(words) for words in said]
        shown = self._suggested[[self._rows[photo] for photo in story.photos], :12]
        return [min(1, 0.7 * len(set(a) & set(b))) for a, b in zip(said, shown, strict=True)]

    def batch(
        self, indices: Sequence[int], rng: np.random.Generator | None = None, hidden: int = 0
    ) -> Batch:
        """`hidden` slots are hidden in each story. With `rng`, a batch to train on. Without it, a
        story is the same each time, and nothing of a sentence but its place is given away."""
        stories = [self.stories[index] for index in indices]
        shape = len(stories), max(len(story.sentences) for story in stories)
        vectors = np.zeros((*shape, self.features), np.float32)
        visible = np.zeros(shape, bool)
        manner = np.zeros((*shape, len(FLAGS)), np.float32)
        words = np.full((*shape, self.recipe.data.longest + 1), END)
        sizes, cues = np.zeros(shape, np.int64), np.full((*shape, CUES), END)
        for row, story in enumerate(stories):
            length = len(story.sentences)
            photos = [self._rows[photo] for photo in story.photos]
            shown = self._shown(story, hidden, rng)
            visible[row, :length] = shown & bool(photos)
            vectors[row, : len(photos)] = self._vectors[photos]
            encoded = [self.vocabulary.encode(s)[: words.shape[2] - 1] for s in story.sentences]
            for slot, ids in enumerate(encoded):
                words[row, slot, : len(ids)], sizes[row, slot] = ids, len(ids) + 1
            if not self.recipe.data.guided:
                continue
            manner[row, :length] = manner_of(story.sentences) * _flags_kept(length, rng)
            prompted = rng is not None and rng.random() < self.recipe.data.prompted
            if self._bridge is None or (rng and not prompted and rng.random() < _UNCUED):
                continue
            for slot in np.flatnonzero(shown).tolist():
                suggested = self._suggested[photos[slot]].tolist() if photos else []
                chosen = suggested[:CUES]
                if rng and prompted:
                    chosen = self._cues(encoded[slot], suggested, rng)
                    used = set(chosen) & set(self._cue_words(encoded[slot]))
                    manner[row, slot, FLAGS.index("cued")] = 1 if used else -1
                cues[row, slot, : len(chosen)] = chosen
        if rng and self.recipe.data.noise:
            vectors -= self._mean
            spread = self.recipe.data.noise * np.sqrt((vectors**2).mean(-1, keepdims=True))
            vectors += spread * rng.standard_normal(vectors.shape, np.float32)
            vectors /= np.float32(np.hypot(1, self.recipe.data.noise))
            vectors += self._mean
        lengths = np.array([len(story.sentences) for story in stories])
        arrays = vectors, visible, lengths, manner, words[..., : sizes.max()], sizes, cues
        vectors_, visible_, lengths_, manner_, *sentences = map(torch.from_numpy, arrays)
        references = [
            [self.references[photo] for photo in story.photos] or [[s] for s in story.sentences]
            for story in stories
        ]
        batch = Batch(
            vectors_, visible_, lengths_, manner_, Sentences(*sentences), stories, references
        )
        batch.bags, batch.album = self._side(stories, visible), self._album(batch, rng)
        return batch

    def _side(self, stories: Sequence[Example], visible: np.ndarray) -> Tensor | None:
        if self._bags is None:
            return None
        bags = np.full((*visible.shape, self.recipe.side.items, self.recipe.side.longest), END)
        for row, slot in np.argwhere(visible):
            bags[row, slot] = self._bags[stories[row].photos[slot], stories[row].album]
        return torch.from_numpy(bags)

    def _album(self, batch: Batch, rng: np.random.Generator | None) -> Candidates | None:
        if self._distractors is None:
            return None
        mixes = []
        for story in batch.stories:
            generator = rng or generator_of(story)
            others = self._distractors.draw(story, self.recipe.selector.distractors, generator)
            mixes.append(Mix.of(self.vectors(others), len(story.sentences), generator))
        arrays = albums_of(batch.vectors.numpy(), batch.visible.numpy(), mixes)
        return Candidates(*map(torch.from_numpy, arrays))

    def _shown(self, story: Example, hidden: int, rng: np.random.Generator | None) -> np.ndarray:
        hiding, length = self.recipe.hiding, len(story.sentences)
        shown = rng.random(length) >= hiding.share if rng else np.ones(length, bool)
        if rng or hidden:
            shown[(rng or generator_of(story)).permutation(length)[: min(hidden, length - 1)]] = (
                False
            )
        return shown & (rng is None or rng.random() >= hiding.whole)

    def _cues(
        self, sentence: list[int], suggested: list[int], rng: np.random.Generator
    ) -> list[int]:
        """One or two visible things that the sentence does mention, among others that the photo
        suggests. So the decoder learns to use some of its cues, and to pass over the rest."""
        assert self._bridge is not None
        tellable = self._bridge.tellable
        said = self._cue_words(sentence)
        said.sort(key=lambda word: (word not in suggested, -tellable[word]))
        used = [word for word in said[:2] if word in suggested or tellable[word] > 0.12]
        others = [word for word in suggested if word not in said and word != END]
        chosen = (used + others)[: CUES if rng.random() < 0.7 else CUES - 1]
        return [chosen[index] for index in rng.permutation(len(chosen))]

    def _cue_words(self, sentence: list[int]) -> list[int]:
        assert self._bridge is not None
        stems = dict.fromkeys(self.vocabulary.stems[sentence].tolist())
        return [word for word in stems if self._bridge.tellable[word]]


def _flags_kept(length: int, rng: np.random.Generator | None) -> np.ndarray:
    kept = np.zeros((length, len(FLAGS)), bool)
    if rng and rng.random() >= _UNFLAGGED:
        kept = rng.random(kept.shape) >= 2 * _UNFLAGGED
    kept[:, [FLAGS.index("opens"), FLAGS.index("closes")]] = True
    return kept
