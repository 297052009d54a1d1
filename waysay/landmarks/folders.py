"""Where Waysay keeps its files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return the folder for what can be made again. It is safe to delete."""
    return Path(os.environ.get("WAYSAY_CACHE_DIR") or platformdirs.user_cache_dir("waysay"))


def data_folder() -> Path:
    """Return the folder for what the user has taught."""
    return Path(os.environ.get("WAYSAY_DATA_DIR") or platformdirs.user_data_dir("waysay"))
