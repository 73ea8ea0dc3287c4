"""Embed the shipped models' cue words, so that confirming them needs no text tower.

python tools/words.py
"""

import numpy as np
from safetensors.numpy import save_file

from phototale.corpus import lexicon
from phototale.runtime.sessions import Runtime
from phototale.telling.description import Description
from phototale.telling.locate import model_folder
from phototale.vision.bridge import Bridge
from phototale.vision.confirming import WORDS
from phototale.vision.siglip import Siglip

cues: set[str] = set()
for folder in map(model_folder, ("compact", "fluent")):
    pairs = zip(Description.load(folder).words, Bridge.load(folder).tellable, strict=True)
    cues.update(word for word, tellable in pairs if tellable)
words = sorted(cues - lexicon.VAGUE)
vectors = Siglip(Runtime()).texts([f"a photo of {word}." for word in words])
save_file({"vectors": vectors.astype(np.float16)}, WORDS, {"words": " ".join(words)})
