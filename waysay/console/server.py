"""The web server: the page, the map, one socket for each open page, recordings and downloads."""

import asyncio
import json
import mimetypes
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from waysay.console.actions import act
from waysay.console.basemap import basemap_json
from waysay.console.board import Json
from waysay.console.desk import SUFFIXES, Desk, explain
from waysay.console.guard import Guard
from waysay.errors import BadInput
from waysay.speech import MOST_BYTES

_STATIC = Path(__file__).with_name("static")
#: The vehicle reports five times a second. A page that hears nothing for much longer knows it is cut off.
_TICK_S = 0.2
_MOST_MESSAGE_BYTES = 2**20


def listen(port: int = 0) -> socket.socket:
    """Return a socket on the loopback address, and no other. Port 0 is any free one."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from error


@contextmanager
def serving(desk: Desk, listener: socket.socket) -> Iterator[str]:
    """Serve a desk on another thread, and give the address to open, which holds a new token."""
    token = secrets.token_urlsafe(16)
    basemap = basemap_json(desk.city)
    routes = [
        Route("/map.json", lambda _: Response(basemap, media_type="application/json")),
        Route("/speech", partial(_hear, desk), methods=["POST"]),
        *(Route(f"/route{suffix}", partial(_download, desk, suffix)) for suffix in SUFFIXES),
        Route("/images/{name}", partial(_image, desk)),
        WebSocketRoute("/live", partial(_converse, desk)),
        Mount("/", StaticFiles(directory=_STATIC, html=True)),
    ]
    config = uvicorn.Config(
        Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token),
        lifespan="off",
        log_level="error",
        proxy_headers=False,
        ws="websockets-sansio",
        ws_max_size=_MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    # Without this, a small message can wait 40 ms for the one before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    thread = threading.Thread(target=server.run, args=([listener],), name="server", daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


async def _converse(desk: Desk, page: WebSocket) -> None:
    await page.accept()
    async with asyncio.TaskGroup() as tasks:
        mirror = tasks.create_task(_mirror(desk, page))
        while (message := await page.receive())["type"] == "websocket.receive":
            try:
                act(desk, message.get("text") or message.get("bytes") or "")
            except Exception as error:
                desk.refuse(error)
        mirror.cancel()


async def _mirror(desk: Desk, page: WebSocket) -> None:
    """Send a page the whole board, and from then on the parts that have changed."""
    changed, loop = asyncio.Event(), asyncio.get_running_loop()
    sent: Json = {}
    track_length = 0
    with desk.board.watched(partial(loop.call_soon_threadsafe, changed.set)), suppress(WebSocketDisconnect):
        while True:
            changed.clear()
            parts = desk.board.parts | desk.live()
            news = {name: part for name, part in parts.items() if name not in sent or sent[name] != part}
            if track := desk.track(track_length):
                news["more_track"] = track
            sent, track_length = parts, track_length + len(track)
            await page.send_text(json.dumps(news))
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _TICK_S)


async def _hear(desk: Desk, request: Request) -> Response:
    audio = bytearray()
    try:
        async for chunk in request.stream():
            audio += chunk
            if len(audio) > MOST_BYTES:
                break
        await run_in_threadpool(desk.hear, bytes(audio))
    except ClientDisconnect:
        return Response(status_code=400)
    except Exception as error:
        desk.turn_down(error)
        return PlainTextResponse(explain(error), 422)
    return Response(status_code=204)


def _image(desk: Desk, request: Request) -> Response:
    name = request.path_params["name"]
    if (content := desk.images.get(name)) is None:
        return Response(status_code=404)
    return Response(content, media_type=mimetypes.guess_type(name)[0])


def _download(desk: Desk, suffix: str, request: Request) -> Response:
    try:
        content = desk.export(suffix, flat_ground="level" in request.query_params)
    except Exception as error:
        return PlainTextResponse(explain(error), 409)
    headers = {"Content-Disposition": f'attachment; filename="route{suffix}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
