"""Pretrained weights, and the ONNX graphs built from them."""

import os

# ONNX Runtime's official builds report usage over the network unless this is set before they load
# (see its Privacy.md), and telling promises to make no request.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
