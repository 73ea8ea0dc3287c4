import json
import shutil

import numpy as np
import pytest
import toys
from PIL import Image

from phototale.errors import DataError, ModelError
from phototale.papers.corpus.store import Features, FeatureStore
from phototale.papers.training.embed import embed_corpus
from phototale.papers.training.export import export_run
from phototale.papers.training.loop import train
from phototale.papers.training.setup import Inputs
from phototale.telling.storyteller import tell


@pytest.fixture
def vist(tmp_path):
    """The official layout, with three stories of two photos in each split."""
    for tier in ("sis", "dii"):
        (tmp_path / "vist" / tier).mkdir(parents=True)
    for split in ("train", "val"):
        told = [
            [
                {
                    "story_id": str(photo // 2),
                    "album_id": f"{split}{photo // 2}",
                    "photo_flickr_id": str(photo),
                    "worker_arranged_photo_order": photo % 2,
                    "text": toys.sentence(toys.THINGS[photo]),
                }
            ]
            for photo in (1, 0, 3, 2, 5, 4)
        ]
        path = tmp_path / "vist" / "sis" / f"{split}.story-in-sequence.json"
        path.write_text(json.dumps({"annotations": told}))
    return tmp_path / "vist"


def test_vists_odd_files_are_read_and_its_broken_ones_reported(vist, samples, tmp_path):
    images = tmp_path / "images" / "train"
    images.mkdir(parents=True)
    photos = [Image.open(path) for path in sorted(samples.iterdir())]
    photos[0].save(images / "0.jpg", "GIF")
    photos[1].save(images / "1.jpg", "PNG")
    photos[2].convert("L").save(images / "2.jpg")
    photos[3].save(images / "3.png")
    (images / "4.jpg").write_bytes(min(samples.iterdir()).read_bytes()[:3000])
    store = tmp_path / "resnet.db"
    report = embed_corpus(vist, store, images.parent, encoder="microsoft/resnet-50")
    assert (report.added, report.left_out) == (4, 2)
    assert "damaged" in report.broken[str(images / "4.jpg")] and "no file" in report.broken["5"]
    assert FeatureStore(store).features.width == 2048
    with pytest.raises(DataError, match="resnet-50, 2048 wide, not photos through google/siglip"):
        embed_corpus(vist, store, images.parent, encoder="siglip")

    recipe = toys.recipe("xe-ss", "training.epochs=30", "training.rate=0.003")
    export_run(train(recipe, Inputs([vist], store), tmp_path / "run").folder, tmp_path / "model")
    story = tell([images / "0.jpg", images / "1.jpg"], model=tmp_path / "model")
    assert "dog" in story.moments[0].text and "cake" in story.moments[1].text


def test_arels_features_are_imported_and_a_stopped_import_resumes(vist, tmp_path, monkeypatch):
    folder = tmp_path / "resnet_features" / "fc" / "train"
    folder.mkdir(parents=True)
    for photo in range(6):
        np.save(folder / f"{photo}.npy", np.full(8, photo, np.float32))
    shutil.copytree(folder.parent, folder.parents[1] / "conv")
    np.save(folder / "5.npy", np.array([{}]), allow_pickle=True)
    monkeypatch.setattr("phototale.papers.training.embed._BATCH", 2)

    def stop(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    store = tmp_path / "arel.db"
    with pytest.raises(KeyboardInterrupt):
        embed_corpus(vist, store, arel=folder.parents[1], progress=stop)
    report = embed_corpus(vist, store, arel=folder.parents[1])
    assert (report.kept, report.added, list(report.broken)) == (4, 1, [str(folder / "5.npy")])
    assert FeatureStore(store).read(["4", "1"])[:, 0].tolist() == [4, 1]

    run = train(toys.recipe("xe-ss", "training.epochs=1"), Inputs([vist], store), tmp_path / "run")
    with pytest.raises(ModelError, match="imported features"):
        tell(tmp_path, model=run.folder)


def test_an_sis_files_sentences_are_never_taken_for_captions(vist, tmp_path):
    store = FeatureStore.create(tmp_path / "captions.db", Features("some/encoder", "captions", 4))
    store.add((str(photo), np.arange(4.0) ** photo) for photo in range(6))
    inputs = Inputs([vist / "sis" / "train.story-in-sequence.json"], store.path)
    with pytest.raises(DataError, match="the data has no captions"):
        train(toys.recipe("xe-ss"), inputs, tmp_path / "run")
