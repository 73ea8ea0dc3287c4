"""Fit the two regressions of observant/weighing.py, on the photos of data/.

python tools/weighing.py [WORDS.npz]

Needs `pip install scikit-learn`. It prints how well they do on each fifth of the photos, and then
fits them on all. WORDS.npz keeps the words' vectors, which take five minutes, from run to run.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from phototale.english.lexicon import is_content, stem
from phototale.files import read_json_lines
from phototale.observant.weighing import DESCRIPTIONS, WEIGHTS, Table, features
from phototale.runtime.sessions import Runtime
from phototale.vision.labels import likely_subjects
from phototale.vision.siglip import Siglip
from phototale.vision.vectors import unit

OWN, FOLDS = 0.3, 5
DATA = Path(__file__).parents[1] / "data"
photos = [photo for _, photo in read_json_lines(DATA / "photos.jsonl")]
seen = {k: unit(v.astype(np.float32)) for k, v in load_file(DATA / "vectors.safetensors").items()}
texts = [" ".join([*p["descriptions"], *likely_subjects(seen[p["photo"]])]).lower() for p in photos]
counts = Counter(word for text in texts for word in set(re.findall("[a-z]+", text)))
words = sorted(word for word, count in counts.items() if count > 1 and is_content(word))
kept = Path(sys.argv[1]) if sys.argv[1:] else None
known = dict(zip(*np.load(kept).values(), strict=True)) if kept and kept.exists() else {}
if new := [word for word in words if word not in known]:
    known |= zip(new, Siglip(Runtime()).texts([f"a photo of {w}." for w in new]), strict=True)
if kept:
    np.savez(kept, words=[*known], vectors=[*known.values()])
vectors = np.array([known[word] for word in words], np.float32)
levels = np.vstack([127 * unit(vectors - vectors.mean(0)), 0 * vectors[0]]).round()
rows = {word: row for row, word in enumerate(words)}
table = Table(rows, levels / 127, np.empty(0), np.empty(0), np.mean([*seen.values()], 0))
# A word's bias is its own, plus a function of its meaning, which a rare word shares with others.
meanings = 4 * table.vectors @ np.linalg.svd(table.vectors, full_matrices=False)[2][:64].T
of_words = sparse.hstack([sparse.eye(len(levels)), meanings]).tocsr()

weights, biases = [], []
for label in ("false", "used"):
    values, used_rows, truth, whole, folds = [], [], [], [], []
    for number, photo in enumerate(photo for photo in photos if label in photo):
        vector, marked = seen[photo["photo"]], set(map(stem, photo[label].split()))
        texts = photo["descriptions"]
        own, evidence = features(texts, likely_subjects(vector), vector, table)
        values.append(evidence)
        used_rows += own.values()
        truth += [each in marked for each in own]
        whole += [len(texts) == DESCRIPTIONS] * len(own)
        folds += [number % 5] * len(own)
    x, y, captioned, fold = np.vstack(values), np.array(truth), np.array(whole), np.array(folds)
    spread = np.where(x.std(0) > 1e-6, x.std(0), 1)
    mean = np.append(x.mean(0)[:-1], 0)  # the last feature is always 1
    # Few photos have captions. They share the others' weights, plus a small difference.
    shared = (x - mean) / spread
    inputs = sparse.hstack([shared, OWN * shared * captioned[:, None], of_words[used_rows]]).tocsr()
    fit, chances = LogisticRegression(max_iter=500).fit, np.zeros(len(y))
    for test in (fold == number for number in range(FOLDS)):
        chances[test] = fit(inputs[~test], y[~test]).predict_proba(inputs[test])[:, 1]
    for name, part in ("with", captioned), ("without", ~captioned):
        part = part & (fold < FOLDS)
        auc = roc_auc_score(y[part], chances[part])
        print(
            f"{label}, {name} captions: {y[part].mean():.1%} of {part.sum():,} words, AUC {auc:.3f}"
        )
    model = fit(inputs, y)
    common, difference, rest = np.split(model.coef_[0], [len(mean), 2 * len(mean)])
    both = np.array([common, common + OWN * difference]) / spread
    both[:, -1] += model.intercept_ - both @ mean
    weights.append(both)
    biases.append(of_words @ rest)
arrays = {"biases": np.transpose(biases), "weights": np.stack(weights, -1), "usual": table.usual}
arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
save_file({"vectors": levels.astype(np.int8), **arrays}, WEIGHTS, {"words": " ".join(words)})
