"""Downloading pretrained weights, and finding those that are on this machine."""
