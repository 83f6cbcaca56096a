"""A keep-alive HTTP connection that does little else, since it shares the cores with the server."""

import asyncio
import json

import httptools

PATIENCE_SECONDS = 20  # as the listener's page has


class Connection(asyncio.Protocol):
    def __init__(self, port):
        self._port, self._transport, self._reply = port, None, None

    async def call(self, verb, path, content=None):
        """The status and the body. Raises OSError if the connection fails or the reply takes too long."""
        loop = asyncio.get_running_loop()
        if self._transport is None:
            await loop.create_connection(lambda: self, "127.0.0.1", self._port)
        if self._transport is None:
            raise ConnectionResetError
        body = "" if content is None else json.dumps(content)
        head = (
            f"host: 127.0.0.1:{self._port}\r\ncontent-type: application/json\r\ncontent-length: {len(body)}"
        )
        self._reply, self._chunks = loop.create_future(), []
        self._transport.write(f"{verb} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        giving_up = loop.call_later(PATIENCE_SECONDS, self._give_up)
        try:
            return await self._reply
        finally:
            giving_up.cancel()

    def _give_up(self):
        self._failure = TimeoutError
        self.close()

    def close(self):
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport):
        self._transport, self._parser = transport, httptools.HttpResponseParser(self)
        self._failure = ConnectionResetError

    def connection_lost(self, _):
        self._transport = None
        if self._reply and not self._reply.done():
            self._reply.set_exception(self._failure())

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, chunk):
        self._chunks.append(chunk)

    def on_message_complete(self):
        if not self._reply.done():
            self._reply.set_result((self._parser.get_status_code(), b"".join(self._chunks)))
