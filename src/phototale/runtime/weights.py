"""Safetensors files: a small one whole, and a model's a tensor at a time."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from phototale.errors import ModelError
from phototale.files import write_file
from phototale.runtime.cache import repair_hint
from phototale.runtime.resources import memory_errors

INDEX = "model.safetensors.index.json"
Weights = Callable[[str], np.ndarray]


def read_arrays(path: Path, kind: Callable[..., Any] = dict) -> Any:
    """The whole of a small safetensors file, given to `kind` by name."""
    try:
        return kind(**load_file(path))
    except (OSError, SafetensorError, TypeError) as error:
        raise ModelError(f"{path}: damaged or missing") from error


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    write_file(path, save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))


def read_tensor(model: str, folder: Path, sharded: bool, name: str) -> np.ndarray:
    """As float32. The file is opened each time, so its pages do not stay mapped."""
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)

    path = folder / "model.safetensors"
    if sharded:
        try:
            shards = dict(json.loads((folder / INDEX).read_bytes())["weight_map"])
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / INDEX}: not an index of {model}'s weights") from error
        if name not in shards:
            raise ModelError(f"{folder / INDEX}: lists no {name}, and {model} has one")
        path = folder / shards[name]
    try:
        path.open("rb").close()  # safetensors calls any file that it cannot open missing
        with memory_errors(f"reading {path}"), safe_open(path, "np") as file:
            return np.asarray(file.get_tensor(name), np.float32)
    except PermissionError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (SafetensorError, FileNotFoundError) as error:
        hint = repair_hint(path)
        raise ModelError(f"{path}: not the weights of {model} ({error}){hint}") from error
