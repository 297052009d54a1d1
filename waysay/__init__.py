"""Say where a drone or ground robot should go, and get a route that provably obeys."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that `waysay --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
