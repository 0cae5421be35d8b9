"""Who may use the page."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Request

from tea_perception.core.errors import InputError

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    prefix: str = ""
    """Of every path. Beyond loopback it is a secret, which only the printed address tells."""

    @classmethod
    def on(cls, host: str) -> "Access":
        return cls(host, "" if _is_loopback(host) else f"/{secrets.token_hex(8)}")

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, port), family=family)
        except (OSError, OverflowError) as error:
            fault = f"cannot listen on {self.host}, port {port}: {error}"
            raise InputError(f"{fault}. Give another --port or --host.") from error

    def address(self, port: int) -> str:
        name = socket.gethostname() if self.host in ("", "0.0.0.0", "::") else self.host
        return f"http://{f'[{name}]' if ':' in name else name}:{port}{self.prefix}/"

    def allows(self, request: Request) -> bool:
        # Another site can point a name of its own at this machine's loopback.
        if not self.prefix and not _is_loopback(urlsplit(request.host_url).hostname or ""):
            return False
        if request.origin not in (None, request.host_url.rstrip("/")):
            return False
        # A link to the page itself may come from anywhere.
        own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        return own or (request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
