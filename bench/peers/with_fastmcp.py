"""FastMCP with a bearer token and one durable insert."""

import json
import os
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastmcp import FastMCP
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.dependencies import get_access_token
from psycopg_pool import AsyncConnectionPool

ANSWERS = json.loads(os.environ["PEER_ANSWERS"])
MESSAGES = {answer["result"]["id"]: answer for answer in ANSWERS.values()}
TOKENS = {token: {"client_id": f"company-{number}", "scopes": []} for number, token in enumerate(ANSWERS)}

if url := os.environ["DATABASE_URL"]:
    pool = AsyncConnectionPool(url, min_size=16, kwargs={"autocommit": True}, open=False)

    @asynccontextmanager
    async def lifespan(_server: FastMCP) -> AsyncIterator[None]:
        async with pool:
            yield

    async def insert(*row: str) -> None:
        async with pool.connection() as connection:
            await connection.execute("INSERT INTO calls (caller, message_id) VALUES (%s, %s)", row, prepare=True)

else:
    lifespan = None
    database = sqlite3.connect(os.environ["PEER_SQLITE"], isolation_level=None, check_same_thread=False)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")

    async def insert(*row: str) -> None:
        database.execute("INSERT INTO calls (caller, message_id) VALUES (?, ?)", row)


server = FastMCP("peer", auth=StaticTokenVerifier(TOKENS), lifespan=lifespan)


@server.tool
async def mail_get_message(message_id: str) -> dict[str, Any]:
    await insert(get_access_token().client_id, message_id)
    return MESSAGES[message_id]


app = server.http_app(path="/mcp", stateless_http=True, json_response=True)
