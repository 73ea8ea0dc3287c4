"""Fit the two regressions of observant/weighing.py, on the photos of data/.

python tools/weighing.py [WORDS.npz]

Needs `pip install scikit-learn`. It prints how well they do on a fifth of the photos, and then fits
them on all. WORDS.npz keeps the words' vectors, which take five minutes, from run to run.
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
from phototale.observant.weighing import WEIGHTS, Table, features
from phototale.runtime.sessions import Runtime
from phototale.vision.labels import likely_subjects
from phototale.vision.siglip import Siglip
from phototale.vision.vectors import unit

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
    values, used_rows, truth, held = [], [], [], []
    for number, photo in enumerate(photo for photo in photos if label in photo):
        vector, marked = seen[photo["photo"]], set(map(stem, photo[label].split()))
        own, evidence = features(photo["descriptions"], likely_subjects(vector), vector, table)
        values.append(evidence)
        used_rows += own.values()
        truth += [each in marked for each in own]
        held += [number % 5 == 0] * len(own)
    x, y, test = np.vstack(values), np.array(truth), np.array(held)
    mean, spread = x.mean(0), x.std(0) + 1e-6
    inputs = sparse.hstack([(x - mean) / spread, of_words[used_rows]]).tocsr()
    fit = LogisticRegression(max_iter=500).fit
    chances = fit(inputs[~test], y[~test]).predict_proba(inputs[test])[:, 1]
    print(f"{label}: {y.mean():.1%} of {len(y):,} words, AUC {roc_auc_score(y[test], chances):.3f}")
    model = fit(inputs, y)
    weights.append(model.coef_[0, : len(mean)] / spread)
    biases.append(of_words @ model.coef_[0, len(mean) :] + model.intercept_ - mean @ weights[-1])
arrays = {"biases": np.transpose(biases), "weights": np.transpose(weights), "usual": table.usual}
arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
save_file({"vectors": levels.astype(np.int8), **arrays}, WEIGHTS, {"words": " ".join(words)})
