"""The host's network, as a program on the host sees it."""

from __future__ import annotations

import socket
from typing import Any

BODY_LIMIT = 1 << 20


def listen(port: int) -> socket.socket:
    """A listener that takes the port and never answers."""
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", port))


def fetch(url: str, seconds: float) -> dict[str, Any]:
    """GET a URL, with no proxy and no redirect. A server that does not answer is an answer too."""
    import http.client
    import urllib.parse

    parts = urllib.parse.urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(parts.netloc, timeout=seconds)
    try:
        connection.request("GET", (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
        response = connection.getresponse()
        body = response.read(BODY_LIMIT + 1)
    except (OSError, http.client.HTTPException) as error:
        return {"error": str(error) or type(error).__name__}
    finally:
        connection.close()
    return {"status": response.status, "body": body.decode(errors="replace"), "cut": len(body) > BODY_LIMIT}
