import json
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_models import ADAPTED, RANK

from phototale import DataError, OptionError, Storyteller
from phototale.observant.lines import LineModel
from phototale.observant.model import Graphs, load_adapters
from phototale.observant.teaching import frozen as module
from phototale.observant.teaching import loop
from phototale.observant.teaching.albums import read_albums
from phototale.observant.teaching.loop import Settings, train
from phototale.observant.teaching.network import WriterNetwork
from phototale.observant.writer import _prompt
from phototale.runtime.llama import KeyValueCache, Llama
from phototale.runtime.sessions import Runtime

THINGS = ["dog", "boat", "lake", "cake", "bridge", "horse", "crowd", "sun", "beach", "kite", "tree"]


def story(thing="dog", **changes):
    moments = [{"description": f"a {thing}", "sentence": "We joined the crowd."}]
    return {"about": "a day at the beach", "title": "A Red Kite", "moments": moments} | changes


def write(path, stories):
    path.write_text("".join(json.dumps(each) + "\n" for each in stories), "utf-8")
    return path


def losses(folder):
    return [float(line) for line in (folder / "losses.txt").read_text().split()]


def test_the_network_is_the_graph_with_adapters_on_the_answer_alone(tiny):
    rng = np.random.default_rng(0)
    question, *answers = (rng.integers(8, 400, n).tolist() for n in (30, 9, 6))
    adapters, runtime = load_adapters(tiny.folder), Runtime(1, precision="float32")
    network = WriterNetwork(tiny.model.writer, ADAPTED, RANK)
    network.load_state_dict({name: torch.tensor(array) for name, array in adapters.items()})
    llama = Llama(runtime, Graphs(tiny.model, runtime).path("writer"), adapters)

    def told(start):
        each = [question + answer[:-1] for answer in answers]
        return np.vstack(
            [llama.read(KeyValueCache(llama.shape), t, len(t) - 30, start) for t in each]
        )

    taught = []
    network.head.register_forward_hook(lambda *call: taught.append(call[-1].detach().numpy()))
    album = question, [[(token, True) for token in answer] for answer in answers]
    loss = network.loss([album])
    right, everywhere, nowhere = (
        np.linalg.norm(taught[0] - told(start)) / np.linalg.norm(taught[0]) for start in (30, 0, 99)
    )
    assert right < 0.1 and min(everywhere, nowhere) > 0.2
    targets = torch.tensor(answers[0][1:] + answers[1][1:])
    expected = torch.nn.functional.cross_entropy(torch.tensor(told(30)), targets)
    assert loss.item() / len(targets) == pytest.approx(expected.item(), abs=0.05)
    other = question[::-1][:20], album[1][:1]
    apart = loss + network.loss([other])
    assert network.loss([album, other]).item() == pytest.approx(apart.item(), rel=2e-3)


@pytest.fixture(params=[None, "avx2", "avx512_vnni"])
def integers(request, monkeypatch):
    if request.param and not torch.cpu.get_capabilities().get(request.param):
        pytest.skip(f"this processor has no {request.param}")
    monkeypatch.setattr(module, "_integers", lambda: request.param)


def test_pytorchs_private_integer_products_are_exact_at_their_largest(integers):
    torch.manual_seed(0)
    x, matrix = torch.randn(5, 128).sign() * 127, module.EightBits(np.eye(128, dtype=np.float32))
    levels = matrix.levels.to_dense().int()  # a Hadamard matrix: each is as large as they come
    assert levels.abs().max() >= 64
    assert torch.equal(module._whole_product(x, matrix.levels).int(), x.int() @ levels)


def test_a_frozen_matrix_passes_values_and_gradients(integers):
    torch.manual_seed(0)
    weight, x, above = torch.randn(40, 96), torch.randn(5, 96).requires_grad_(), torch.randn(5, 40)
    y = module.EightBits(weight.numpy())(x)
    y.backward(above)
    for found, expected in (y, x @ weight.T), (x.grad, above @ weight):
        assert (found - expected).norm() < 0.02 * expected.norm()


def test_the_command_learns_and_its_folder_tells(tiny, tmp_path, command, samples):
    data, run = write(tmp_path / "s.jsonl", map(story, THINGS)), tmp_path / "mine"
    settings = ["--set", "rate=0.02", "--set", "batch=1", "--set", "average=2"]
    done = command(
        "train", "observant", "--from", tiny.folder, "--data", data, "-o", run, *settings
    )
    assert done[0] == 0 and len(losses(run)) == 22 and losses(run)[-1] < losses(run)[0] / 2
    told = Storyteller(run, threads=1).tell(sorted(samples.iterdir())[0])
    assert told.model == "mine"


