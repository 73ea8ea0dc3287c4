"""The whole `score` command beside pycocoevalcap, and on ten times the stories.

python benchmarks/scoring.py PREDICTIONS.json REFERENCES.json
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import PHOTOTALE, Cost, measure, median

BASELINE = """
import json, sys
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
stories, references = (json.load(open(path)) for path in sys.argv[1:])
print([scorer().compute_score(references, stories)[0] for scorer in (Bleu, Rouge, Cider)])
"""


def ours(stories: Path, references: Path) -> Cost:
    how = "--references", references, "--metrics", "bleu,rouge_l,cider"
    return median([measure(*PHOTOTALE, "score", stories, *how) for _ in range(3)])


files = [Path(path) for path in sys.argv[1:3]]
once, theirs = ours(*files), measure(sys.executable, "-c", BASELINE, *files)
print(f"pycocoevalcap: {theirs}; ours: {once}: {theirs.seconds / once.seconds:.1f}x")
with tempfile.TemporaryDirectory() as scratch:
    larger = [Path(scratch, name) for name in ("stories.json", "references.json")]
    for source, target in zip(files, larger, strict=True):
        content = json.loads(source.read_bytes())
        target.write_text(
            json.dumps({f"{n}-{k}": v for n in range(10) for k, v in content.items()})
        )
    tenfold = ours(*larger)
print(f"ten times the stories: {tenfold}: {tenfold.seconds / once.seconds:.1f}x the time")
