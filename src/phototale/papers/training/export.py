"""From a run to a model folder: graphs without weights, and the weights in float16."""

import logging
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxscript import opset18
from torch import Tensor, nn
from torch.export._patches import (
    register_gru_while_loop_decomposition,
    register_lstm_while_loop_decomposition,
)

from phototale.errors import ModelError, OutputError
from phototale.files import check_writable, write_file, writing
from phototale.networks.decoders.carrying import CarryingDecoder
from phototale.networks.story_network import StoryNetwork
from phototale.papers.beam_search.consensus import PHRASES
from phototale.papers.corpus.manner import CUES, FLAGS
from phototale.papers.corpus.splits import TRAINED
from phototale.papers.planned.description import Description
from phototale.papers.planned.side import SIDE
from phototale.papers.training.run import Run, write_weights
from phototale.plurals import counted
from phototale.runtime.sessions import Runtime
from phototale.runtime.weights import read_arrays
from phototale.vision.bridge import BRIDGE

_PLANNING = "centre", "planner", "manner", "selector", "reader"
_OPTIONAL = PHRASES, TRAINED, SIDE, BRIDGE, "decoder.onnx", "opening.onnx"


def export_run(source: Path, folder: Path, checkpoint: str = "best", force: bool = False) -> None:
    run = Run.open(source)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        if not _is_model(folder):
            raise OutputError(f"{folder}: holds other files; name a new folder for the model")
        if not force:
            raise OutputError(f"{folder}: holds a model; add --force to replace it")
    network = run.network(checkpoint)
    traced = _to_trace(run, network)
    # Vectors are small, and a batch norm's variance may not fit in float16.
    weights = {name: w.half() if w.dim() > 1 else w for name, w in network.state_dict().items()}
    share = run.logged(checkpoint).get("memory_share", run.description.memory_share)
    description = replace(run.description, memory_share=share)
    # Everything is written and tried elsewhere first, so that a failure leaves an old model whole.
    with writing(folder), TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary)
        write_weights(scratch / "weights.safetensors", weights)
        for name, module in traced.items():
            write_file(scratch / name, _graph(module))
            _check(scratch / name, module)
        replace(run, folder=scratch, description=description).save()
        names = sorted(file.name for file in scratch.iterdir())
        for name in names:
            check_writable(folder / name)
        for name in names:
            write_file(folder / name, (scratch / name).read_bytes())
        for name in {*_OPTIONAL} - {*names}:  # the old model's would pass for this one's
            (folder / name).unlink(missing_ok=True)
    if run.side and run.side.quotes:
        logging.getLogger("phototale").warning(
            f"{folder / SIDE}: holds sentences of the training stories; "
            "share it only as you may share those"
        )


def _is_model(folder: Path) -> bool:
    try:
        Description.load(folder)
    except ModelError:
        return False
    return (folder / "planner.onnx").exists()


class _Traced(nn.Module):
    """A function, with only the modules that it uses, under their names in the network.

    `example` gives its inputs by name for some number of slots or rows. The first `axes` axes of
    each may have any size, and so may every axis of a mask.
    """

    def __init__(
        self,
        function: Callable[..., dict[str, Tensor]],
        example: Callable[[int], dict[str, Tensor]],
        axes: int,
        **parts: nn.Module | None,
    ) -> None:
        super().__init__()
        self.function, self.example, self.axes = function, example, axes
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(*inputs).values())


def _to_trace(run: Run, network: StoryNetwork) -> dict[str, _Traced]:
    """By file."""
    decoder, width = network.decoder, run.recipe.planner.width
    size = decoder.state_size if isinstance(decoder, CarryingDecoder) else width
    parts = {name: getattr(network, name) for name in _PLANNING}
    example = partial(_plan_example, run.description, network)
    traced = {"planner.onnx": _Traced(network.plan_by_name, example, 2, **parts)}

    def step_example(rows: int) -> dict[str, Tensor]:
        words, cues = torch.arange(rows) % 3, torch.zeros(rows, CUES, dtype=torch.int64)
        return {"words": words, **_noise(rows, state=size, context=width), "cues": cues}

    def opening_example(rows: int) -> dict[str, Tensor]:
        noise = _noise(rows, state=size, start=width, context=width)
        return noise | {"first": torch.arange(rows) == 1}

    if step := decoder.step_to_export():
        named = lambda *x: dict(zip(("scores", "next_state"), step(*x), strict=True))  # noqa: E731
        traced["decoder.onnx"] = _Traced(named, step_example, 1, decoder=decoder)
    if isinstance(decoder, CarryingDecoder):
        opened = lambda *x: {"opened": decoder.open_sentence(*x)}  # noqa: E731
        traced["opening.onnx"] = _Traced(opened, opening_example, 1, decoder=decoder)
    return traced


