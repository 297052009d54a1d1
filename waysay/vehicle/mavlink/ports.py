"""Carrying bytes over UDP, TCP and serial lines.

pymavlink's own `mavlink_connection` is not used: it prints to stdout, hides write errors, starts as
MAVLink 1, and runs its argument as a program if that is a file in a bin folder.
"""

import re
import select
import socket
from typing import Any

from waysay.errors import BadInput, VehicleFault

_NETWORK = re.compile(r"(udp|udpin|udpout|tcp|tcpout):(?://)?([\w.-]*):(\d{1,5})", re.ASCII)
_SERIAL = re.compile(r"(?:serial:(?://)?)?(/dev/.+?|COM\d+)(?:[,:](\d{3,7}))?")
_RADIO_BAUD = 57600
_LARGEST_READ = 65535


class UdpPort:
    """Talks to one address, or listens there and answers whoever has written."""

    _MOST_PEERS = 8

    def __init__(self, address: tuple[str, int], *, listen: bool):
        self._listen = listen
        self._peers: tuple[Any, ...] = () if listen else (address,)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            if listen:
                self._socket.bind(address)
            else:
                self._socket.connect(address)
        except OSError:
            self.close()
            raise

    @property
    def number(self) -> int:
        """The local port number."""
        return int(self._socket.getsockname()[1])

    def read(self, timeout_s: float) -> bytes:
        if not select.select([self._socket], [], [], timeout_s)[0]:
            return b""
        try:
            data, peer = self._socket.recvfrom(_LARGEST_READ)
        except OSError:
            return b""  # An earlier packet found no host or no listener, which is no reason to give up.
        if self._listen and peer not in self._peers:
            self._peers = (peer, *self._peers)[: self._MOST_PEERS]
        return data

    def write(self, data: bytes) -> None:
        for peer in self._peers:
            try:
                self._socket.sendto(data, peer) if self._listen else self._socket.send(data)
            except OSError:
                continue  # As good as a lost packet, such as while Wi-Fi reconnects.

    def close(self) -> None:
        self._socket.close()


class TcpPort:
    def __init__(self, address: tuple[str, int]):
        self._socket = socket.create_connection(address, timeout=5)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def read(self, timeout_s: float) -> bytes:
        if not select.select([self._socket], [], [], timeout_s)[0]:
            return b""
        data = self._socket.recv(_LARGEST_READ)
        if not data:
            raise ConnectionResetError("the other end closed the connection")
        return data

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        self._socket.close()


class SerialPort:
    def __init__(self, device: str, baud: int):
        import serial

        self._line = serial.Serial(device, baud, write_timeout=2, exclusive=True)

    def read(self, timeout_s: float) -> bytes:
        if self._line.timeout != timeout_s:
            self._line.timeout = timeout_s
        return bytes(self._line.read(self._line.in_waiting or 1))

    def write(self, data: bytes) -> None:
        self._line.write(data)

    def close(self) -> None:
        self._line.close()


def open_port(url: str) -> UdpPort | TcpPort | SerialPort:
    """Open an address written as MAVProxy or MAVSDK would have it. A port raises OSError once broken."""
    try:
        if (match := _NETWORK.fullmatch(url)) and 0 < int(match[3]) < 2**16:
            scheme, address = match[1], (match[2] or "127.0.0.1", int(match[3]))
            return TcpPort(address) if "tcp" in scheme else UdpPort(address, listen=scheme != "udpout")
        if match := _SERIAL.fullmatch(url):
            return SerialPort(match[1], int(match[2] or _RADIO_BAUD))
    except (OSError, ValueError) as error:
        raise VehicleFault(f"Cannot open {url}: {getattr(error, 'strerror', None) or error}.") from error
    raise BadInput(
        f"{url!r} is not a vehicle's address. Give udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT, "
        "or a serial port such as /dev/ttyUSB0,57600 or COM3,57600."
    )
