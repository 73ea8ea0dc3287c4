import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import phototale
from phototale.english import lexicon
from phototale.english.tokens import tokenise
from phototale.narrators.folders import model_folder
from phototale.options import Options
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.planned.composing import composing
from phototale.papers.planned.figures import Figures
from phototale.papers.planned.onnx_model import load_model
from phototale.papers.training.predict import open_model
from phototale.papers.training.recipe import load_recipe
from phototale.runtime.sessions import Runtime


def variant(folder, **changes):
    """`compact`, described otherwise."""
    path = shutil.copytree(model_folder("compact"), folder) / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes))
    return folder


def figures(model, vectors, visible, from_text=False):
    slots = SlotVectors(vectors, np.array(visible, bool), np.full(len(vectors), from_text))
    [story] = list(composing(model, [slots], Search(beam=1), Options()))[-1]
    return Figures(model, story, story.sentences).parts()[0]


def test_models_are_set_side_by_side_with_their_figures(command, samples, tmp_path):
    page, numbers = tmp_path / "e.html", tmp_path / "e.json"
    models = "--model", "compact", "--model", variant(tmp_path / "a&b", memory_share=0.2)
    assert command("explain", samples, *models, "--hide", 2, "-o", page, "-o", numbers)[0] == 0
    found, shown = json.loads(numbers.read_text()), page.read_text("utf-8")
    told = phototale.tell(samples, model="compact", hide=[2])
    assert [each["sentences"] for each in found["models"]] == [[m.text for m in told.moments]] * 2
    [part] = found["models"][0]["parts"]
    for name, rows in (("imagining", 5), ("telling", 5), ("attention", 4)):
        assert np.sum(part[name], 1) == pytest.approx([1] * rows, abs=1e-4)
    assert part["memory"] == sorted(part["memory"], reverse=True) and part["idea"]
    [imagined] = part["imagined"]
    assert imagined["slot"] == 1 and {each["slot"] for each in imagined["photos"]} == {0, 2, 3, 4}
    assert shown.count("data:image/jpeg") == 4 and "a&amp;b" in shown
    assert shown.count("memory being spent") == 2 and shown.count("<details>") == 1


def test_by_default_each_papers_model_shows_its_own_figures(command, samples, tmp_path):
    assert command("explain", samples, "--hide", 3, "-o", tmp_path / "e.html")[0] == 0
    _, inet, hlst = (tmp_path / "e.html").read_text("utf-8").split("<h2>")
    assert inet.startswith("inet") and inet.count("(INet, ") == 3 and "(HLST, " not in inet
    assert hlst.startswith("hlst") and hlst.count("(HLST, ") == 3 and "(INet, " not in hlst
    assert "<details>" not in hlst


def test_what_is_imagined_follows_the_neighbours_and_not_the_hidden_photo():
    model = load_model("compact", Runtime())
    bridge, ids = model.bridge, model.vocabulary.ids
    typical = [((bridge.words == ids[w]) * bridge.shares).sum(1).argmax() for w in ("cake", "dog")]
    cake, dog = bridge.centroids()[typical]
    one, other = (
        figures(model, np.array([cake, hidden, cake, cake, dog]), [1, 0, 1, 1, 1], True)["imagined"]
        for hidden in (cake, dog)
    )
    assert one == other and "cake" in one[0]["words"] and one[0]["photos"][-1]["slot"] == 4


@pytest.mark.parametrize(
    ("name", "own"),
    [("inet", {"imagining", "telling"}), ("hlst", {"idea", "cosines", "attention", "memory"})],
)
@pytest.mark.parametrize("visible", [[1, 0, 1], [0]])
def test_each_paper_has_its_own_figures(name, own, visible):
    model = open_model(str(Path(__file__).parents[1] / f"released/0.1.1/runs/{name}-run"))
    vectors = np.random.default_rng(0).normal(size=(len(visible), model.description.features.width))
    part = figures(model, vectors.astype("f"), visible)
    assert part.keys() == own | {"slots", "imagined"} and json.dumps(part, allow_nan=False)


def test_a_model_without_cues_keeps_the_guard_and_the_repetition_rule(samples, tmp_path):
    def counts(folder, search, **changes):
        model = variant(tmp_path / folder, guided=False, presets={"default": search}, **changes)
        told = tokenise(phototale.tell(samples, model=model).text).split()
        return Counter(filter(lexicon.is_content, told))

    inet, hlst = (vars(load_recipe(name).presets()["default"]) for name in ("inet", "hlst"))
    assert not (inet["cues"] or hlst["cues"]) and hlst["repeated_word"]
    [(favourite, uses)] = counts("bare", {}).most_common(1)
    assert max(counts("inet", inet).values()) < uses
    words = json.loads((model_folder("compact") / "model.json").read_text("utf-8"))["words"]
    words[words.index(favourite)] = crude = min(lexicon.CRUDE - set(words))
    assert crude not in counts("crude", {}, words=words)


def test_predict_says_that_the_default_model_has_no_planner(command, tmp_path):
    how = "--data", "vist", "--features", "store.db", "-o", tmp_path / "told.jsonl"
    assert "observant has no planner" in command("predict", "observant", *how)[2]
