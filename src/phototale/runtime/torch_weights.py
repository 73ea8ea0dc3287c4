"""Any Hugging Face model by name, as a folder that transformers can load."""

from pathlib import Path

from phototale.errors import ModelError
from phototale.runtime.downloads.pretrained import Pretrained


def transformers_folder(name: str, revision: str = "main") -> Path:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Pretrained(name, revision).whole()
    if not any(folder.glob("*.safetensors")):
        raise ModelError(f"{name}: has no safetensors weights, and phototale loads no pickle")
    return folder
