import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from phototale.errors import ModelError
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.weights import INDEX

TABLE = np.arange(30, dtype=np.float32).reshape(10, 3)


@pytest.fixture
def sharded(tmp_path):
    save_file({"table": TABLE.astype(ml_dtypes.bfloat16)}, tmp_path / "1.safetensors")
    save_file({"bias": TABLE[1].astype(np.float16)}, tmp_path / "2.safetensors")
    shards = {"table": "1.safetensors", "bias": "2.safetensors"}
    (tmp_path / INDEX).write_text(json.dumps({"weight_map": shards}))
    return Pretrained(str(tmp_path), files=(INDEX, *shards.values()))


def test_each_tensor_comes_from_its_shard(sharded):
    read = sharded.weights()
    np.testing.assert_array_equal(read("table"), TABLE, strict=True)
    np.testing.assert_array_equal(read("bias"), TABLE[1], strict=True)


def test_a_missing_tensor_is_named(sharded):
    with pytest.raises(ModelError, match="lists no other"):
        sharded.weights()("other")


@pytest.mark.parametrize("name", [INDEX, "1.safetensors"])
def test_a_truncated_file_is_named(sharded, tmp_path, name):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-5])
    with pytest.raises(ModelError, match=name):
        sharded.weights()("table")
