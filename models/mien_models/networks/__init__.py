"""Pretrained networks. Only the functions that build or run one import onnx and onnxruntime."""

import os

# Read as onnxruntime loads. Without it, the library reports its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
