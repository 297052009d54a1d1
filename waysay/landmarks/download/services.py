"""The public services behind a download, and the manners that they ask for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import requests

from waysay._files import make_folder
from waysay.errors import BadInput
from waysay.landmarks.folders import cache_folder

Report = Callable[[str], None]
"""Told what a download is doing now."""

TIMEOUT_S = 180
USER_AGENT = f"Waysay/{version('waysay')} (route planner; through OSMnx)"

_MOST_BUSY_ANSWERS = 3
_DEFAULT_URLS = {
    "nominatim": "https://nominatim.openstreetmap.org",
    "overpass": "https://overpass-api.de/api",
    "terrain": "https://copernicus-dem-30m.s3.amazonaws.com",
}


def url_of(service: str) -> str:
    """Return a service's address: WAYSAY_OVERPASS_URL and its like name a server of the user's own."""
    return (os.environ.get(f"WAYSAY_{service.upper()}_URL") or _DEFAULT_URLS[service]).rstrip("/")


def downloads_folder(service: str) -> Path:
    """Return the folder that keeps a service's answers."""
    folder = cache_folder() / "downloads-v1" / service
    make_folder(folder)
    return folder


@contextmanager
def reaching(service: str) -> Iterator[None]:
    """Turn a network failure into one line."""
    try:
        yield
    except requests.HTTPError as error:
        status = "an error" if error.response is None else error.response.status_code
        raise BadInput(f"{url_of(service)} answered {status}. Try again later.") from error
    except requests.RequestException as error:
        raise BadInput(f"Cannot reach {url_of(service)}. Check the connection and try again.") from error


@contextmanager
def osmnx_for(service: str, report: Report) -> Iterator[Any]:
    """Yield osmnx set up for one service, and put the caller's own settings back afterwards.

    osmnx keeps the usage rules: a second between geocodings, which it caches, a wait for a free Overpass
    slot, and a long pause when told that the server is busy.
    """
    import osmnx

    busy_answers = 0

    def on_response(response: requests.Response, **_options: object) -> None:
        nonlocal busy_answers
        if response.status_code in (429, 504):
            busy_answers += 1
            if busy_answers < _MOST_BUSY_ANSWERS:  # osmnx alone would retry for ever
                report("The server is busy; waiting a minute")
                return
        if not response.url.endswith("/status"):
            response.raise_for_status()

    ours = {
        f"{service}_url": url_of(service),
        "cache_folder": downloads_folder(service),
        "doh_url_template": None,
        "http_referer": USER_AGENT,
        "http_user_agent": USER_AGENT,
        "requests_kwargs": {"hooks": {"response": on_response}},
        "requests_timeout": TIMEOUT_S,
        "use_cache": service == "nominatim",  # its cache never expires, and a map should
    }
    theirs = {name: getattr(osmnx.settings, name) for name in ours}
    vars(osmnx.settings).update(ours)
    try:
        with reaching(service):
            yield osmnx
    except OSError as error:
        raise BadInput(f"Cannot write in {ours['cache_folder']}: {error.strerror}.") from error
    finally:
        vars(osmnx.settings).update(theirs)