def _plan_example(description: Description, network: StoryNetwork, slots: int) -> dict[str, Tensor]:
    generator, selects = torch.Generator().manual_seed(0), description.distractors is not None
    stories, photos = (slots + 1) // 2, 2 * slots - 1 if selects else slots
    vectors = torch.randn(stories, photos, description.features.width, generator=generator)
    if centre := network.centre:  # as large as real photos' vectors
        vectors = vectors * centre.scale + centre.mean
    visible, lengths = torch.ones(stories, photos, dtype=torch.bool), torch.full((stories,), slots)
    inputs = {"vectors": vectors, "visible": visible, "lengths": lengths}
    inputs["manner"] = torch.zeros(stories, slots, len(FLAGS))
    if bags := description.side:
        shape = stories, slots, bags.items, bags.longest
        inputs["bags"] = torch.randint(3, shape, generator=generator)
    if selects:
        inputs["counts"] = torch.full((stories,), photos)
        inputs["allowed"] = visible[:, None].repeat(1, slots, 1)
    return inputs


def _noise(rows: int, **widths: int) -> dict[str, Tensor]:
    generator = torch.Generator().manual_seed(0)
    return {name: torch.randn(rows, n, generator=generator).tanh() for name, n in widths.items()}


@torch.no_grad()
def _check(path: Path, module: _Traced) -> None:
    """Tracing fixes a size without a word, so a graph is tried on sizes that it never saw."""
    weights = read_arrays(path.with_name("weights.safetensors"))
    graph = Runtime(threads=1).open(path, weights=weights)
    for size in (1, 7):
        inputs, right = module.example(size).values(), False
        expected = module(*inputs)[:2]  # the rest is a planner's work, which no story depends on
        with suppress(Exception):  # ONNX Runtime's errors share no base
            right = all(map(_agrees, graph(*(x.numpy() for x in inputs)), expected))
        if not right:
            raise ModelError(
                f"the {path.stem}'s graph is wrong for {counted(size, 'photo')}; "
                "does it loop in Python?"
            )


def _agrees(found: np.ndarray, expected: Tensor) -> bool:
    limit = 0.02 * expected[expected.isfinite()].abs().max().item() + 1e-4
    return np.allclose(found, expected.numpy(), rtol=0, atol=limit)


def _graph(module: _Traced) -> bytes:
    named = module.example(5)
    example = tuple(named.values())
    outputs = list(module.function(*example))
    free = (x.dim() if x.dtype == torch.bool else min(module.axes, x.dim()) for x in example)
    sizes = tuple(dict.fromkeys(range(count), torch.export.Dim.DYNAMIC) for count in free)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        # Without the decompositions, an RNN's output keeps the example's number of slots.
        with (
            warnings.catch_warnings(),
            torch.no_grad(),
            register_gru_while_loop_decomposition(),
            register_lstm_while_loop_decomposition(),
        ):
            warnings.simplefilter("ignore")
            program = torch.onnx.export(
                module.eval(),
                example,
                input_names=list(named),
                output_names=outputs,
                dynamic_shapes=(sizes,),
                dynamo=True,
                custom_translation_table={torch.ops.aten.sym_stride.int: _stride},
                optimize=False,  # which keeps the weights' names
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(
            f"the network cannot be exported for any number of photos: {cause}"
        ) from error
    assert program is not None
    model = program.model_proto
    stored = module.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in stored:
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="weights.safetensors")
    _forget_origins(model.graph)
    return model.SerializeToString()


def _stride(tensor: Any, dim: int) -> Any:
    """Within a loop, the exporter may read a free size off a stride, for which ONNX has no word."""
    return opset18.ReduceProd(opset18.Shape(tensor, start=dim + 1), keepdims=0)


def _forget_origins(graph: onnx.GraphProto) -> None:
    """The exporter notes a stack trace, with this machine's paths, on every node."""
    values = *graph.value_info, *graph.input, *graph.output, *graph.initializer
    for item in (graph, *graph.node, *values):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _forget_origins(attribute.g)
