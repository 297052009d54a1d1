"""The shortest route that obeys a formula, for a drone or a ground robot, and the check of it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
