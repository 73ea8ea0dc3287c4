from types import SimpleNamespace

import pytest
import torch
import toys
from baselines.systems import tiny, trainer

from phototale.errors import DataError
from phototale.networks.baselines.readers import Directional
from phototale.papers.corpus.wordnet import WordNet
from phototale.papers.training.losses import Likeness
from phototale.papers.training.run import Run

# Made up, in WordNet's format. No story says "beast", and the dog's second sense is not used.
FILES = {
    "index.noun": "  1 A notice\ndog n 2 1 @ 2 0 01 04\nbeast n 1 0 1 0 02\nhorse n 1 0 1 0 03\n"
    "cake n 1 0 1 0 04\nboat n 1 0 1 0 05\ntree n 1 0 1 0 06\nbridge n 1 0 1 0 07\n",
    "data.noun": "  1 A notice\n01 05 n 02 dog 0 hound 0 001 @ 02 n 0000 | barks\n"
    "02 05 n 01 beast 0 002 ~ 01 n 0000 @ 03 n 0000 | lives\n03 05 n 01 horse 0 000 | trots\n"
    "04 05 n 01 cake 0 001 #p 05 n 0000 | is sweet\n05 05 n 01 boat 0 000 | floats\n"
    "06 05 n 01 tree 0 001 #p 07 n 0000 | grows\n07 05 n 01 bridge 0 000 | spans\n",
    "noun.exc": "doggen dog\n",
    "index.verb": "snore v 1 1 * 1 0 01\nsleep v 1 0 1 0 02\ndog v 1 0 1 0 02\n",
    "data.verb": "01 29 v 01 snore 0 001 * 02 v 0000 01 + 02 00 | rasps\n"
    "02 29 v 01 sleep 0 000 01 + 02 00 | rests\n",
    "verb.exc": "slept sleep\n",
}


def tiny_changes(folder):
    (folder / "wordnet").mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / "wordnet" / name).write_text(text, "utf-8-sig", newline="\r\n")
    return [f"side.source.folder='{folder / 'wordnet'}'", "side.source.cues=1"]


def test_reversing_an_edge_changes_the_context_and_reordering_the_edges_does_not():
    torch.manual_seed(0)
    reader, photo, nothing = Directional(9, 4, 6), torch.randn(1, 1, 4), torch.zeros(1, 1, 6)

    def context(*edges):
        return reader(nothing, photo, torch.tensor([[edges]]))

    plain = context([2, 8, 3], [4, 7, 5])
    assert not torch.allclose(context([3, 8, 2], [4, 7, 5]), plain, atol=1e-3)
    torch.testing.assert_close(context([4, 7, 5], [0, 0, 0], [2, 8, 3]), plain)
    assert not context([0, 0, 0]).any()


def test_a_photo_gets_the_edges_at_what_it_shows_and_the_run_needs_no_wordnet(toy, tmp_path):
    training = trainer(tiny("knowledgeable", tmp_path), toy, tmp_path / "run")
    words = [*training.run.description.words, "kind-of", "part-of", "entails"]
    edges = "dog kind-of horse", "cake part-of boat", "tree part-of bridge"
    batch, seen = training.batches.batch(range(12)), set()
    for story, bags in zip(batch.stories, batch.bags.tolist(), strict=True):
        for photo, bag in zip(story.photos, bags, strict=False):
            seen.add(thing := photo.rpartition("-")[2])
            found = [" ".join(words[word] for word in edge) for edge in bag if edge[0]]
            assert found == [edge for edge in edges if thing in edge]
    assert seen == set(toys.THINGS)
    (tmp_path / "wordnet").rename(tmp_path / "gone")
    assert b"A notice" in Run.open(tmp_path / "run").side.table["notice"].tobytes()


def test_a_words_forms_lead_to_its_commonest_sense(tmp_path):
    tiny_changes(tmp_path)
    wordnet = WordNet(tmp_path / "wordnet")
    assert [wordnet.senses(word) for word in ("dog", "dogs", "doggen")] == [[("n", 1)]] * 3
    assert wordnet.targets(*wordnet.senses("snoring"), "*") == wordnet.senses("slept") == [("v", 2)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("data.noun", None, "holds no WordNet.*side.source.folder=DIR"),
        ("verb.exc", None, r"verb\.exc: No such file"),
        ("data.noun", "01 05 n 01 dog 0 002 @ 02 n 0000 |", "line 1: not in WordNet's format"),
        ("data.noun", "", "lacks synset"),
        ("index.noun", "", "links no two words"),
    ],
)
def test_a_faulty_wordnet_is_refused_before_a_run_is_written(name, text, message, toy, tmp_path):
    recipe, file = tiny("knowledgeable", tmp_path), tmp_path / "wordnet" / name
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(DataError, match=message):
        trainer(recipe, toy, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_likeness_is_between_a_storys_neighbours_and_no_offset_buys_it():
    def loss(meanings, offset=0.0):
        meanings = torch.tensor(meanings)
        batch = SimpleNamespace(sentences=SimpleNamespace(sizes=(meanings != 0).long()))
        states = ((meanings + offset) * (meanings != 0))[..., None, None]
        return Likeness(None)(batch, None, SimpleNamespace(states=states), None).item()

    assert loss([[1.0, 1, 0], [-1, -1, 0]]) == 0 == loss([[1.0], [-1]])
    assert loss([[1.0, -1, 0], [-1, 1, 0]]) == 2 == loss([[1.0, -1, 0], [-1, 1, 0]], 50)
