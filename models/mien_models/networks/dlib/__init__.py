"""Reading dlib's files, and writing their networks as ONNX graphs."""
