"""The batched beam search beside one sentence at a time, with `compact`'s network in float32.

python benchmarks/search.py VIST FEATURES [SPLIT]
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

from phototale.narrators.folders import model_folder
from phototale.networks import Decoder
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.manner import CUES, manner
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import END, UNKNOWN
from phototale.papers.planned.split import tell_split
from phototale.papers.training.predict import Request, open_model, sequences_of
from phototale.papers.training.run import Run

BEAM = 3


@torch.no_grad()
def one_sentence(decoder: Decoder, context: torch.Tensor, start: torch.Tensor) -> list[int]:
    """As AREL's does, it sorts the whole vocabulary at each step and ranks in Python.
    Unlike AREL's, it stops when its beams have ended."""
    beams, states, done = [(0.0, [])], start[None], []
    while beams:
        last = torch.tensor([words[-1] if words else END for _, words in beams])
        cues = torch.zeros(len(beams), CUES, dtype=torch.long)
        scores, states = decoder.step(last, states, context.expand(len(beams), -1), cues)
        scores[:, UNKNOWN] = scores[range(len(beams)), last] = -torch.inf
        if len(beams[0][1]) >= 30:
            scores[:, END + 1 :] = -torch.inf
        best, words = scores.sort(1, descending=True)
        found = [
            (total + best[row, rank].item(), row, [*so_far, words[row, rank].item()])
            for row, (total, so_far) in enumerate(beams)
            for rank in range(BEAM)
            if best[row, rank].isfinite()
        ]
        found = sorted(found, reverse=True)[: BEAM - len(done)]
        done += [(total / len(s), s[:-1]) for total, _, s in found if s[-1] == END]
        beams = [(total, s) for total, _, s in found if s[-1] != END]
        states = states[[row for _, row, s in found if s[-1] != END]]
    return max(done)[1]


request = Request(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
store, model = FeatureStore(request.features), open_model("compact")
stories = sequences_of(request, store)
began = time.perf_counter()
ours = [told.sentences for told in tell_split(model, stories, store, Search(BEAM))]
batched = time.perf_counter() - began

network = Run.open(model_folder("compact")).network()
began, theirs = time.perf_counter(), []
for story in stories:
    count = len(story.photos)
    vectors = torch.from_numpy(model.bridge.cross(store.read(story.photos), True))[None]
    flags = np.array([[manner(opens=n == 0, closes=n == count - 1) for n in range(count)]])
    visible = torch.ones(1, count, dtype=torch.bool)
    with torch.no_grad():
        plan = network.plan(vectors, visible, torch.tensor([count]), torch.from_numpy(flags))
    slots = zip(plan.context[0], plan.start[0], strict=True)
    found = (one_sentence(network.decoder, *slot) for slot in slots)
    theirs.append(tuple(map(model.vocabulary.decode, found)))
single = time.perf_counter() - began
same = sum(a == b for a, b in zip(ours, theirs, strict=True))
print(
    f"{len(stories)} albums: singly {single:.1f} s; ours {batched:.1f} s: {single / batched:.1f}x"
)
print(f"{same} stories are the same")
