"""The writer on our engine and on llama.cpp: loading, reading a prompt, and writing greedily.

python benchmarks/engines.py WRITER.gguf [WRITER.gguf ...] [--read 500] [--write 80] [--runs 3]

Needs `pip install xllamacpp`, and the writer's base model from tools/to_gguf.py. Both engines get
the same tokens and threads, and neither guesses ahead. Only ours pays for the adapters' products.
"""

import argparse
import itertools
import json
import sys
import time

from measuring import measure, median

from phototale.narrators.folders import model_folder
from phototale.observant.model import Graphs, Model, load_adapters
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.llama import KeyValueCache, Llama
from phototale.runtime.sessions import Runtime

FOLDER = model_folder("observant")
OURS = "ours"


def ours(graph, prompt: list[int], count: int) -> tuple[list[float], str]:
    times = [time.perf_counter()]
    llama = Llama(Runtime(), graph, load_adapters(FOLDER))
    cache, unadapted = KeyValueCache(llama.shape), len(prompt) + count
    times.append(time.perf_counter())
    tokens = [int(llama.read(cache, prompt, 1, unadapted).argmax())]
    times.append(time.perf_counter())
    while len(tokens) < count:
        tokens.append(int(llama.read(cache, tokens[-1:], 1, unadapted).argmax()))
    times.append(time.perf_counter())
    text = read_tokenizer(graph.with_name("tokenizer.json")).decode(tokens)
    return [after - before for before, after in itertools.pairwise(times)], text


def theirs(gguf: str, prompt: list[int], count: int) -> tuple[list[float], str]:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path, settings.hostnames, settings.port = gguf, ["127.0.0.1"], 0
    settings.n_ctx, settings.n_parallel = len(prompt) + count + 8, 1
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = Runtime().workers
    settings.warmup, settings.verbosity = False, 1
    began = time.perf_counter()
    server = xllamacpp.Server(settings)
    loading = time.perf_counter() - began
    request = {"prompt": prompt, "n_predict": count, "temperature": 0, "ignore_eos": True}
    answer = server.handle_completions(request)
    seconds = [answer["timings"][stage] / 1000 for stage in ("prompt_ms", "predicted_ms")]
    return [loading, *seconds], answer["choices"][0]["text"]


parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("ggufs", nargs="+")
parser.add_argument("--read", type=int, default=500, help="tokens")
parser.add_argument("--write", type=int, default=80, help="tokens")
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
given = parser.parse_args()

if given.once:
    graph = Graphs(Model.load(FOLDER), Runtime()).path("writer")
    tokenizer = read_tokenizer(graph.with_name("tokenizer.json"))
    text = " ".join(f"Photo {n}: a dog runs along a beach." for n in range(given.read))
    prompt, engine = tokenizer.encode(text).ids[: given.read], given.ggufs[0]
    work = (ours, graph) if engine == OURS else (theirs, engine)
    seconds, text = work[0](work[1], prompt, given.write)
    print(json.dumps([seconds, text[:40]]))
else:
    size = "--read", given.read, "--write", given.write, "--once"
    for engine in (OURS, *given.ggufs):
        # The first run is not counted: it brings the weights into the system's disk cache.
        costs = [measure(sys.executable, __file__, engine, *size) for _ in range(given.runs + 1)]
        cost = median(costs[1:])
        (loading, reading, writing), text = json.loads(cost.output.splitlines()[-1])
        print(
            f"{engine}: load {loading:.1f} s + read {reading:.1f} s + write {writing:.1f} s = "
            f"{loading + reading + writing:.1f} s, {cost.megabytes:,.0f} MB, {text!r}",
            flush=True,
        )
