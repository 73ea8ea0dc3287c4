"""What the benchmarks share: timing a whole process, and making twelve-megapixel JPEGs."""

import io
import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PHOTOTALE = [sys.executable, "-m", "phototale"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object, cache: Path | None = None) -> Cost:
    """Linux and macOS only. Keep this process small: a child's peak starts at its parent's."""
    env = os.environ | ({"PHOTOTALE_CACHE": str(cache)} if cache else {})
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=env) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    scale = 1e6 if platform.system() == "Darwin" else 1e6 / 1024
    return Cost(time.perf_counter() - began, usage.ru_maxrss / scale, output)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def cache_without_vectors(folder: Path) -> Path:
    """A cache with the user's models in it, and no photo's vector."""
    from phototale.runtime.cache import cache_folder

    folder.mkdir(parents=True)
    for part in ("downloads", "graphs"):
        (folder / part).symlink_to(cache_folder(part))
    return folder


def enlarge(source: Path, folder: Path, count: int) -> list[Path]:
    """`count` files from the JPEGs under `source`. Each has its own hash, so none is cached."""
    from PIL import Image

    folder.mkdir(parents=True)
    originals = sorted(source.rglob("*.jpg"))[:count]
    for first, path in enumerate(originals):
        with Image.open(path) as image:
            size = (4000, 3000) if image.width > image.height else (3000, 4000)
            content = io.BytesIO()
            image.resize(size).save(content, "JPEG", quality=90, exif=image.getexif())
        for number in range(first, count, len(originals)):
            (folder / f"{number:05}.jpg").write_bytes(content.getvalue() + str(number).encode())
    return sorted(folder.iterdir())
