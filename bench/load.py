"""The load driver: clients on kept-alive loopback connections, each waiting for one reply before its next call."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import orjson

HOST = "127.0.0.1"
PATIENCE = 60


class Wrong(Exception):
    """A reply or a stored row is not what it should be."""


class Call(NamedTuple):
    request: bytes
    is_right: Callable[[Any], bool]
    status: int = 200


Client = Callable[[], Call]


@dataclass
class Timing:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(self.seconds + other.seconds, self.latencies + other.latencies)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


def drive(port: int, clients: Sequence[Client], seconds: float, most_each: int) -> Timing:
    """Every client makes at least one call. The clock stops at the last reply."""
    return asyncio.run(asyncio.wait_for(_drive(port, clients, seconds, most_each), seconds + PATIENCE))


async def _drive(port: int, clients: Sequence[Client], seconds: float, most_each: int) -> Timing:
    latencies = []

    async def keep_calling(client: Client, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for _ in range(most_each):
            call = client()
            sent = perf_counter()
            writer.write(call.request)
            status, body = await _reply(reader)
            received = perf_counter()
            latencies.append(received - sent)
            _check(call, status, body)
            if received - start >= seconds:
                return

    async with AsyncExitStack() as stack:
        streams = [await asyncio.open_connection(HOST, port) for _ in clients]
        for _reader, writer in streams:
            stack.callback(writer.close)
        start = perf_counter()
        await asyncio.gather(*(keep_calling(client, *pair) for client, pair in zip(clients, streams, strict=True)))
        return Timing(perf_counter() - start, latencies)


async def _reply(reader: asyncio.StreamReader) -> tuple[int, bytes]:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    status = int(head[9:12])
    if length := head.partition(b"\r\ncontent-length:")[2]:
        return status, await reader.readexactly(int(length.partition(b"\r")[0]))
    body = b""
    while size := int(await reader.readline(), 16):
        body += (await reader.readexactly(size + 2))[:-2]
    await reader.readline()
    return status, body


def _check(call: Call, status: int, body: bytes) -> None:
    try:
        right = status == call.status and call.is_right(orjson.loads(body))
    except (LookupError, TypeError, ValueError):
        right = False
    if not right:
        raise Wrong(f"Wrong reply, HTTP {status}: {body[:1000].decode(errors='replace')}")
