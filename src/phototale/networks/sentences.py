"""What a sentence decoder learns from."""

from dataclasses import dataclass

from torch import Tensor


@dataclass
class Sentences:
    words: Tensor
    """(stories, slots, longest): each sentence and then END, padded with END."""
    sizes: Tensor
    """(stories, slots): each sentence's words, END included. Zero past the story's length."""
    cues: Tensor
    """(stories, slots, CUES): words that the photo suggests, padded with END."""