def test_the_writer_reads_the_tokens_that_it_was_taught(tiny, tmp_path):
    runtime = Runtime(1)
    writer = LineModel(runtime, Graphs(tiny.model, runtime).path("writer"), {})
    [album] = read_albums(write(tmp_path / "s.jsonl", [story(names=["Zoë"], place="Skye")]))
    question, [answer] = album.tokens(writer._encode)
    said = [(label, text) for label, text, _ in album.answers[0]]
    expected = len(question), question + [token for token, _ in answer]
    assert writer._tokens(_prompt(album.question, said, "")) == expected


def test_a_run_that_is_stopped_or_given_more_equals_an_unbroken_one(tiny, tmp_path):
    first = write(tmp_path / "a.jsonl", map(story, THINGS))
    both = [first, write(tmp_path / "b.jsonl", [story("walk")])]

    def run(name, files, progress=lambda *_: None, **settings):
        train(
            files,
            tmp_path / name,
            Settings(epochs=1, batch=3, **settings),
            str(tiny.folder),
            progress,
        )
        return (tmp_path / name / "adapters.safetensors").read_bytes(), losses(tmp_path / name)

    def stop(stage, done, _):
        if (stage, done) == ("Training", 9):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("broken", [first], stop)
    assert len(losses(tmp_path / "broken")) == 3
    shorter, steps = run("broken", [first]), []
    longer = run("broken", both, lambda stage, done, _: stage == "Training" and steps.append(done))
    assert longer == run("whole", both) != shorter and steps == [11, 12]
    for files, settings in (both[::-1], {}), (both, {"rate": 0.1}):
        with pytest.raises(OptionError, match="other stories or settings"):
            run("whole", files, **settings)
    (tmp_path / "whole" / "checkpoint.pt").write_text("x")
    with pytest.raises(DataError, match=r"checkpoint\.pt: damaged"):
        run("whole", both)


def test_it_replaces_no_model(tiny, tmp_path):
    with pytest.raises(OptionError, match="would replace"):
        train([write(tmp_path / "s.jsonl", [story()])], tiny.folder, Settings(), str(tiny.folder))


@pytest.mark.parametrize(
    "change", ["speed=1", "rate=0", "rate=nan", "rate=inf", "rank=1.5", "rank"]
)
def test_a_bad_setting_is_refused(change):
    with pytest.raises(OptionError, match=change.partition("=")[0]):
        Settings.of([change])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([1], "is an object"),
        (story(about=None), "'about' is missing"),
        (story(about=3), "'about' cannot be 3"),
        (story(voice="you"), "'voice' is one of"),
        (story(names="Ana"), "'names' cannot be"),
        (story(names=[1]), "'names' must be a list of texts"),
        (story(moments=[]), "1 to 12 moments"),
        (story(moments=[{"sentence": "Hi."}] * 13), "1 to 12 moments"),
        (story(moments=["a dog"]), "is an object"),
        (story(moments=[{"description": "a dog"}]), "'sentence' is missing"),
    ],
)
def test_a_bad_story_is_named_by_its_line(tmp_path, record, cause):
    with pytest.raises(DataError, match=rf"s\.jsonl, line 2: .*{cause}"):
        read_albums(write(tmp_path / "s.jsonl", [story(), record]))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n", "no story"), (b"{", "not JSON"), (b"\xff\xfe{", "UTF-8")]
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "s.jsonl").write_bytes(content)
    with pytest.raises(DataError, match=rf"s\.jsonl.*{cause}"):
        read_albums(tmp_path / "s.jsonl")


def test_tellings_share_an_album_and_the_users_words_are_not_learnt(tmp_path):
    moments = [{"note": "no bears"}, {"sentence": "We went on."}]
    path = write(tmp_path / "s.jsonl", [story(moments=moments, place=p) for p in (None, "Skye")])
    [album] = read_albums(path)
    learnt = [[label for label, _, flag in lines if flag] for lines in album.answers]
    assert learnt == [["Occasion:", "Mood:", "2.", "Title:"], ["Mood:", "2.", "Title:"]]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_albums(path) == [album]


def test_the_shipped_stories_can_be_read():
    assert len([a for path in loop.STORIES.glob("*.jsonl") for a in read_albums(path)]) > 800


def test_with_no_stories_the_command_runs_every_stage(tiny, tmp_path, command, monkeypatch):
    write(tmp_path / "whole.jsonl", map(story, THINGS[:4]))
    write(tmp_path / "weighed.jsonl", map(story, THINGS[4:8]))
    write(tmp_path / "warm.jsonl", map(story, THINGS[8:10]))
    write(tmp_path / "natural.jsonl", map(story, THINGS[:2]))
    monkeypatch.setattr(loop, "STORIES", tmp_path)
    monkeypatch.setattr(
        loop, "model_folder", lambda m: tiny.folder if m == "observant" else Path(m)
    )
    assert command("train", "observant", "-o", tmp_path / "run")[0] == 0
    stages = ".first", ".second", ""
    assert [len(losses(tmp_path / "run" / stage)) for stage in stages] == [2, 3, 1]
