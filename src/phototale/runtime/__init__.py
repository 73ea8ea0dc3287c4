"""Pretrained weights, and the ONNX graphs built from them."""
