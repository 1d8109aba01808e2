"""The address at which other people can reach this app, if there is one."""

import ipaddress
import os
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

_EVERYWHERE = ("", "0.0.0.0", "::")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def is_local(host: str) -> bool:
    """Whether the name or address means "this machine" to whoever uses it."""
    return host in _EVERYWHERE or is_loopback(host)


def network_address() -> str:
    """This machine's address on the network that it uses by default, or else empty."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # only looks up a route: nothing is sent
        except OSError:
            return ""
        return str(probe.getsockname()[0])


def public_url(
    url: str, page: str, listening_on: str | None, own_address: Callable[[], str] = network_address
) -> str | None:
    """`url` is the `page` as this visitor's browser has it."""
    if root := os.environ.get("MLPVIZ_URL"):
        return f"{root.rstrip('/')}/{page}"
    parts = urlsplit(url)
    if not is_local(parts.hostname or ""):
        return url
    host = own_address() if (listening_on or "") in _EVERYWHERE else str(listening_on)
    if is_local(host):
        return None
    port = f":{parts.port}" if parts.port else ""
    return parts._replace(netloc=(f"[{host}]" if ":" in host else host) + port).geturl()
