"""Importing what only the `speech` extra installs."""

import importlib
from typing import Any

from waysay.errors import BadInput


def require(module: str) -> Any:
    """Return a module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise BadInput("Speech needs the speech extra: pip install 'waysay[speech]'.") from error
