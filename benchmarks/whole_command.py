"""Five photos to a story, from a cold process with the models on disk, beside SmolVLM-256M.

python benchmarks/whole_command.py PHOTOS [float32] [bfloat16]

Name both of the baseline's precisions on a processor without fast bfloat16.
"""

import sys
import tempfile
from pathlib import Path

from measuring import PHOTOTALE, cache_without_vectors, measure, median

MODELS = ["fluent", "compact", "inet --hide 3", "inet --interpolate", "hlst"]
STAGES = """
import sys, time
marks = [("", time.perf_counter())]
mark = lambda name: marks.append((name, time.perf_counter()))
from phototale.telling.pipeline import Options, Pipeline, Runtime
mark("imports")
teller = Pipeline(sys.argv[1], Runtime(), cache=False)
teller.load()
mark("loading the model")
teller.encoder._session("photo")
mark("loading SigLIP")
layout = teller.lay_out(sys.argv[2:], Options())
mark("looking")
teller.stream(layout, Options()).finished()
mark("writing")
print(", ".join(f"{name} {b - a:.2f} s" for (_, a), (name, b) in zip(marks, marks[1:])))
"""

photos = sorted(Path(sys.argv[1]).glob("*.jpg"))[:5]
script = Path(__file__).with_name("smolvlm.py")
baselines = {kind: measure(sys.executable, script, kind, *photos) for kind in sys.argv[2:]}
for kind, cost in baselines.items():
    print(f"SmolVLM-256M in {kind}: {cost}")
measure(*PHOTOTALE, "cache", "fill", "--model", "fluent", "--model", "compact")
costs = {model: [] for model in MODELS}
for model in MODELS * 5:  # in turns, since the machine's speed drifts
    with tempfile.TemporaryDirectory() as scratch:
        cache = cache_without_vectors(Path(scratch, "cache"))
        command = *PHOTOTALE, "tell", *photos, "--model", *model.split()
        costs[model].append(measure(*command, cache=cache))
for model in MODELS:
    cost = median(costs[model])
    ratios = [f"{other.seconds / cost.seconds:.1f}x {kind}" for kind, other in baselines.items()]
    print(f"{model}: {cost}", *ratios, sep="; ")
    print("  " + measure(sys.executable, "-c", STAGES, model.split()[0], *photos).output, end="")
print(f"--help: {median([measure(*PHOTOTALE, '--help') for _ in range(5)])}")
