"""Puts TLS before a port on loopback, and logs its own: tls_front.py CERTIFICATE KEY PORT"""

import asyncio
import ssl
import sys


async def pass_on(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()


async def serve(reader, writer):
    behind = await asyncio.open_connection("127.0.0.1", int(sys.argv[3]))
    await asyncio.gather(
        pass_on(reader, behind[1]), pass_on(behind[0], writer), return_exceptions=True
    )


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], file=sys.stderr, flush=True)
    await server.serve_forever()


asyncio.run(main())
