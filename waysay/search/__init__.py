"""Finding objects that are not on the map: a belief about where each is, and the next place to look."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
