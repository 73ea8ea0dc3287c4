import logging

import numpy as np
import pytest
import torch
import toys
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from phototale.errors import ModelError, OptionError, OutputError
from phototale.narrators.folders import SHIPPED
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.manner import FLAGS
from phototale.papers.corpus.readers import read_stories
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.planned.onnx_model import load_model
from phototale.papers.planned.split import tell_split
from phototale.papers.planned.writers import Brief
from phototale.papers.training import export
from phototale.papers.training.export import export_run
from phototale.papers.training.loop import train
from phototale.papers.training.torch_model import torch_model
from phototale.runtime import sessions
from phototale.runtime.sessions import Runtime


def tiny_language_model(folder, kind):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=285, special_tokens=["<s>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator([" " + toys.sentence(thing) for thing in toys.THINGS], trainer)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>")
    wrapped.save_pretrained(folder)
    sizes = {"vocab_size": 285, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    if kind == "llama":
        sizes |= {"intermediate_size": 96, "num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(kind, initializer_range=0.1, **sizes)
    transformers.set_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return ["planner.pretrained=", f"decoder.base={folder}", "decoder.rank=4", "data.noise=0"]


def told(model, toy, search):
    stories = read_stories(toy.stories)[:8]
    return [
        each.sentences for each in tell_split(model, stories, FeatureStore(toy.features), search)
    ]


def scores_along(model, brief, told_before):
    """Two stories' scores as their beams fork, deep into a long story."""
    writer = model.writer(brief)
    for slot in range(len(told_before) + 1):
        found = [writer.begin(slot, np.array([0, 1]), [told_before[:slot]] * 2)]
        found.append(writer.step(np.array([0, 0, 1]), np.array([2, 3, 4])))
        found.append(writer.step(np.array([1, 2]), np.array([5, 6])))
    return np.vstack(found)


@pytest.fixture(scope="module")
def shipped_planner():
    """Both shipped recipes have one planner, and a graph holds no weights, so it is traced once."""
    graphs, trace = [], export._graph

    def once(module):
        if not hasattr(module, "planner"):
            return trace(module)
        if not graphs:
            graphs.append(trace(module))
        return graphs[0]

    return once


@pytest.mark.parametrize("name", ["xe-ss", "hlst-hierarchy", "compact", "fluent"])
def test_onnx_agrees_with_pytorch(name, captioned_toy, shipped_planner, tmp_path, monkeypatch):
    if name in SHIPPED:
        monkeypatch.setattr(export, "_graph", shipped_planner)
    monkeypatch.setattr(sessions, "cache_folder", lambda part="": tmp_path / "cache")
    notices = []  # transformers logs what is deprecated
    monkeypatch.setattr(logging.Logger, "warning_once", lambda _, text, *a: notices.append(text))
    changes = tiny_language_model(tmp_path / "lm", "llama") if name == "fluent" else []
    run = train(toys.recipe(name, *changes), captioned_toy.inputs, tmp_path / "run")
    export_run(run.folder, tmp_path / "model")
    exported = load_model(tmp_path / "model", Runtime(precision="float32"))
    original = torch_model(run, run.network())

    share = exported.description.memory_share
    assert share == run.logged().get("memory_share") and bool(share) == (name in SHIPPED)

    rng = np.random.default_rng(0)
    for lengths in (np.array([1]), np.array([11, 4])):
        shape = len(lengths), lengths.max()
        visible = (np.arange(shape[1]) < lengths[:, None]) & (rng.random(shape) < 0.8)
        vectors, manner = (
            rng.normal(size=(*shape, n)).astype("f") for n in (toys.WIDTH, len(FLAGS))
        )
        expected, found = (m.plan(vectors, visible, lengths, manner) for m in (original, exported))
        assert list(found) == list(expected)
        for part in expected:
            np.testing.assert_allclose(found[part], expected[part], atol=0.02)

    brief = Brief(
        expected["context"], expected["start"], lambda story, _: np.array([4, 5 * story, 0])
    )
    before = [(2, 3, 4), (5,), (6, 7)] * 3
    reference = scores_along(original, brief, before)
    np.testing.assert_allclose(scores_along(exported, brief, before), reference, atol=0.02)
    quantised = load_model(tmp_path / "model", Runtime(precision="int8"))
    np.testing.assert_allclose(scores_along(quantised, brief, before), reference, atol=0.15)
    np.testing.assert_allclose(exported.word_vectors, original.word_vectors, atol=0.02)
    assert told(exported, captioned_toy, Search()) == told(original, captioned_toy, Search())
    if name == "compact":
        search = Search(consensus=1.0)
        assert told(exported, captioned_toy, search) == told(original, captioned_toy, search)
        assert told(exported, captioned_toy, search) != told(exported, captioned_toy, Search())
    else:
        with pytest.raises(OptionError, match="no table of phrases"):
            told(exported, captioned_toy, Search(consensus=1.0))

    assert not [notice for notice in notices if "deprecated" in notice]
    assert b"site-packages" not in (tmp_path / "model" / "planner.onnx").read_bytes()
    with pytest.raises(OutputError, match="--force"):
        export_run(run.folder, tmp_path / "model")


def test_a_graph_that_is_right_only_at_the_traced_size_is_refused(tmp_path):
    def example(rows):
        return {"x": torch.ones(rows, 2)}

    fixed = export._Traced(lambda x: {"y": 5 * x}, example, 1)
    (path := tmp_path / "planner.onnx").write_bytes(export._graph(fixed))
    export.write_weights(tmp_path / "weights.safetensors", {})
    export._check(path, fixed)
    with pytest.raises(ModelError, match="the planner's graph is wrong for 1 photo;"):
        export._check(path, export._Traced(lambda x: {"y": len(x) * x}, example, 1))


def test_any_causal_language_model_trains_and_predicts(captioned_toy, tmp_path):
    changes = [
        *tiny_language_model(tmp_path / "lm", "gpt2"),
        "training.epochs=12",
        "data.prompted=0",
    ]
    run = train(toys.recipe("fluent", *changes), captioned_toy.inputs, tmp_path / "run")
    found = told(torch_model(run, run.network()), captioned_toy, Search(cues=1))
    expected = [story.sentences for story in read_stories(captioned_toy.stories)[:8]]
    pairs = [
        a == b
        for mine, theirs in zip(found, expected, strict=True)
        for a, b in zip(mine, theirs, strict=True)
    ]
    assert np.mean(pairs) > 0.8
    with pytest.raises(ModelError, match="only plain Llama"):
        export_run(run.folder, tmp_path / "model")
