"""Importing what only an extra installs."""

import importlib
from typing import Any

from waysay.errors import BadInput


def require(module: str, extra: str) -> Any:
    """Return a module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise BadInput(f"This needs the {extra} extra: {how_to_install(extra)}.") from error


def how_to_install(extra: str) -> str:
    """Return the command that installs an extra."""
    return f"pip install 'waysay[{extra}]'"
