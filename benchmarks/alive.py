"""Whether a planner's memory and attention do any work, on one sequence of each album.

python benchmarks/alive.py STORIES FEATURES MODEL...

FEATURES may hold real photos, from `phototale embed STORIES --encoder siglip`.
"""

import sys
from pathlib import Path

import numpy as np

from phototale.narrators.folders import model_folder
from phototale.networks.blocks.central_idea import CentralIdea
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.planned.split import tell_split
from phototale.papers.training.predict import Request, sequences_of
from phototale.papers.training.run import Run
from phototale.papers.training.spread import spreads
from phototale.papers.training.torch_model import torch_model

request = Request(Path(sys.argv[1]), Path(sys.argv[2]))
store = FeatureStore(request.features)
stories = sequences_of(request, store)[:128]

for name in sys.argv[3:]:
    run = Run.open(model_folder(name))
    network, seen = run.network(), []
    model, search = torch_model(run, network), run.description.preset("benchmark")
    with network.planner.register_forward_pre_hook(lambda _, inputs, to=seen: to.append(inputs)):
        own = tell_split(model, stories, store, search)
    figures = spreads(network.planner, *seen[0])
    for block, weights in network.planner(*seen[0]).work.items():
        if block in ("imagining", "telling"):
            received = weights.mean(1).detach().numpy()  # (albums, places)
            leads = np.bincount(received.argmax(1), minlength=received.shape[1])
            print(name, block, "attention by place:", received.mean(0).round(2), "leads:", leads)
    for idea in (block for block in network.modules() if isinstance(block, CentralIdea)):
        with idea.register_forward_hook(lambda _, __, out: (out[0].roll(1, 0), out[1])):
            other = tell_split(model, stories, store, search)
        changed = np.array([s.sentences for s in own]) != np.array([s.sentences for s in other])
        figures |= {"stories_changed": changed.any(1).mean(), "sentences_changed": changed.mean()}
    print(name, len(stories), "albums:", ", ".join(f"{k} {v:.2f}" for k, v in figures.items()))
