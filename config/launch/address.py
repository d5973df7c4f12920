"""Where `gardefou start` listens. Read before the settings, whose public address defaults to it."""

import argparse
import socket
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT

    @property
    def reachable_host(self) -> str:
        return _EVERY_INTERFACE.get(self.host, self.host)

    @property
    def url(self) -> str:
        host = self.reachable_host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def claim(self) -> str:
        """Returns the IP address to bind, or raises OSError. Granian would silently share a port with another one."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((self.host, self.port))
            return probe.getsockname()[0]

    def answers(self) -> bool:
        connection = HTTPConnection(self.reachable_host, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()


def add_address_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", type=_host, default=DEFAULT_HOST, help="Address to listen on (default: %(default)s).")
    parser.add_argument("--port", type=_port, default=DEFAULT_PORT, help="Port to listen on (default: %(default)s).")


def _host(text: str) -> str:
    if not text.replace(".", "").replace(":", "0").replace("-", "").isalnum() or not text.isascii():
        raise argparse.ArgumentTypeError("give an IP address or a host name, such as 127.0.0.1")
    return text


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError("give a number from 1 to 65535")
    return int(text)
