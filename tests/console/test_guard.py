"""Only this run's own page is answered."""

from urllib.parse import urlsplit

import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.console.rig import console, origin_of
from waysay.console.server import listen
from waysay.errors import BadInput

PATHS = ["", "main.js", "map.json", "route.gpx", "speech"]


@pytest.fixture(scope="module")
def url(town_file):
    with console(town_file) as desk:
        yield desk.url


def test_the_page_may_load_nothing_from_elsewhere_and_may_not_be_framed(url):
    response = requests.get(url)
    assert response.ok and "<title>Waysay" in response.text
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.parametrize("path", PATHS)
def test_nothing_is_served_without_the_whole_token(url, path):
    token = urlsplit(url).path.strip("/")
    for prefix in ["", "é/", f"{token[:-1]}/", f"{token}x/"]:
        response = requests.get(f"{origin_of(url)}/{prefix}{path}")
        assert response.status_code == 403 and token not in response.text


def test_each_run_has_its_own_token(url, town_file):
    with console(town_file) as other:
        assert requests.get(origin_of(other.url) + urlsplit(url).path).status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("site.example", 403), ("127.0.0.1.site.example", 403), ("localhost@x", 403)],
)
def test_the_host_must_be_this_machine(url, host, status):
    assert requests.get(url, headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", [None, "null", "https://site.example", "http://127.0.0.1:1"])
def test_another_origin_can_neither_open_the_socket_nor_speak(url, origin):
    with pytest.raises(InvalidStatus, match="403"), connect(f"ws{url[4:]}live", origin=origin, proxy=None):
        pass
    assert requests.post(f"{url}speech", headers={"Origin": origin}).status_code == 403


def test_the_socket_needs_the_token_too(url):
    origin = origin_of(url)
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(f"ws{origin[4:]}/live", origin=origin, proxy=None),
    ):
        pass


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen() as first:
        address, port = first.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(BadInput, match=f"port {port}"):
            listen(port)
