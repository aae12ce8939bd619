"""From an archive to a folder that runs on ONNX Runtime."""
