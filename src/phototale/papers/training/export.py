"""From a run to a model folder: graphs without weights, and the weights in float16."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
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
from phototale.papers.beam_search import consensus
from phototale.papers.corpus.manner import CUES, FLAGS
from phototale.papers.corpus.splits import TRAINED
from phototale.papers.planned import side
from phototale.papers.planned.description import Description
from phototale.papers.planned.model import planner_inputs
from phototale.papers.planned.onnx_decoder import (
    OPENING,
    OPENING_INPUTS,
    STEP_INPUTS,
    OnnxDecoder,
)
from phototale.papers.planned.onnx_model import load_planner
from phototale.papers.training.run import Run, write_weights
from phototale.plurals import counted
from phototale.runtime.sessions import Runtime

_PLANNING = "centre", "planner", "manner", "selector", "reader"
_OPTIONAL = consensus.FILE, TRAINED, OPENING, side.FILE, "decoder.onnx", "bridge.safetensors"


def export_run(source: Path, folder: Path, checkpoint: str = "best", force: bool = False) -> None:
    run = Run.open(source)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        if not _is_model(folder):
            raise OutputError(f"{folder}: holds other files; name a new folder for the model")
        if not force:
            raise OutputError(f"{folder}: holds a model; add --force to replace it")
    network = run.network(checkpoint)
    step = network.decoder.step_to_export()
    graphs = {"planner.onnx": _planner_graph(network, run.description)}
    if step:
        example = _step_example(3, run, network)
        traced = _Traced(step, decoder=network.decoder)
        graphs["decoder.onnx"] = _graph(traced, example, STEP_INPUTS, ("scores", "next_state"), 1)
    if isinstance(decoder := network.decoder, CarryingDecoder):
        traced = _Traced(lambda *inputs: [decoder.open_sentence(*inputs)], decoder=decoder)
        graphs[OPENING] = _graph(
            traced, _opening_example(3, decoder), OPENING_INPUTS, ["opened"], 1
        )

    weights = {name: _halved(weight) for name, weight in network.state_dict().items()}
    share = run.logged(checkpoint).get("memory_share", run.description.memory_share)
    description = replace(run.description, memory_share=share)
    # Everything is written and tried elsewhere first, so that a failure leaves an old model whole.
    with writing(folder), TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary)
        for name, graph in graphs.items():
            write_file(scratch / name, graph)
        write_weights(scratch / "weights.safetensors", weights)
        replace(run, folder=scratch, description=description).save()
        _check(scratch, run, network, step)
        names = sorted(file.name for file in scratch.iterdir())
        for name in names:
            check_writable(folder / name)
        for name in names:
            write_file(folder / name, (scratch / name).read_bytes())
        for name in {*_OPTIONAL} - {*names}:  # the old model's would pass for this one's
            (folder / name).unlink(missing_ok=True)
    if run.side and run.side.source.quotes:
        logging.getLogger("phototale").warning(
            f"{folder / side.FILE}: holds sentences of the training stories; "
            "share it only as you may share those"
        )


def _is_model(folder: Path) -> bool:
    try:
        Description.load(folder)
    except ModelError:
        return False
    return (folder / "planner.onnx").exists()


@torch.no_grad()
def _check(folder: Path, run: Run, network: StoryNetwork, step: Callable | None) -> None:
    """Tracing fixes a size without a word, so the graphs are tried on sizes that they never saw."""
    runtime = Runtime(threads=1)
    plan = load_planner(folder, run.description, runtime)
    decoder = OnnxDecoder(folder, run.description, runtime)
    exported = decoder.step() if step else None
    for size in (1, 7):
        inputs = _plan_example(2, size, run.description)
        if centre := network.centre:  # as large as real photos' vectors
            inputs = inputs[0] * centre.scale + centre.mean, *inputs[1:]
        expected = network.plan_by_name(*inputs)
        if not all(_agrees(plan, name, inputs, expected[name]) for name in ("context", "start")):
            raise ModelError(
                f"the planner's graph is wrong for {counted(size, 'photo')}; "
                "does it loop in Python?"
            )
        inputs = _step_example(size, run, network)
        right = not (step and exported) or _agrees(exported, 0, inputs, step(*inputs)[0])
        if isinstance(network.decoder, CarryingDecoder):
            inputs = _opening_example(size, network.decoder)
            right &= _agrees(
                decoder.opening()[0], 0, inputs, network.decoder.open_sentence(*inputs)
            )
        if not right:
            raise ModelError(
                f"the decoder's graph is wrong for {size} rows; does it loop in Python?"
            )


def _agrees(graph: Callable, output: object, inputs: Sequence[Tensor], expected: Tensor) -> bool:
    try:
        found = graph(*(x.numpy() for x in inputs))[output]
        limit = 0.02 * expected[expected.isfinite()].abs().max().item() + 1e-4
        return np.allclose(found, expected.numpy(), rtol=0, atol=limit)
    except Exception:  # ONNX Runtime's errors share no base
        return False


def _plan_example(stories: int, slots: int, description: Description) -> tuple[Tensor, ...]:
    generator, selects = torch.Generator().manual_seed(0), description.distractors is not None
    photos = 2 * slots - 1 if selects else slots
    vectors = torch.randn(stories, photos, description.features.width, generator=generator)
    visible, lengths = torch.ones(stories, photos, dtype=torch.bool), torch.full((stories,), slots)
    inputs = [vectors, visible, lengths, torch.zeros(stories, slots, len(FLAGS))]
    if bags := description.side:
        inputs.append(
            torch.randint(3, (stories, slots, bags.items, bags.longest), generator=generator)
        )
    if selects:
        inputs += [torch.full((stories,), photos), visible[:, None].repeat(1, slots, 1)]
    return tuple(inputs)


def _step_example(rows: int, run: Run, network: StoryNetwork) -> tuple[Tensor, ...]:
    width, decoder = run.recipe.planner.width, network.decoder
    size = decoder.state_size if isinstance(decoder, CarryingDecoder) else width
    words, cues = torch.arange(rows) % 3, torch.zeros(rows, CUES, dtype=torch.int64)
    return words, *_noise(rows, size, width), cues


def _opening_example(rows: int, decoder: CarryingDecoder) -> tuple[Tensor, ...]:
    return *_noise(rows, decoder.state_size, decoder.width, decoder.width), torch.arange(rows) == 1


def _noise(rows: int, *widths: int) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(rows, width, generator=generator).tanh() for width in widths]


def _halved(weight: Tensor) -> Tensor:
    """Matrices go to float16. Vectors are small, and a batch norm's variance may not fit."""
    return weight.half() if weight.dim() > 1 else weight


class _Traced(nn.Module):
    """A function, with only the modules that it uses, under their names in the network."""

    def __init__(self, function: Callable[..., Any], **parts: nn.Module | None) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        found = self.function(*inputs)
        return tuple(found.values() if isinstance(found, dict) else found)


def _planner_graph(network: StoryNetwork, description: Description) -> bytes:
    example = _plan_example(3, 5, description)
    parts = {name: getattr(network, name) for name in _PLANNING}
    outputs = list(network.plan_by_name(*example))
    traced = _Traced(network.plan_by_name, **parts)
    return _graph(traced, example, planner_inputs(description), outputs, 2)


def _graph(
    module: _Traced,
    example: tuple[Tensor, ...],
    inputs: Sequence[str],
    outputs: Sequence[str],
    axes: int,
) -> bytes:
    """The first `axes` axes of each input may have any size, and so may every axis of a mask."""
    free = (x.dim() if x.dtype == torch.bool else min(axes, x.dim()) for x in example)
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
                input_names=inputs,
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
    for item in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _forget_origins(attribute.g)
