"""Pretrained networks. Only the functions that build or run one import onnx and onnxruntime."""
