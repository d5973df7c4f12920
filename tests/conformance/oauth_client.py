"""The official Python client, given only the server's address.

Reads one call a line, and answers {"answer": …}, after {"open": …} if a person must first sign in.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def open_url(url):
    print(json.dumps({"open": url}), flush=True)


async def main(url):
    async with httpx2.AsyncClient(auth=BrowserAuth("Python client", open_url=open_url)) as http:
        while line := await asyncio.to_thread(sys.stdin.readline):
            async with Client(streamable_http_client(url, http_client=http)) as client:
                result = await client.call_tool(**json.loads(line))
            print(json.dumps({"answer": result.structured_content}), flush=True)


asyncio.run(main(sys.argv[1]))
