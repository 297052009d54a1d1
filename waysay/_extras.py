"""Importing what only an extra installs."""

import importlib
from typing import Any

from waysay.errors import BadInput


def require(module: str, extra: str) -> Any:
    """Return a module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise BadInput(f"This needs the {extra} extra: pip install 'waysay[{extra}]'.") from error
