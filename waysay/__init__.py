"""Say where a drone or ground robot should go, and get a route that provably obeys."""

import os

import lazy_loader

# ONNX Runtime's official builds report each use to Microsoft, unless told otherwise before they are loaded.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The names are listed in __init__.pyi and imported on first use, so that `waysay --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
