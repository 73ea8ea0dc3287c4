"""A PyTorch network as a `Model`, so that the one search can drive it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from phototale.networks import Decoder
from phototale.networks.decoders.carrying import CarryingDecoder
from phototale.networks.story_network import StoryNetwork
from phototale.papers.beam_search.beam import Writer
from phototale.papers.planned.language_writer import OnnxLanguageDecoder
from phototale.papers.planned.model import Model
from phototale.papers.planned.onnx_decoder import OnnxDecoder
from phototale.papers.planned.writers import Brief, CarryingWriter, RecurrentWriter
from phototale.papers.training.run import Run


def torch_model(run: Run, network: StoryNetwork) -> Model:
    device = next(network.parameters()).device

    def to_torch(value: Any) -> Any:
        if isinstance(value, list):
            return [to_torch(item) for item in value]
        return torch.from_numpy(value).to(device)

    def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
        @torch.no_grad()
        def call(*arrays: Any) -> Any:
            found = function(*map(to_torch, arrays))
            if isinstance(found, dict):
                return {name: value.float().cpu().numpy() for name, value in found.items()}
            return [value.float().cpu().numpy() for value in found]

        return call

    decoder = network.decoder

    def word_vectors() -> np.ndarray:
        return decoder.word_vectors().detach().cpu().numpy()

    batch = (OnnxLanguageDecoder if run.description.base else OnnxDecoder).batch
    batch *= 8 if device.type == "cuda" and not run.description.base else 1
    plan, writer = on_arrays(network.plan_by_name), writer_of(decoder, on_arrays)
    rest = word_vectors, run.phrases, batch, run.side
    return Model(run.description, run.bridge, plan, writer, *rest)


def writer_of(decoder: Decoder, on_arrays: Callable) -> Callable[[Brief], Writer]:
    """How the search drives it. `on_arrays` makes a function of tensors take NumPy's."""
    if own := getattr(decoder, "writer", None):
        return own(on_arrays)
    if isinstance(decoder, CarryingDecoder):
        opening = on_arrays(lambda *inputs: [decoder.open_sentence(*inputs)])
        return partial(CarryingWriter, opening, decoder.state_size, on_arrays(decoder.step))
    return partial(RecurrentWriter, on_arrays(decoder.step))
