"""A PyTorch network as a `Model`, so that the one search can drive it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from phototale.networks import Decoder
from phototale.networks.decoders.carrying import CarryingDecoder
from phototale.networks.story_network import StoryNetwork
from phototale.papers.beam_search.beam import Writer
from phototale.papers.planned.model import Model
from phototale.papers.planned.writers import Brief, CarryingWriter, RecurrentWriter
from phototale.papers.training.run import Run


def torch_model(run: Run, network: StoryNetwork) -> Model:
    device = next(network.parameters()).device

    def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
        @torch.no_grad()
        def call(*arrays: Any) -> Any:
            found = function(*(torch.from_numpy(array).to(device) for array in arrays))
            if isinstance(found, dict):
                return {name: value.float().cpu().numpy() for name, value in found.items()}
            return [value.float().cpu().numpy() for value in found]

        return call

    plan, writer = on_arrays(network.plan_by_name), writer_of(network.decoder, on_arrays)
    words, on_gpu = network.decoder.word_vectors().detach().cpu().numpy(), device.type == "cuda"
    return Model(run.description, run.bridge, plan, writer, words, run.phrases, run.side, on_gpu)


def writer_of(decoder: Decoder, on_arrays: Callable) -> Callable[[Brief], Writer]:
    """How the search drives it. `on_arrays` makes a function of tensors take NumPy's."""
    if own := getattr(decoder, "writer", None):
        return own(on_arrays)
    if isinstance(decoder, CarryingDecoder):
        opening = on_arrays(lambda *inputs: [decoder.open_sentence(*inputs)])
        return partial(CarryingWriter, opening, decoder.state_size, on_arrays(decoder.step))
    return partial(RecurrentWriter, on_arrays(decoder.step))
